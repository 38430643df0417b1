package engine

import (
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// take ends the waiting entries that claims picks, and returns those of them that are alive.
// The result is valid until the next take.
func (r *Run) take(p pending, claims, alive func(*entry) bool) pending {
	r.live = r.live[:0]
	for i := range p.entries {
		e := &p.entries[i]
		if e.done || !claims(e) {
			continue
		}
		e.done = true
		if alive(e) {
			r.live = append(r.live, *e)
		}
	}
	r.Report.Restored += len(r.live)
	return pending{r.live, p.depth}
}

func always(*entry) bool { return true }

// replacement returns the value that was kept in place of a field, while the fields that guard it are unchanged.
// That value may be the field's absence.
func (s *scope) replacement(p pending, guardedBy []*plan.Field) (v *rawjson.Value, found bool) {
	if p.empty() {
		return nil, false
	}
	live := s.take(p,
		func(e *entry) bool { return e.Anchor < p.depth || len(e.Path) == p.depth && !e.Order },
		func(e *entry) bool { return s.digests.Holds(e.Guard, guardedBy, s.in) })
	return live.graft(&s.Arena, nil), !live.empty()
}

// restoreHidden puts back the entries of a scope that no field of the input answered to.
func (s *scope) restoreHidden() {
	if s.pending.empty() {
		return
	}
	live := s.take(s.pending, always, func(e *entry) bool {
		isAuthors := s.pending.depth > 0 || !plan.IsResourceField(e.Path[0].Name)
		// A guard describes a value, so one that is still waiting has lost it.
		return e.Guard == "" && !e.Order && isAuthors && e.Anchor >= s.pending.depth && s.anchored(e)
	})
	s.out = live.graft(&s.Arena, s.out)
	for _, e := range live.entries {
		if e.Value == nil {
			s.restoreAbsence(e.Path[live.depth:])
		}
	}
}

// restoreAbsence removes a parent that wasn't there, unless something has been put in it since.
func (s *scope) restoreAbsence(path []kept.Element) {
	f := s.target
	for i := 0; f != nil && i < len(path); i++ {
		f = f.Member(path[i].Name)
	}
	if f != nil && f != s.target && isHollow(f, s.out.At(f.Path)) {
		s.out = s.Arena.Set(s.out, f.Path, nil)
	}
}

// anchored reports whether the input still has the counterpart of an entry's anchor.
func (s *scope) anchored(e *entry) bool {
	f := s.target
	for _, next := range e.Path[s.pending.depth:e.Anchor] {
		f = f.Children[next.Name]
		if f == nil || f.Role == plan.Leaf || f.Role == plan.Collection {
			return false
		}
	}
	if f == s.target {
		return true
	}
	if f.Counterpart == nil { // it had one under earlier rules
		f = f.Anchor
	}
	if f == nil {
		return true
	}
	v := s.given.At(f.Counterpart.Path)
	switch {
	case f.OwnedBy() != nil:
		return f.Counterpart.HasTypeOf(v)
	case e.Anchor == len(e.Path) && v.Kind() == rawjson.Object && v.Len() == 0:
		return e.Value.Kind() == rawjson.Object || !f.Nullable() // a real null stood for a counterpart with fields
	}
	return v.Kind() == rawjson.Object || v.Kind() == rawjson.Null
}
