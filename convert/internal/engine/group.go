package engine

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

func (s *scope) convertGroup(g *plan.Group) {
	var room [4]*rawjson.Value
	out, present, shown := placesFor(g, room[:0]), false, false
	s.applyInto(out, g, s.in)
	for _, f := range g.Fields {
		switch {
		case s.in.At(f.Path) == nil:
			continue
		case f.InMetadata:
			s.putInMetadata(f, nil)
		default:
			s.holdAnchor(f.Anchor)
		}
		present = true
	}
	for i, f := range g.Counterpart.Fields {
		if p := s.pending.at(f.Path); !p.empty() {
			out[i] = s.restoreInGroup(g, p, out[i])
		}
		shown = shown || out[i] != nil
		if f.InMetadata {
			s.putInMetadata(f, out[i])
		} else {
			s.put(f, out[i])
		}
	}
	if present && !shown && len(g.Counterpart.Fields) > 0 {
		s.unshown = append(s.unshown, g)
	}
}

// restoreInGroup returns a field's kept value. After an edit that is what the rule gives, together with the parts that
// never showed.
func (s *scope) restoreInGroup(g *plan.Group, p pending, byRule *rawjson.Value) *rawjson.Value {
	live := s.take(p, always, func(e *entry) bool {
		return !e.Order && e.Anchor >= s.pending.depth && s.digests.Holds(e.Guard, g.Guards, s.in) &&
			(e.Value == nil || s.anchored(e))
	})
	if !live.empty() {
		return live.graft(&s.Arena, nil)
	}
	if g.Named != 1 {
		return byRule
	}
	f := g.Fields[0]
	if v := s.in.At(f.Path); f.Inner != nil && !rawjson.Equal(v, g.ToAbsence) {
		return cmp.Or(s.afterEdit(f, v, p), byRule)
	}
	if whole := s.withUnshown(f, s.in.At(f.Path), p); whole != nil {
		return cmp.Or(s.apply(g, s.Arena.Set(s.in, f.Path, whole))[0], byRule)
	}
	return byRule
}

// keepGroup keeps each field that the way back wouldn't give, or might not once the API server has filled in defaults.
func (s *scope) keepGroup(g *plan.Group) {
	var room [4]*rawjson.Value
	if len(g.Fields) == 0 {
		return
	}
	out, inputs := s.withoutEmpties(s.target, s.out, false), g.Counterpart.Inputs
	back, before, guards := placesFor(g.Counterpart, room[:0]), len(s.made), g.Counterpart.Guards
	s.applyInto(back, g.Counterpart, out)
	for i, f := range g.Fields {
		v := s.in.At(f.Path)
		// What a rule makes of a default and other fields can't be foreseen by the guards of the steps behind.
		mayBeFilled := v == nil && (!s.carries || len(guards) < 2)
		comesBack := func() bool { return within(v, s.apply(g.Counterpart, out)[i]) }
		returns := f.Keep && rawjson.Equal(v, s.meant(f, back[i])) &&
			(mayBeFilled || s.outlivesDefaults(g, i, v, out, inputs, new(0)) && s.despiteDefaults(comesBack))
		switch {
		case !f.Keep || returns:
		case v != nil && back[i] != nil && s.onlyLetsGo(f, v):
		case v == nil || f.InMetadata: // neither needs a parent
			s.record(f, kept.Entry{Value: v, Anchor: len(s.path)}, guards)
		default:
			s.keep(f, v, guards)
		}
	}
	if len(s.made) > before && slices.Contains(s.unshown, g) {
		s.countLeftOut()
	}
}

// mostFillings bounds the combinations of defaults that are tried. With more, a value is kept.
const mostFillings = 32

// outlivesDefaults reports whether the ith field of g comes back, whichever of some fields of the output get a default.
func (r *Run) outlivesDefaults(g *plan.Group, i int, v, out *rawjson.Value, guards []*plan.Field, tries *int) bool {
	for k, f := range guards {
		old := out.At(f.Path)
		for n := range f.Fills.Count() {
			now := r.Filled(f.Fills, old, n)
			if now == old {
				continue
			}
			filled := r.Arena.Set(r.Arena.Snapshot(out), f.Path, now)
			*tries++
			back := r.apply(g.Counterpart, filled)[i]
			differs := v == nil && back != nil || !within(v, back)
			if *tries > mostFillings || differs || !r.outlivesDefaults(g, i, v, filled, guards[k+1:], tries) {
				return false
			}
		}
	}
	return true
}
