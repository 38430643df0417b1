package engine

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// entry is a kept value on its way into an annotation, or out of one.
type entry struct {
	kept.Entry
	hop       *plan.Hop     // that made it, or that restores it
	guardedBy []*plan.Field // until the guard is taken
	done      bool          // restored or given up
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.hop.ID, b.hop.ID), slices.CompareFunc(a.Path, b.Path, kept.CompareElements))
}

// fieldAt returns the field at the start of a made entry's path, or nil where there is no schema.
func (e *entry) fieldAt(length int) *plan.Field {
	f := e.hop.From.Root
	for _, next := range e.Path[:length] {
		f = f.Child(next.Name)
	}
	return f
}

// add makes an entry at the current path.
func (r *Run) add(e kept.Entry, guardedBy []*plan.Field) {
	start := len(r.elements)
	r.elements = append(r.elements, r.path...)
	e.Path = slices.Clip(r.elements[start:])
	r.made = append(r.made, entry{Entry: e, hop: r.hop, guardedBy: guardedBy})
}

// record makes an entry for a field of the scope, unless the field is let go.
func (s *scope) record(f *plan.Field, e kept.Entry, guardedBy []*plan.Field) {
	if f.Keep && !s.rulesOnly {
		base := s.enter(f.Path)
		s.add(e, guardedBy)
		s.path = s.path[:base]
	}
}

// enter extends the current path, and returns its former length.
func (r *Run) enter(names []string) int {
	base := len(r.path)
	for _, name := range names {
		r.path = append(r.path, kept.Element{Name: name})
	}
	return base
}

// holdAnchor makes sure that the counterpart of anchor is in the output, so that its
// absence later means that it was deleted. It returns the length of the anchor's path.
func (s *scope) holdAnchor(anchor *plan.Field) int {
	if anchor != nil && anchor.OwnedBy() != nil && s.written(anchor) == nil {
		anchor = anchor.Anchor
	}
	for anchor != nil && s.cantAnchor(anchor) {
		anchor = anchor.Anchor
	}
	if anchor == nil {
		return len(s.path)
	}
	if anchor.Counterpart.Role == plan.Parent && s.written(anchor) == nil {
		s.open(anchor.Counterpart)
	}
	return len(s.path) + len(anchor.Path)
}

// keep stores the value of f, or its absence, for as long as the guarding fields stay as they are.
func (s *scope) keep(f *plan.Field, v *rawjson.Value, guardedBy []*plan.Field) {
	s.record(f, kept.Entry{Value: v, Anchor: s.holdAnchor(f.Anchor)}, guardedBy)
}

// leaveOut keeps a value that its rule can't express.
func (s *scope) leaveOut(f *plan.Field, v *rawjson.Value) {
	s.countLeftOut()
	s.keep(f, v, f.Writes)
}

// keepUnknown keeps a member that the schema of its object doesn't declare.
func (s *scope) keepUnknown(object *plan.Field, m rawjson.Member) {
	anchor := object
	if object.Counterpart == nil {
		anchor = object.Anchor
	}
	depth := s.holdAnchor(anchor)
	if object.Keep {
		s.keepUnitsAt(nil, m.Value, depth, append(slices.Clip(object.Path), m.Name)...)
	}
}

func (r *Run) keepUnitsAt(f *plan.Field, v *rawjson.Value, anchor int, names ...string) {
	if !r.rulesOnly {
		base := r.enter(names)
		r.keepUnits(f, v, anchor)
		r.path = r.path[:base]
	}
}

// maxUnitDepth bounds how deep a value is taken apart. Each piece repeats its
// path, so without a bound the cost would be the square of the depth.
const maxUnitDepth = 32

// keepUnits keeps the value at the current path as one entry for each unit that
// server-side apply owns. f is nil where there is no schema.
func (r *Run) keepUnits(f *plan.Field, v *rawjson.Value, anchor int) {
	granular := v.Kind() == rawjson.Object
	if f != nil {
		granular = v.Kind() == f.ContainerKind() && (f.MixedKeep || f.Keep && !f.Node.Atomic())
	}
	if !granular || v.Len() == 0 || len(r.path)-anchor >= maxUnitDepth {
		if f == nil || f.Keep {
			r.add(kept.Entry{Value: v, Anchor: anchor}, nil)
		}
		return
	}
	before := len(r.made)
	for i, m := range v.Members() {
		r.path = append(r.path, memberElement(f, i, m))
		r.keepUnits(f.Child(m.Name), m.Value, anchor)
		r.path = r.path[:len(r.path)-1]
	}
	if len(r.made) == before && f.Keep && r.carries { // all in it was let go, but other steps may have kept more
		r.add(kept.Entry{Value: r.Arena.Container(v.Kind(), 0), Anchor: anchor}, nil)
	}
}

func memberElement(container *plan.Field, index int, m rawjson.Member) kept.Element {
	if container != nil && container.Is(schemas.List) {
		return kept.Element{Item: true, Index: index, Value: m.Value}
	}
	return kept.Element{Name: m.Name}
}
