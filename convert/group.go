package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// group is one side of a rule that a field can't follow alone: it runs on absence, reads
// neighbours, has several fields, or reaches into metadata. It runs once the rest of its scope has.
type group struct {
	peer *group
	// fields are converted and kept together. The rule names the first ones, and the rest have no other place to go.
	fields []*field
	named  int
	// reads are the neighbours that its result depends on, and guards those with its fields.
	reads, guards []*field
	// holder is the object that must be there for it to run.
	holder *field
	// compute fills in a value, or leaves nil, for each of the peer's named fields.
	compute func(r *run, scope *rawjson.Value, out []*rawjson.Value)
	table   table
}

func (l *linker) linkGroups(up, down *group) bool {
	up.peer, down.peer = down, up
	for _, g := range []*group{up, down} {
		g.named = len(g.fields)
		for _, f := range g.fields {
			g.adopt(f)
		}
	}
	l.groups = append(l.groups, up, down)
	return true
}

func (g *group) adopt(f *field) {
	if f.role, f.group, f.codec = leaf, g, nil; len(g.peer.fields) > 0 {
		f.peer = g.peer.fields[0]
	}
}

// completeGroups comes once all else is linked.
func (l *linker) completeGroups() {
	for _, g := range l.groups {
		if g.holder == nil {
			f := g.peer.fields[0]
			if g.holder = f.parent.peer; g.holder == nil || g.holder.role != parent {
				l.problems.AddDrift(f.rule.at.Child("absent"), "absent needs an object in each version, and "+f.parent.String()+" has no counterpart", "give that object the rule")
				f.role, f.group = hidden, nil
				f.scope.groups = slices.DeleteFunc(f.scope.groups, func(other *group) bool { return other == g.peer })
				continue
			}
		}
		for _, f := range append(l.shadows(g), g.reads...) {
			if f.role == hidden && f.alias == nil && f.findBelow(func(inner *field) bool { return !inner.free() }) == nil {
				g.fields = append(g.fields, f)
				g.adopt(f)
			}
		}
		g.guards = append(slices.Clip(g.fields), slices.DeleteFunc(slices.Clone(g.reads), func(f *field) bool { return f.group == g })...)
		g.holder.scope.groups = append(g.holder.scope.groups, g)
	}
	for _, g := range l.groups {
		if g.holder != nil {
			g.tabulate()
		}
	}
}

// apply appends what the rule gives each of the peer's fields.
func (r *run) apply(g *group, scope *rawjson.Value, out []*rawjson.Value) []*rawjson.Value {
	for range g.peer.fields {
		out = append(out, nil)
	}
	// Apply leaves null for an object that it has emptied.
	holder := scope.At(g.holder.path).Kind()
	if holder != rawjson.Object && (holder != rawjson.Null || g.holder.nullable()) {
		return out
	}
	if known := g.table.find(g, scope); known != nil {
		copy(out, known)
		return out
	}
	if !r.compute(g, scope, out) {
		if completed := r.completedScope(g, scope); completed != nil {
			r.compute(g, completed, out)
		}
	}
	return out
}

// compute reports whether the rule gives any value.
func (r *run) compute(g *group, scope *rawjson.Value, out []*rawjson.Value) (gives bool) {
	computed := make([]*rawjson.Value, len(out))
	g.compute(r, scope, computed)
	for i, v := range computed {
		if v.Kind() > rawjson.Null && r.fits(g.peer.fields[i], v) {
			out[i], gives = v, true
		}
	}
	return gives
}

func (r *run) convertGroup(s *scope, g *group) {
	var room [4]*rawjson.Value
	out, present, shown := r.apply(g, s.in, room[:0]), false, false
	for _, f := range g.fields {
		if s.in.At(f.path) == nil {
			continue
		}
		if present = true; f.isKey {
			r.putKey(s, f, nil)
		} else {
			r.holdAnchor(s, f.anchor)
		}
	}
	for i, f := range g.peer.fields {
		if p := s.pending.at(f.path); !p.empty() {
			if live := r.take(p, always, func(e *entry) bool {
				return !e.order && e.anchor >= s.pending.depth && r.holds(e.guard, g.guards, s.in) && (e.value == nil || anchored(s, e))
			}); !live.empty() {
				out[i] = r.graft(nil, live)
			} else if repacked := r.repack(s, g, p); repacked != nil {
				out[i] = repacked
			}
		}
		if shown = shown || out[i] != nil; f.isKey {
			r.putKey(s, f, out[i])
		} else {
			r.put(s, f, out[i])
		}
	}
	if present && !shown && len(g.peer.fields) > 0 {
		s.unshown = append(s.unshown, g)
	}
}

// repack returns what a rule gives for its edited value together with the parts that never showed, or nil.
func (r *run) repack(s *scope, g *group, p pending) *rawjson.Value {
	if g.named != 1 {
		return nil
	}
	f := g.fields[0]
	whole := r.withUnshown(f, s.in.At(f.path), p)
	if whole == nil {
		return nil
	}
	return r.apply(g, r.arena.Set(s.in, f.path, whole), nil)[0]
}

// mostFillings bounds the combinations of defaults that are tried. With more, a value is kept.
const mostFillings = 32

// outlivesDefaults reports whether the ith field of g comes back, whichever of some fields of the output get a default.
func (r *run) outlivesDefaults(g *group, i int, v, out *rawjson.Value, guards []*field, tries *int) bool {
	for k, f := range guards {
		old := out.At(f.path)
		for n := range f.fills.count() {
			now := r.filled(f.fills, old, n)
			if now == old {
				continue
			}
			filled := r.arena.Set(r.arena.Snapshot(out), f.path, now)
			*tries++
			back := r.apply(g.peer, filled, nil)[i]
			if *tries > mostFillings || v == nil && back != nil || !within(v, back) {
				return false
			}
			if !r.outlivesDefaults(g, i, v, filled, guards[k+1:], tries) {
				return false
			}
		}
	}
	return true
}

// keepGroup keeps each field that the way back wouldn't give, or might not once the API server has filled in defaults.
func (r *run) keepGroup(s *scope, g *group) {
	var room [4]*rawjson.Value
	back, before := r.apply(g.peer, s.out, room[:0]), len(r.kept)
	for i, f := range g.fields {
		v := s.in.At(f.path)
		// What a rule makes of a default and other fields can't be foreseen by the guards of the steps behind.
		mayBeFilled := v == nil && (!r.carries || len(g.peer.guards) < 2)
		switch {
		case !f.keep:
		case rawjson.Equal(v, back[i]) && (mayBeFilled || r.outlivesDefaults(g, i, v, s.out, g.peer.guards, new(0))):
		case v == nil || f.isKey: // neither needs a parent
			r.record(entry{value: v, anchor: len(r.path), guardedBy: g.peer.guards}, f.path...)
		default:
			r.keep(s, f, v, g.peer.guards)
		}
	}
	if len(r.kept) > before && slices.Contains(s.unshown, g) {
		r.countLeftOut()
	}
}
