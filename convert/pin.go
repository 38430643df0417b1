package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// A kept value lives while the counterpart of its anchor exists. A later step may move the fields out of that parent,
// and an edit to them would then read as its deletion. So that step pins the parent: it keeps its presence too.

// findDependents tells each parent that h may not bring back which anchors of the steps behind depend on it.
func (c *Converter) findDependents(h *hop) {
	h.from.root.walk(func(f *field) {
		if f.role == parent && f != f.scope && f.ownedSplit() == nil && (f.peer == nil || f.vacates || f.peer.vacates) {
			f.dependents = c.anchorsBehind(h, f)
		}
	})
}

func (c *Converter) anchorsBehind(h *hop, f *field) (anchors []*field) {
	for _, earlier := range c.hops {
		if earlier.to.version != h.from.version || earlier.from.version == h.to.version {
			continue
		}
		if same := earlier.to.find(f.fullPath()); same != nil && same.role == parent && same.peer != nil {
			same.peer.depends = true
			anchors = append(anchors, same.peer)
			anchors = append(anchors, c.anchorsBehind(earlier, same.peer)...)
		}
	}
	return anchors
}

// noteCarried takes note of the anchors in an annotation of a step that isn't on the route.
func (r *run) noteCarried(c *Converter, stored *rawjson.Value, budget *int) {
	from, to := stored.Get("from").Text(), stored.Get("to").Text()
	route := c.routes[[2]string{from, to}]
	if len(route) != 1 {
		return
	}
	r.carried = append(r.carried, from)
	for _, m := range r.storedEntries(stored, budget).Members() {
		anchor := route[0].from.root
		for _, next := range m.Value.Get("in").Members() {
			anchor = anchor.child(next.Value.Text())
		}
		r.noteAnchor(anchor)
	}
}

func (r *run) noteKept(entries []entry) {
	for _, e := range entries {
		anchor := e.hop.from.root
		for _, next := range e.path[:e.anchor] {
			anchor = anchor.child(next.name)
		}
		r.noteAnchor(anchor)
	}
}

func (r *run) noteAnchor(f *field) {
	if f != nil && f.depends && !slices.Contains(r.anchors, f) {
		r.anchors = append(r.anchors, f)
	}
}

func (r *run) needsPin(f *field) bool {
	return slices.ContainsFunc(f.dependents, func(anchor *field) bool { return slices.Contains(r.anchors, anchor) })
}

// pin keeps the presence of a parent, unless its counterpart tells it.
func (r *run) pin(s *scope, f *field) {
	switch {
	case slices.Contains(s.amended, f):
		return
	case f.peer == nil || s.out.At(f.peer.path) == nil:
		anchor := f.anchor // one that is there already, so that nothing shows of a pin
		for anchor != nil && s.out.At(anchor.peer.path) == nil {
			anchor = anchor.anchor
		}
		if f.keep {
			r.record(entry{value: emptyObject, anchor: r.holdAnchor(s, anchor)}, f.path...)
		}
	case f.peer.vacates:
		r.keepPresent(f, emptyObject)
	default:
		return
	}
	s.amended = append(s.amended, f)
}
