package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/rawjson"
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
	if scope.At(g.holder.path).Kind() != rawjson.Object {
		return out
	}
	if known := g.table.find(g, scope); known != nil {
		copy(out, known)
		return out
	}
	computed := make([]*rawjson.Value, len(out))
	g.compute(r, scope, computed)
	for i, v := range computed {
		if v.Kind() > rawjson.Null && r.fits(g.peer.fields[i], v) {
			out[i] = v
		}
	}
	return out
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

// keepGroup keeps each field that the way back wouldn't give, or might not once the API server has filled in defaults.
func (r *run) keepGroup(s *scope, g *group) {
	if r.plain {
		return
	}
	var room [4]*rawjson.Value
	back, before := r.apply(g.peer, s.out, room[:0]), len(r.kept)
	uncertain := slices.ContainsFunc(g.peer.guards, func(f *field) bool { return f.defaults != nil && isPruned(f, s.out.At(f.path)) })
	for i, f := range g.fields {
		switch v := s.in.At(f.path); {
		case !f.keep || rawjson.Equal(v, back[i]) && (v == nil || !uncertain):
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
