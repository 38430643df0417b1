package digest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Guard returns the digests of some fields of a scope, joined by commas. That of an absent field is empty.
func (d *Digester) Guard(fields []*plan.Field, scope *rawjson.Value) string {
	var room [128]byte
	guard := room[:0]
	for _, f := range fields {
		if v := scope.At(f.Path); !f.Pruned(v) {
			if digest := d.content(f, v); !f.OmitsText(d.Scratch) {
				guard = append(guard, digest...)
			}
		}
		guard = append(guard, ',')
	}
	return d.Arena.Copy(bytes.TrimRight(guard, ","))
}

// Holds reports whether nobody has edited the fields since a guard was taken.
func (d *Digester) Holds(guard string, fields []*plan.Field, scope *rawjson.Value) bool {
	for _, f := range fields {
		var digest string
		digest, guard, _ = strings.Cut(guard, ",")
		v := scope.At(f.Path)
		matchedBefore := func(was *rawjson.Value) bool { return was != v && d.matches(digest, f, was) }
		if !d.matches(digest, f, v) && !slices.ContainsFunc(d.unfilled(f.Fills, f, v), matchedBefore) {
			return false
		}
	}
	return guard == ""
}

func (d *Digester) matches(digest string, f *plan.Field, v *rawjson.Value) bool {
	if digest == "" {
		return d.MayBeAbsent(f, v)
	}
	return !f.Pruned(v) && digest == d.content(f, v)
}

// mostUnfilled bounds the search for what a value was before defaults.
const mostUnfilled = 64

// unfilled returns what v may have been before the defaults that digests can't tell from edits, the barest first.
func (d *Digester) unfilled(n *plan.Fills, f *plan.Field, v *rawjson.Value) []*rawjson.Value {
	forms := []*rawjson.Value{v}
	if n == nil || !n.Unseen || v == nil {
		return forms
	}
	for i, m := range slices.Backward(v.Members()) {
		inner := d.unfilled(n.Member(m.Name), f.Child(m.Name), m.Value)
		if len(inner) == 1 {
			continue
		}
		var next []*rawjson.Value
		for _, form := range forms {
			for _, member := range inner[:min(len(inner), mostUnfilled-len(next))] {
				next = append(next, d.WithMember(form, i, member))
			}
		}
		forms = next
	}
	isDefault := func(form *rawjson.Value) bool {
		return slices.ContainsFunc(n.Values, func(value *rawjson.Value) bool {
			return rawjson.Equal(value, form) || f != nil && d.content(f, value) == d.content(f, form)
		})
	}
	if slices.ContainsFunc(forms, isDefault) {
		forms = append([]*rawjson.Value{nil}, forms...)
		if mayHaveBeenNull(f) {
			forms = append(forms, plan.Null)
		}
	}
	return forms
}
