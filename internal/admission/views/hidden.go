package views

import (
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/validate"
)

// HiddenChanges compares what two states of an object, in one version, hold only in their entries. old may be nil.
func HiddenChanges(o, old *Object) (changes []validate.HiddenChange, err error) {
	if o.converter == nil || hideTheSame(o, old) {
		return nil, nil
	}
	if old == nil {
		old = o.WithEntries(nil) // which hides only defaults
	}
	type field struct{ version, path, at string }
	index, balance := map[field]int{}, map[int]map[string]int{}
	for i, state := range []*Object{o, old} {
		values, err := state.converter.Hidden(state.JSON())
		if err != nil {
			return nil, err
		}
		for _, v := range values {
			key := field{v.Version, v.Field.String(), v.At.String()}
			if _, known := index[key]; !known {
				index[key], balance[len(changes)] = len(changes), map[string]int{}
				changes = append(changes, validate.HiddenChange{
					Version: v.Version, Field: v.Field, At: v.At, LeftOut: v.LeftOut,
				})
			}
			balance[index[key]][v.Content] += 1 - 2*i
		}
	}
	changed := changes[:0]
	for i, c := range changes {
		for _, n := range balance[i] {
			c.Added, c.Removed = c.Added || n > 0, c.Removed || n < 0
		}
		if c.Added || c.Removed {
			changed = append(changed, c)
		}
	}
	return changed, nil
}

// hideTheSame looks at the content too, as that decides which entries are live.
func hideTheSame(o, old *Object) bool {
	return jsondiff.Equal(o.Entries(), old.Entries()) &&
		(o.Entries() == nil || jsondiff.Equal(o.content(), old.content()))
}
