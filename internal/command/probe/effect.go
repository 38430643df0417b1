package probe

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// Effect is a field of the other version that depends on a leaf. If it is a map, its keys do.
type Effect struct {
	Target   *Field
	Strength Strength
}

// Strength says how much of a value shows in a target.
type Strength int

// The strengths.
const (
	// Faint is a target that appears with the leaf, whatever its value.
	Faint Strength = iota
	// Switched is one that has the same value for some values, and none for others.
	Switched
	Varying
	// Exact is one that has the leaf's own value.
	Exact
)

// show returns the leaves that an output has a value for, its objects, its lists that have items, and the first keys of
// its maps.
func (s *Survey) show(t *Trial) map[*Field]any {
	if t == nil {
		return nil
	}
	if t.shown == nil {
		t.shown = map[*Field]any{}
		s.Back.Root.show(t.Out, t.shown)
	}
	return t.shown
}

func (f *Field) show(value any, shown map[*Field]any) {
	value = f.read(value)
	members, isObject := value.(object)
	items, _ := value.([]any)
	switch {
	case f.IsLeaf() && !f.isZero(value):
		shown[f] = value
	case f.Is(schemas.List) && len(items) > 0:
		shown[f] = true
		f.Items.show(items[0], shown)
	case f.Is(schemas.Map) && len(members) > 0:
		shown[f] = firstKey(members)
		f.Items.show(members[firstKey(members)], shown)
	case f.Is(schemas.Object) && isObject:
		shown[f] = true
		for name, member := range members {
			if child := f.Child(name); child != nil {
				child.show(member, shown)
			}
		}
	}
}

func (f *Field) isIdle() bool {
	return !slices.ContainsFunc(f.Effects(), func(e Effect) bool { return e.Strength > Faint })
}

// Effects returns those of a leaf, the strongest first.
func (f *Field) Effects() (effects []Effect) {
	for _, isFilled := range []bool{false, true} {
		trials := slices.DeleteFunc(slices.Clone(f.Trials), func(t *Trial) bool { return t.Filled != isFilled })
		// A webhook may drop the parents of an empty value, with all that it would have added to them.
		full := slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return IsEmpty(t.Value) })
		if len(full) > 1 {
			trials = full
		}
		for _, target := range f.targets(trials) {
			if strength, found := f.strength(target, trials); found {
				effects = append(effects, Effect{target, strength})
			}
		}
	}
	slices.SortStableFunc(effects, func(a, b Effect) int {
		return cmp.Or(cmp.Compare(b.Strength, a.Strength), a.Target.id-b.Target.id)
	})
	return effects
}

func (f *Field) targets(trials []*Trial) (targets []*Field) {
	for _, t := range trials {
		for target := range f.Survey.show(t) {
			if (target.IsLeaf() || target.Is(schemas.Map)) && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func (f *Field) strength(target *Field, trials []*Trial) (strength Strength, found bool) {
	var values []any
	exact, missing := true, false
	for _, t := range trials {
		value := f.Survey.show(t)[target]
		if value == nil {
			missing = true
			continue
		}
		values, exact = appendNew(values, value), exact && target.Holds(value, t.Value)
	}
	switch {
	case target.Is(schemas.Map):
		return Varying, len(values) > 1
	case exact:
		return Exact, true
	case len(values) > 1:
		return Varying, true
	case missing:
		return Switched, true
	}
	return Faint, !trials[0].Filled && !jsondiff.Equal(values[0], f.Survey.show(f.Parent.Empty)[target])
}

// Bringing returns the fields of the other version that come with an empty container of this one, or with an item.
func (f *Field) Bringing() (fields []*Field) {
	with := f.Empty
	if f.IsLeaf() && len(f.Trials) > 0 {
		with = f.Trials[0]
	}
	for target := range f.Survey.show(with) {
		if f.Parent != nil && f.Survey.show(f.Parent.Empty)[target] == nil {
			fields = append(fields, target)
		}
	}
	slices.SortFunc(fields, func(a, b *Field) int { return a.id - b.id })
	return fields
}

// Appearing returns the containers among those.
func (f *Field) Appearing() []*Field { return slices.DeleteFunc(f.Bringing(), (*Field).IsLeaf) }
