package convert

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// pending is the entries that wait to be restored below one path. They are sorted,
// so those of each deeper path are a run within them.
type pending struct {
	entries []entry
	depth   int // the length of the path that they share
}

func (p pending) empty() bool { return len(p.entries) == 0 }

// at narrows p to a path of field names.
func (p pending) at(path []string) pending {
	for _, name := range path {
		if p.empty() {
			break
		}
		want := element{name: name}
		p.entries = p.entries[sort.Search(len(p.entries), func(i int) bool { return p.compare(i, want) >= 0 }):]
		p = p.prefix(want)
	}
	return p
}

func (p pending) compare(i int, next element) int {
	if path := p.entries[i].path; len(path) > p.depth {
		return compareElements(path[p.depth], next)
	}
	return -1
}

// prefix returns the leading entries whose path goes on with next.
func (p pending) prefix(next element) pending {
	end := sort.Search(len(p.entries), func(i int) bool { return p.compare(i, next) > 0 })
	return pending{p.entries[:end], p.depth + 1}
}

// here returns the entries whose path ends at p.
func (p pending) here() []entry {
	n := 0
	for n < len(p.entries) && len(p.entries[n].path) == p.depth {
		n++
	}
	return p.entries[:n]
}

// members yields each way in which the paths go on.
func (p pending) members() iter.Seq2[element, pending] {
	return func(yield func(element, pending) bool) {
		for p.entries = p.entries[len(p.here()):]; !p.empty(); {
			next := p.entries[0].path[p.depth]
			group := p.prefix(next)
			if !yield(next, group) {
				return
			}
			p.entries = p.entries[len(group.entries):]
		}
	}
}

// discard ends the entries that are still waiting, and returns their number.
func (p pending) discard() (n int) {
	for i := range p.entries {
		if !p.entries[i].done {
			p.entries[i].done = true
			n++
		}
	}
	return n
}

// take ends the waiting entries that claims picks, and returns those of them that are alive.
// The result is valid until the next take.
func (r *run) take(p pending, claims, alive func(*entry) bool) pending {
	r.live = r.live[:0]
	for i := range p.entries {
		if e := &p.entries[i]; !e.done && claims(e) {
			if e.done = true; alive(e) {
				r.live = append(r.live, *e)
			}
		}
	}
	r.report.Restored += len(r.live)
	return pending{r.live, p.depth}
}

func always(*entry) bool { return true }

// replacement returns the value that was kept in place of a field, while the fields that guard it are unchanged.
// That value may be the field's absence.
func (r *run) replacement(s *scope, p pending, guardedBy []*field) (v *rawjson.Value, found bool) {
	if p.empty() {
		return nil, false
	}
	live := r.take(p,
		func(e *entry) bool { return e.anchor < p.depth || len(e.path) == p.depth && !e.order },
		func(e *entry) bool { return r.holds(e.guard, guardedBy, s.in) })
	return r.graft(nil, live), !live.empty()
}

// restoreHidden puts back the entries of a scope that no field of the input answered to.
func (r *run) restoreHidden(s *scope) {
	if s.pending.empty() {
		return
	}
	live := r.take(s.pending, always, func(e *entry) bool {
		// A guard describes a value, so one that is still waiting has lost it.
		return e.guard == "" && !e.order && (s.pending.depth > 0 || !isResourceField(e.path[0].name)) && e.anchor >= s.pending.depth && anchored(s, e)
	})
	s.out = r.graft(s.out, live)
	for _, e := range live.entries {
		if e.value == nil {
			r.restoreAbsence(s, e.path[live.depth:])
		}
	}
}

// restoreAbsence removes a parent that wasn't there, unless something has been put in it since.
func (r *run) restoreAbsence(s *scope, path []element) {
	f := s.target
	for _, next := range path {
		if f = f.member(next.name); f == nil {
			return
		}
	}
	if f != s.target && isHollow(f, s.out.At(f.path)) {
		s.out = r.arena.Set(s.out, f.path, nil)
	}
}

// anchored reports whether the input still has the counterpart of an entry's anchor.
func anchored(s *scope, e *entry) bool {
	path := e.path[s.pending.depth:e.anchor]
	if len(path) == 0 {
		return true
	}
	f := s.target
	for _, next := range path {
		if f = f.children[next.name]; f == nil || f.role == leaf || f.role == collection {
			return false
		}
	}
	if f.peer == nil { // it had one under earlier rules
		if f = f.anchor; f == nil {
			return true
		}
	}
	v := s.in.At(f.peer.path)
	if f.ownedSplit() != nil {
		return v.Kind() == rawjson.String
	}
	if e.anchor == len(e.path) && v.Kind() == rawjson.Object && v.Len() == 0 {
		return e.value.Kind() == rawjson.Object || !f.nullable() // a real null stood for a counterpart with fields
	}
	return v.Kind() == rawjson.Object || v.Kind() == rawjson.Null
}

// graft adds entries to v wherever it has no value of its own.
func (r *run) graft(v *rawjson.Value, p pending) *rawjson.Value {
	here := p.here()
	for _, e := range here {
		if v == nil || e.anchor == p.depth && v.Kind() == rawjson.Object && v.Len() == 0 {
			v = e.value
		}
	}
	switch {
	case len(here) == len(p.entries):
		return v
	case v == nil && p.entries[len(here)].path[p.depth].item:
		return r.assembleList(p)
	case v.Kind() > rawjson.Null && v.Kind() != rawjson.Object:
		return v
	}
	existing := v.Len() > 0
	for next, below := range p.members() {
		var old *rawjson.Value
		if existing {
			old = v.Get(next.name)
		}
		switch grafted := r.graft(old, below); {
		case next.item || grafted == nil:
		case old == nil:
			v = r.arena.Editable(v)
			v.Append(next.name, grafted)
		default:
			v = r.arena.Set(v, []string{next.name}, grafted)
		}
	}
	return v
}

func (r *run) assembleList(p pending) *rawjson.Value {
	var items []item
	for next, below := range p.members() {
		if v := r.graft(nil, below); v != nil && next.item {
			items = append(items, item{value: v, index: next.index})
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.index, b.index) })
	return r.collect(rawjson.Array, items)
}
