package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// regroup makes a group of two linked fields if one is in metadata, or if absence means a value.
func (l *linker) regroup(r *rule, from, to *field) bool {
	if r.Absent == nil && !from.isKey && !to.isKey {
		return true
	}
	if from.scope == from || to.scope == to || from.peer != to {
		l.problems.Add(r.at.Child("absent"), "absent is for two fields of objects, of which neither holds the other", "name such fields")
		return false
	}
	l.open = slices.DeleteFunc(l.open, func(p pair) bool { return p.from == from })
	forFrom, forTo, fit := l.readAbsent(r, from, to)
	if from.role, to.role = leaf, leaf; !fit {
		return false
	}
	return l.linkGroups(single(from, from.codec, forFrom, forTo), single(to, to.codec, forTo, forFrom))
}

// single converts one field. own is its value that stands for absence, and other the peer's.
func single(f *field, convert codec, own, other *rawjson.Value) *group {
	g := &group{fields: []*field{f}, holder: f.parent}
	g.compute = func(r *run, scope *rawjson.Value, out []*rawjson.Value) {
		switch v := scope.At(f.path); {
		case v.Kind() <= rawjson.Null:
			out[0] = other
		case rawjson.Equal(v, own):
		case convert != nil:
			out[0] = convert(r, v)
		default:
			out[0] = v
		}
	}
	return g
}

func (l *linker) readAbsent(r *rule, from, to *field) (forFrom, forTo *rawjson.Value, fit bool) {
	if fit = true; r.Absent != nil && r.Absent.From != nil {
		forFrom = l.readConstant(r.Absent.From.Raw, from, l.from, r.at.Child("absent", "from"))
		fit = forFrom != nil
	}
	if r.Absent != nil && r.Absent.To != nil {
		forTo = l.readConstant(r.Absent.To.Raw, to, l.to, r.at.Child("absent", "to"))
		fit = fit && forTo != nil
	}
	return forFrom, forTo, fit
}

// linkConstant takes a field with no counterpart, which has a value all the same. Either field is nil.
func (l *linker) linkConstant(r *rule, from, to *field) bool {
	f := from
	value, forTo, fit := l.readAbsent(r, from, to)
	if f == nil {
		f, value = to, forTo
	}
	if f.scope == f {
		l.problems.Add(r.at.Child("absent"), "absent is for a field of an object", "name one")
		return false
	}
	own := &group{fields: []*field{f}, holder: f.parent, compute: func(*run, *rawjson.Value, []*rawjson.Value) {}}
	return fit && l.claim(r, f) && l.linkGroups(own, &group{compute: func(_ *run, _ *rawjson.Value, out []*rawjson.Value) { out[0] = value }})
}
