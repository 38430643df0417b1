package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Before a converted value comes back, the API server may fill in defaults. They may add to what returns, and no more.

// filled returns v with the ith of each of its defaults, or the last. It is v itself if none applies.
func (r *run) filled(n *fills, v *rawjson.Value, i int) *rawjson.Value {
	if n == nil {
		return v
	}
	if v == nil && n.values != nil {
		v = n.values[min(i, len(n.values)-1)]
	}
	if v.Kind() < rawjson.Object {
		return v
	}
	out, changed := r.arena.Container(v.Kind(), v.Len()), false
	for _, m := range v.Members() {
		now := r.filled(n.member(m.Name), m.Value, i)
		out.Append(m.Name, now)
		changed = changed || now != m.Value
	}
	for _, name := range n.names {
		if v.Kind() == rawjson.Object && v.Get(name) == nil && n.fields[name].values != nil {
			out.Append(name, r.filled(n.fields[name], nil, i))
			changed = true
		}
	}
	if changed {
		return out
	}
	return v
}

// mostUnfilled bounds the search for what a value was before defaults.
const mostUnfilled = 64

// unfilled returns what v may have been before the defaults that digests can't tell from edits, the barest first.
func (r *run) unfilled(n *fills, f *field, v *rawjson.Value) []*rawjson.Value {
	forms := []*rawjson.Value{v}
	if n == nil || !n.unseen || v == nil {
		return forms
	}
	for i, m := range slices.Backward(v.Members()) {
		inner := r.unfilled(n.member(m.Name), f.child(m.Name), m.Value)
		if len(inner) == 1 {
			continue
		}
		var next []*rawjson.Value
		for _, form := range forms {
			for _, member := range inner[:min(len(inner), mostUnfilled-len(next))] {
				next = append(next, r.withMember(form, i, member))
			}
		}
		forms = next
	}
	isDefault := func(form *rawjson.Value) bool {
		return slices.ContainsFunc(n.values, func(value *rawjson.Value) bool {
			return rawjson.Equal(value, form) || f != nil && r.contentDigest(f, value) == r.contentDigest(f, form)
		})
	}
	if slices.ContainsFunc(forms, isDefault) {
		forms = append([]*rawjson.Value{nil}, forms...)
		if f != nil && f.nullable() && f.node.Structural.Default.Object == nil { // a further version may not know null
			forms = append(forms, null)
		}
	}
	return forms
}

// withMember returns a container with another value at a position, or with nil, without it.
func (r *run) withMember(container *rawjson.Value, position int, v *rawjson.Value) *rawjson.Value {
	out := r.arena.Container(container.Kind(), container.Len())
	for i, m := range container.Members() {
		if i != position {
			out.Append(m.Name, m.Value)
		} else if v != nil {
			out.Append(m.Name, v)
		}
	}
	return out
}

// returns reports whether the rules alone bring v back from out, with and without defaults.
func (r *run) returns(f *field, v, out *rawjson.Value) bool {
	if !rawjson.Equal(r.translatePlain(f.peer, out), v) {
		return false
	}
	for n := range f.peer.fills.count() {
		if filled := r.filled(f.peer.fills, out, n); filled != out && !within(v, r.translatePlain(f.peer, filled)) {
			return false
		}
	}
	return true
}

// within reports whether b is a, but for more fields.
func within(a, b *rawjson.Value) bool {
	switch {
	case a == nil:
		return true
	case a.Kind() != b.Kind() || a.Kind() < rawjson.Object:
		return rawjson.Equal(a, b)
	case a.Kind() == rawjson.Array:
		return slices.EqualFunc(a.Members(), b.Members(), func(x, y rawjson.Member) bool { return within(x.Value, y.Value) })
	}
	others := byName(b)
	return !slices.ContainsFunc(a.Members(), func(m rawjson.Member) bool { return !within(m.Value, others[m.Name]) })
}
