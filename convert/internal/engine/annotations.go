package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// readAnnotations takes the entries that a route restores into r.found, and reports whether it took any. It returns
// the annotations that stay: the user's, those of other steps, and damaged or foreign ones.
func (r *Run) readAnnotations(route []*plan.Hop, in *rawjson.Value, restore bool) ([]rawjson.Member, bool) {
	annotations := in.At(plan.AnnotationsPath)
	if annotations.Kind() != rawjson.Object {
		return nil, false
	}
	r.annotations = r.annotations[:0]
	for _, m := range annotations.Members() {
		readable := kept.Is(m.Name) && !awaitsStatus(m.Name, in, route[0].From.Version)
		if !readable || !r.useUp(route, m, restore) {
			r.annotations = append(r.annotations, m)
		}
	}
	slices.SortStableFunc(r.found, compareEntries)
	return r.annotations, len(r.annotations) < annotations.Len()
}

// awaitsStatus reports whether an annotation must be carried along unread, as its object has no status yet.
// A restore creates an object first and writes its status later, in a write that can't change annotations.
func awaitsStatus(name string, object *rawjson.Value, version *schemas.Version) bool {
	if !version.Status || !kept.IsAwaiting(name) {
		return false
	}
	status := object.Get("status")
	if status == nil {
		return true
	}
	decoded, err := plan.Decode(status)
	return err == nil && jsondiff.Equal(decoded, version.WithDefaults(map[string]any{})["status"])
}

// useUp reports whether the route takes an annotation away.
func (r *Run) useUp(route []*plan.Hop, m rawjson.Member, restore bool) bool {
	text := m.Value.Text()
	if m.Name == kept.OverflowMarker {
		// One that names the object's own version was copied from another object.
		return text == route[len(route)-1].To.Version.Name || text == route[0].From.Version.Name
	}
	a := kept.ParseIn(&r.Arena, text)
	if !a.Readable() || a.Group != r.plan.CRD.Group || a.Kind != r.plan.CRD.Kind {
		return false
	}
	for _, h := range route {
		if a.From == h.From.Version.Name && a.To == h.To.Version.Name {
			return true // it is on the wrong side of its step, and would come alive on the way back
		}
		if a.To == h.From.Version.Name && a.From == h.To.Version.Name {
			return restore && r.readEntries(a, h)
		}
	}
	r.noteCarried(a)
	return false
}

// readEntries takes all of an annotation's entries, or none.
func (r *Run) readEntries(a kept.Annotation, h *plan.Hop) bool {
	before := len(r.found)
	sound := r.reader.Read(a, func(e kept.Entry) bool {
		r.found = append(r.found, entry{Entry: e, hop: h})
		return mayRestore(h, e.Path)
	})
	if !sound {
		r.found = r.found[:before]
	}
	return sound
}

// writeAnnotations returns the annotations that stay together with those of the new entries, or nil for none.
func (r *Run) writeAnnotations(stay []rawjson.Member, source string) *rawjson.Value {
	for i := range r.made {
		e := &r.made[i]
		r.writer.Add(r.nameOfUnit(e.hop, e.Path), e.hop.Opening, &e.Entry, func(position int) string {
			return r.digests.ApplyID(e.fieldAt(position), e.Path[position].Value)
		})
	}
	annotations, tally := r.writer.Finish(stay, source, func(i int) string {
		e := &r.made[i]
		return r.nameOfUnit(e.hop, e.Path[:min(2, len(e.Path))]) // a subtree is below a field such as spec.hooks
	})
	r.Report.Kept, r.Report.Dropped, r.Report.Overflow = tally.Kept, r.Report.Dropped+tally.Dropped, tally.Overflow
	return annotations
}

// nameOfUnit names the annotation for the unit of server-side apply that a path lies in. The name depends on no value
// but the keys of lists, as apply compares the annotations of a whole and a pruned object.
func (r *Run) nameOfUnit(h *plan.Hop, path []kept.Element) string {
	f, lastDeclared := h.From.Root, ""
	r.text = append(r.text[:0], h.Opening...)
	for i, next := range path {
		if i > 0 && f != nil && f.Node.Atomic() {
			break
		}
		if f != nil && f.Is(schemas.List) && next.Value != nil {
			r.text = append(r.text, r.digests.ApplyID(f, next.Value)...)
		} else {
			r.text = rawjson.AppendQuote(r.text, next.Name)
		}
		if f != nil && f.Member(next.Name) != nil {
			lastDeclared = next.Name
		}
		f = f.Child(next.Name)
	}
	return r.writer.Name(h.From.Version.Name, lastDeclared, r.text)
}
