package engine

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// Between versions, server-side apply carries over only which paths exist. So each part of a marked object gets an
// annotation, which apply removes when it drops the part, and one more lists them all. A part that is on the list and
// has lost its annotation is then taken out of the value. All share the guard of the whole, and so end together.

func marksOf(m *plan.Marked) []string {
	return []string{kept.PartsField, strings.Join(append(slices.Clip(m.Object.Path), m.Whole.Path...), ".")}
}

var isThere = plan.Constant(true)

func (s *scope) markParts(m *plan.Marked) {
	if s.out.At(m.Whole.Path).Kind() <= rawjson.Null {
		return
	}
	base, list := s.enter(marksOf(m)), s.Arena.Container(rawjson.Array, 0)
	mark := func(v *rawjson.Value) { s.add(kept.Entry{Value: v, Anchor: base}, []*plan.Field{m.Whole}) }
	var visit func(f *plan.Field, v *rawjson.Value)
	visit = func(f *plan.Field, v *rawjson.Value) {
		for _, member := range v.Sorted() {
			child := f.Child(member.Name)
			if f == m.Object && m.Only != nil && !slices.Contains(m.Only, child) {
				continue
			}
			outer := s.enter([]string{member.Name})
			granular := member.Value.Kind() == rawjson.Object && (child == nil || !child.Node.Atomic())
			if granular && member.Value.Len() > 0 {
				visit(child, member.Value)
			} else if member.Value.Kind() > rawjson.Null {
				list.Append("", s.names(s.path[base+2:]))
				mark(isThere)
			}
			s.path = s.path[:outer]
		}
	}
	if object := s.in.At(m.Object.Path); object.Kind() == rawjson.Object {
		visit(m.Object, object)
	}
	if list.Len() > 0 {
		mark(list)
	}
	s.path = s.path[:base]
}

func (r *Run) names(path []kept.Element) *rawjson.Value {
	list := r.Arena.Container(rawjson.Array, len(path))
	for _, next := range path {
		list.Append("", r.Arena.String(next.Name))
	}
	return list
}

// part is a path within a marked object.
type part struct {
	object *plan.Field
	path   []string
}

// droppedParts takes the scope's marks, and returns the parts that have lost theirs.
func (s *scope) droppedParts() (dropped []part) {
	for i := 0; i < len(s.target.Marked) && !s.pending.empty(); i++ {
		m := s.target.Marked[i]
		p := s.pending.at(marksOf(m))
		for _, list := range p.here() {
			if !s.digests.Holds(list.Guard, []*plan.Field{m.Whole}, s.in) {
				continue
			}
			for _, listed := range list.Value.Members() {
				var path []string
				for _, name := range listed.Value.Members() {
					path = append(path, name.Value.Text())
				}
				if path != nil && p.at(path).empty() {
					dropped = append(dropped, part{m.Object, path})
				}
			}
		}
		p.discard()
	}
	return dropped
}

// removePart also removes the parents within the object that it leaves empty.
func (s *scope) removePart(p part) {
	s.out = s.Arena.Snapshot(s.out)
	for n := len(p.path); n > 0; n-- {
		path := slices.Concat(p.object.Path, p.path[:n])
		if n < len(p.path) && s.out.At(path).Len() > 0 {
			return
		}
		s.out = s.Arena.Set(s.out, path, nil)
	}
}
