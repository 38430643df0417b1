package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Each value is checked as it is converted, but whether a parent comes back depends on all that moves into it and out
// of it. So where the plan can't show that parents mirror each other, a scope is converted back whole, together with
// its new entries, and each parent that differs gets an entry too.

// findUnproven marks the scopes in which a parent may come back that wasn't there, or one that was may not.
func findUnproven(root *field) {
	root.walk(func(f *field) {
		doubtful := f.alias != nil
		switch {
		case f.group != nil:
			// Such a rule writes where it read nothing, which is harmless only inside the counterpart of its own object.
			f.scope.unproven = f.scope.unproven || !mirrors(f.group.holder, f.group.peer.holder)
		case f.role == parent && f.peer != nil && f.peer.role == parent:
			doubtful = doubtful || f.vacates || f.peer.vacates
		case f.role == parent && f != f.scope:
			// A parent with no counterpart is made by the fields that return to it, so these must never be blank.
			f.scope.unproven = f.scope.unproven || f.joins != nil
			doubtful = doubtful || f.findBelow(leavesBlank) != nil
		}
		if doubtful && f.scope.doubts == nil {
			f.scope.walk(func(g *field) {
				if g.scope == f.scope && leavesBlank(g) && !g.verbatim {
					f.scope.doubts = append(f.scope.doubts, g)
				}
			})
		}
	})
}

// inDoubt reports whether some parent is blank, or is absent while its counterpart is there.
func (s *scope) inDoubt() bool {
	return s.root.doubts != nil && (s.blanks != nil || slices.ContainsFunc(s.root.doubts, func(f *field) bool {
		return s.in.At(f.path) == nil && s.out.At(f.peer.path) != nil && !s.madeByAlias(f.peer, s.out.At(f.peer.path))
	}))
}

// madeByAlias reports whether a value of the output has only what aliases have won. That goes back to where it was.
func (s *scope) madeByAlias(f *field, v *rawjson.Value) bool {
	if f != nil && f.alias != nil && f == f.alias.target {
		return !slices.ContainsFunc(f.alias.sources, func(g *field) bool { return !g.keep || !slices.Contains(s.skip, g) })
	}
	return f != nil && f.role == parent && v.Len() > 0 &&
		!slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool { return !s.madeByAlias(f.member(m.Name), m.Value) })
}

func mirrors(a, b *field) bool { return a != nil && a.peer == b && b.role == parent }

func leavesBlank(f *field) bool { return f.role == parent && f.peer != nil }

// replay returns the way back from a scope's output, with the entries from first on. Only its parents can be trusted.
func (r *run) replay(s *scope, out *rawjson.Value, first int) *rawjson.Value {
	base, report, was := len(r.replayed), r.report, r.plain
	r.replayed = append(r.replayed, r.kept[first:]...)
	entries := r.replayed[base:]
	for i := range entries {
		if e := &entries[i]; e.guardedBy != nil {
			e.guard = r.guard(e.guardedBy, s.out)
		}
	}
	slices.SortStableFunc(entries, compareEntries)
	r.plain = true
	back := r.convertScope(&scope{
		root: s.target, target: s.root, in: r.arena.Snapshot(out), pending: pending{entries, len(r.path)}, original: s.in,
	})
	r.replayed, r.report, r.plain = r.replayed[:base], report, was
	return back
}

// checkParents compares a scope with what comes back, and reports whether it had to keep something.
func (r *run) checkParents(s *scope, first int) bool {
	before := len(s.amended)
	r.compareParents(s, s.root, s.in, r.replay(s, s.out, first))
	for _, f := range s.blanks {
		if f.peer != nil && f.peer.fillsLeave {
			r.amend(s, f, s.in.At(f.path))
		}
	}
	return len(s.amended) > before
}

func (r *run) compareParents(s *scope, f *field, v, back *rawjson.Value) {
	if f.role != parent || f.verbatim || f.alias != nil && slices.Contains(s.skip, f) {
		return
	}
	switch {
	case v == nil && isHollow(f, back):
		r.amend(s, f, nil)
	case v.Kind() == rawjson.Null && !f.nullable() && back.Kind() == rawjson.Object && !s.waitsIn(f):
		r.amend(s, f, v)
	case v.Kind() == rawjson.Null && !f.nullable() && back.Kind() == rawjson.Object:
		// A null that apply left above kept values must become {}: once pruned, it would read as their deletion.
	case v != nil && slices.Contains(s.blanks, f) && !rawjson.Equal(v, back) && (back.Len() == 0 || isHollow(f, back)):
		// Values that were restored into it, and that today's rules can express, come back by themselves.
		r.amend(s, f, v)
	}
	for _, m := range back.Members() {
		if child := f.member(m.Name); child != nil && v.Get(m.Name) == nil && v.Kind() == rawjson.Object {
			r.compareParents(s, child, nil, m.Value)
		}
	}
	for _, m := range v.Members() {
		if child := f.member(m.Name); child != nil {
			r.compareParents(s, child, m.Value, back.Get(m.Name))
		}
	}
}

func (s *scope) waitsIn(f *field) bool { return f.peer != nil && !s.pending.at(f.peer.path).empty() }

// amend keeps a blank parent, or its absence, unless that has been tried.
func (r *run) amend(s *scope, f *field, v *rawjson.Value) {
	if !f.keep || slices.Contains(s.amended, f) {
		return
	}
	s.amended = append(s.amended, f)
	if v != nil && f.peer != nil && s.out.At(f.peer.path) != nil {
		r.keepPresent(f, v)
	} else {
		r.keep(s, f, v, nil)
	}
}

// isHollow reports whether a parent is there, and holds nothing but parents that are hollow too.
func isHollow(f *field, v *rawjson.Value) bool {
	if f == nil || f.role != parent || v.Kind() != rawjson.Object && v.Kind() != rawjson.Null {
		return false
	}
	return !slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool { return !isHollow(f.member(m.Name), m.Value) })
}
