package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/kept"
)

// A kept value lives while the counterpart of its anchor exists. A later step may move the fields out of that parent,
// and an edit to them would then read as its deletion. So that step pins the parent: it keeps its presence too.

// noteCarried takes note of the anchors in an annotation of a step that isn't on the route.
func (r *Run) noteCarried(a kept.Annotation) {
	route := r.plan.Route(a.From, a.To)
	if len(route) != 1 {
		return
	}
	r.carried = append(r.carried, a.From)
	r.reader.Read(a, func(e kept.Entry) bool {
		r.noteAnchors([]entry{{Entry: e, hop: route[0]}})
		return true
	})
}

func (r *Run) noteAnchors(entries []entry) {
	for i := range entries {
		f := entries[i].fieldAt(entries[i].Anchor)
		if f != nil && f.Depends && !slices.Contains(r.anchors, f) {
			r.anchors = append(r.anchors, f)
		}
	}
}

func (r *Run) needsPin(f *plan.Field) bool {
	return slices.ContainsFunc(f.Dependents, func(g *plan.Field) bool { return slices.Contains(r.anchors, g) })
}

// pin keeps the presence of a parent, unless its counterpart tells it.
func (s *scope) pin(f *plan.Field) {
	switch {
	case slices.Contains(s.amended, f):
	case s.written(f) == nil:
		anchor := f.Anchor // one that is there already, so that nothing shows of a pin
		for anchor != nil && s.written(anchor) == nil {
			anchor = anchor.Anchor
		}
		s.record(f, kept.Entry{Value: plan.EmptyObject, Anchor: s.holdAnchor(anchor)}, nil)
	case f.Counterpart.Vacates:
		s.keepPresent(f, plan.EmptyObject)
	}
}
