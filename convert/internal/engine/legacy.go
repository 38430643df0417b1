package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// covers reports whether an entry lies within what the annotation holds.
func covers(l *plan.Legacy, e entry) bool {
	matches := func(segment schemas.Segment, next kept.Element) bool {
		return segment.Each || segment.Name == next.Name
	}
	return l.Covers == nil || slices.ContainsFunc(l.Covers, func(path schemas.Path) bool {
		return len(e.Path) >= len(path) && slices.EqualFunc(path, e.Path[:len(path)], matches)
	})
}

// readLegacy returns an object without the annotation. On the way to the copy's version, it finds the
// entries that converting the copy would have made, so that guards and identities work as for any others.
func (r *Run) readLegacy(h *plan.Hop, l *plan.Legacy, in *rawjson.Value, restore bool) *rawjson.Value {
	text, seal := in.At(l.Annotation).Text(), in.At(l.Seal).Text()
	bare := r.Arena.Set(r.Arena.Set(in, l.Annotation, nil), l.Seal, nil)
	if l.Prefix != "" {
		var written string
		seal, written, _ = strings.Cut(seal, " ")
		text, bare = r.familyText(l, in), r.withoutMembers(l, bare, written)
	}
	if h == l.Writer || text+seal == "" || !restore || seal == r.digests.Of([]byte(text)) {
		return bare
	}
	if text == "" { // the other webhook had nothing left to hide
		r.replaceFound(h, l, nil)
		return bare
	}
	copied, err := r.Arena.ParseString(text)
	if err != nil || !kept.Decodable(copied, plan.DeepestMade) {
		return r.Arena.Set(in, l.Seal, nil) // it stays, for a person to mend
	}
	if kind := copied.Get("kind").Text(); l.Covers == nil && kind != "" && kind != r.plan.CRD.Kind {
		return bare // a controller has copied it from a parent
	}
	bare.Freeze()
	r.hop, r.Objects = h, [2]*rawjson.Value{bare, bare}
	decoded, _ := plan.Decode(r.withLegacy(h, l, bare, copied)) // each part decodes
	original, isObject := decoded.(map[string]any)
	if !isObject {
		return r.Arena.Set(in, l.Seal, nil)
	}
	original["kind"] = r.plan.CRD.Kind
	original["metadata"] = map[string]any{ // for the rules that read them
		"name": bare.Get("metadata").Get("name").Text(), "namespace": bare.Get("metadata").Get("namespace").Text(),
	}
	h.To.Version.Prune(original)

	other, alone := Start(), *l.Writer
	defer other.End()
	alone.Legacies = nil
	converted := other.follow(r.plan, []*plan.Hop{&alone}, plan.Constant(original), false)
	r.replaceFound(h, l, converted.At(plan.AnnotationsPath))
	return bare
}

// withLegacy returns the object in the annotation's version, with what the annotation holds. It is null if that fails.
func (r *Run) withLegacy(h *plan.Hop, l *plan.Legacy, in, held *rawjson.Value) *rawjson.Value {
	object := r.byRules(h.From.Root, h.To.Root, in)
	if l.Read == nil {
		return r.Arena.Set(object, l.Path, held)
	}
	object = r.Arena.Set(object, metadataPath, in.Get("metadata"))
	hidden := l.Read(&r.Work, held, object)
	if hidden.Kind() != rawjson.Object {
		return plan.Null
	}
	return r.withHidden(h.To.Root, object, hidden)
}

// withHidden adds to a value the fields with no counterpart that another has. Items go by their position, so a list
// whose length has changed gets none.
func (r *Run) withHidden(f *plan.Field, v, other *rawjson.Value) *rawjson.Value {
	switch {
	case f == nil || f.Role == plan.Hidden || f.Role == plan.Leaf && f.Counterpart == nil:
		return cmp.Or(other, v)
	case f.Role != plan.Parent && f.Role != plan.Collection || other.Kind() != f.ContainerKind():
		return v
	case other.Kind() == rawjson.Array:
		if v.Kind() != rawjson.Array || v.Len() != other.Len() {
			return v
		}
		items := r.Arena.Container(rawjson.Array, v.Len())
		for i, m := range v.Members() {
			items.Append("", r.withHidden(f.Items, m.Value, other.Members()[i].Value))
		}
		return items
	}
	for _, m := range other.Members() {
		if child := f.Child(m.Name); child != nil && m.Value.Kind() > rawjson.Null {
			v = r.Arena.Set(v, []string{m.Name}, r.withHidden(child, v.Get(m.Name), m.Value))
		}
	}
	return v
}

// replaceFound takes the entries within the legacy copy from other annotations.
func (r *Run) replaceFound(h *plan.Hop, l *plan.Legacy, annotations *rawjson.Value) {
	r.found = slices.DeleteFunc(r.found, func(e entry) bool { return e.hop == h && covers(l, e) })
	own := len(r.found)
	r.reader.Budget = kept.MaxExpandedBytes
	for _, m := range annotations.Members() {
		r.readEntries(kept.ParseIn(&r.Arena, r.Arena.Copy([]byte(m.Value.Text()))), h)
	}
	derived := slices.DeleteFunc(r.found[own:], func(e entry) bool { return !covers(l, e) })
	for i := 0; l.Prefix != "" && i < len(derived); i++ {
		derived[i].Anchor = scopeDepth(h.To.Root, derived[i].Path[:derived[i].Anchor])
	}
	r.found = r.found[:own+len(derived)]
	slices.SortStableFunc(r.found, compareEntries)
}

// writeLegacy adds the copy where something in it was kept, and there is room.
func (r *Run) writeLegacy(h *plan.Hop, l *plan.Legacy, source, out *rawjson.Value, made []entry) *rawjson.Value {
	if l.Prefix != "" {
		return r.convertFamily(h, l, source, out)
	}
	copied := source.At(l.Path)
	if h != l.Writer || copied == nil || !slices.ContainsFunc(made, func(e entry) bool { return covers(l, e) }) {
		return out
	}
	if l.Path == nil {
		copied = r.Arena.Set(copied, metadataPath, nil)
	}
	if l.Write != nil {
		copied = l.Write(&r.Work, source)
		if plan.IsEmpty(copied) {
			return out
		}
	}
	r.text = copied.AppendSorted(r.text[:0])
	if !hasRoom(out, len(r.text)) {
		return out
	}
	return r.Arena.Set(r.Arena.Set(out, l.Annotation, r.String(r.text)), l.Seal, r.Arena.String(r.digests.Of(r.text)))
}
