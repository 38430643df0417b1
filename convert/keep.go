package convert

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// maxUnitDepth bounds how deep a value is taken apart. Each piece repeats its
// path, so without a bound the cost would be the square of the depth.
const maxUnitDepth = 32

// record adds an entry at the current path followed by names.
func (r *run) record(e entry, names ...string) {
	start := len(r.elements)
	r.elements = append(r.elements, r.path...)
	for _, name := range names {
		r.elements = append(r.elements, element{name: name})
	}
	e.hop, e.path = r.hop, r.elements[start:len(r.elements):len(r.elements)]
	r.kept = append(r.kept, e)
}

// holdAnchor makes sure that the counterpart of anchor is in the output, so that its
// absence later means that it was deleted. It returns the length of the anchor's path.
func (r *run) holdAnchor(s *scope, anchor *field) int {
	if anchor != nil && anchor.ownedSplit() != nil && s.out.At(anchor.peer.path) == nil {
		anchor = anchor.anchor
	}
	if anchor == nil {
		return len(r.path)
	}
	if anchor.peer.role == parent && s.out.At(anchor.peer.path) == nil {
		r.openObject(s, anchor.peer)
	}
	return len(r.path) + len(anchor.path)
}

// keep stores the value of f, or its absence, for as long as the guarding fields stay as they are.
func (r *run) keep(s *scope, f *field, v *rawjson.Value, guardedBy []*field) {
	if anchor := r.holdAnchor(s, f.anchor); f.keep && !r.plain {
		r.record(entry{value: v, anchor: anchor, guardedBy: guardedBy}, f.path...)
	}
}

// leaveOut keeps a value that its rule can't express.
func (r *run) leaveOut(s *scope, f *field, v *rawjson.Value) {
	r.countLeftOut()
	r.keep(s, f, v, f.writes)
}

func (r *run) countLeftOut() {
	if !r.plain {
		r.report.LeftOut++
	}
}

// hide keeps a field that has no counterpart.
func (r *run) hide(s *scope, f *field, v *rawjson.Value) {
	r.keepUnitsAt(f, v, r.holdAnchor(s, f.anchor), f.path...)
}

// hideUnknown keeps a member that the schema of its object doesn't declare.
func (r *run) hideUnknown(s *scope, object *field, m rawjson.Member) {
	anchor := object
	if object.peer == nil {
		anchor = object.anchor
	}
	if depth := r.holdAnchor(s, anchor); object.keep {
		r.keepUnitsAt(nil, m.Value, depth, append(object.path[:len(object.path):len(object.path)], m.Name)...)
	}
}

func (r *run) keepUnitsAt(f *field, v *rawjson.Value, anchor int, names ...string) {
	if r.plain {
		return
	}
	base := r.enter(names)
	r.keepUnits(f, v, anchor)
	r.path = r.path[:base]
}

// enter extends the current path, and returns its former length.
func (r *run) enter(names []string) int {
	base := len(r.path)
	for _, name := range names {
		r.path = append(r.path, element{name: name})
	}
	return base
}

// keepUnits keeps the value at the current path as one entry for each unit that
// server-side apply owns. f is nil where there is no schema.
func (r *run) keepUnits(f *field, v *rawjson.Value, anchor int) {
	granular := v.Kind() == rawjson.Object
	if f != nil {
		granular = v.Kind() == f.containerKind() && (f.mixedKeep || f.keep && !f.node.Atomic())
	}
	if !granular || v.Len() == 0 || len(r.path)-anchor >= maxUnitDepth {
		if f == nil || f.keep {
			r.record(entry{value: v, anchor: anchor})
		}
		return
	}
	before := len(r.kept)
	for i, m := range v.Members() {
		r.path = append(r.path, memberElement(f, i, m))
		r.keepUnits(f.child(m.Name), m.Value, anchor)
		r.path = r.path[:len(r.path)-1]
	}
	if len(r.kept) == before && f.keep && r.carries { // all in it was let go, but other steps may have kept more
		r.record(entry{value: r.arena.Container(v.Kind(), 0), anchor: anchor})
	}
}

func memberElement(container *field, index int, m rawjson.Member) element {
	if container != nil && container.is(schemas.List) {
		return element{item: true, index: index, value: m.Value}
	}
	return element{name: m.Name}
}
