package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// covers reports whether an entry lies within the copy.
func covers(l *plan.Legacy, e entry) bool {
	sameName := func(name string, next kept.Element) bool { return name == next.Name }
	return len(e.Path) >= len(l.Path) && slices.EqualFunc(l.Path, e.Path[:len(l.Path)], sameName)
}

// readLegacy returns an object without the annotation. On the way to the copy's version, it finds the
// entries that converting the copy would have made, so that guards and identities work as for any others.
func (r *Run) readLegacy(h *plan.Hop, in *rawjson.Value, restore bool) *rawjson.Value {
	l := h.Legacy
	text, seal := in.At(l.Annotation).Text(), in.At(l.Seal).Text()
	bare := r.Arena.Set(r.Arena.Set(in, l.Annotation, nil), l.Seal, nil)
	if h == l.Writer || text+seal == "" || !restore || seal == r.digests.Of([]byte(text)) {
		return bare
	}
	if text == "" { // the other webhook had nothing left to hide
		r.replaceFound(h, nil)
		return bare
	}
	copied, err := r.Arena.ParseString(text)
	if err != nil || !kept.Decodable(copied, plan.DeepestMade) {
		return r.Arena.Set(in, l.Seal, nil) // it stays, for a person to mend
	}
	if kind := copied.Get("kind").Text(); l.Path == nil && kind != "" && kind != r.plan.CRD.Kind {
		return bare // a controller has copied it from a parent
	}
	bare.Freeze()
	r.hop = h
	decoded, _ := plan.Decode(r.Arena.Set(r.byRules(h.From.Root, h.To.Root, bare), l.Path, copied)) // each part decodes
	original, isObject := decoded.(map[string]any)
	if !isObject {
		return r.Arena.Set(in, l.Seal, nil)
	}
	delete(original, "metadata")
	h.To.Version.Prune(original)

	other, alone := Start(), *l.Writer
	defer other.End()
	alone.Legacy = nil
	converted := other.follow(r.plan, []*plan.Hop{&alone}, plan.Constant(original), false)
	r.replaceFound(h, converted.At(plan.AnnotationsPath))
	return bare
}

// replaceFound takes the entries within the legacy copy from other annotations.
func (r *Run) replaceFound(h *plan.Hop, annotations *rawjson.Value) {
	r.found = slices.DeleteFunc(r.found, func(e entry) bool { return e.hop == h && covers(h.Legacy, e) })
	own := len(r.found)
	r.reader.Budget = kept.MaxExpandedBytes
	for _, m := range annotations.Members() {
		r.readEntries(kept.ParseIn(&r.Arena, r.Arena.Copy([]byte(m.Value.Text()))), h)
	}
	derived := slices.DeleteFunc(r.found[own:], func(e entry) bool { return !covers(h.Legacy, e) })
	r.found = r.found[:own+len(derived)]
	slices.SortStableFunc(r.found, compareEntries)
}

// writeLegacy adds the copy where something in it was kept, and there is room.
func (r *Run) writeLegacy(h *plan.Hop, source, out *rawjson.Value, made []entry) *rawjson.Value {
	l := h.Legacy
	copied := source.At(l.Path)
	if h != l.Writer || copied == nil || !slices.ContainsFunc(made, func(e entry) bool { return covers(l, e) }) {
		return out
	}
	if l.Path == nil {
		copied = r.Arena.Set(copied, metadataPath, nil)
	}
	r.text = copied.AppendSorted(r.text[:0])
	if !hasRoom(out, len(r.text)) {
		return out
	}
	return r.Arena.Set(r.Arena.Set(out, l.Annotation, r.String(r.text)), l.Seal, r.Arena.String(r.digests.Of(r.text)))
}
