package convert

import (
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// legacy is the annotation of an earlier webhook. Ferry writes it beside its own entries, with a seal: its digest.
// While the seal matches, the entries count. Once another webhook has written the copy, that counts in their place.
type legacy struct {
	annotation, seal []string
	path             []string // of the copy
	// writer is the hop from the copy's version.
	writer *hop
}

func compileLegacy(doc v1alpha1.Legacy, up, down *hop, at *validation.Path, problems *schemas.Problems) {
	l := &legacy{writer: up, annotation: append(slices.Clip(annotationsPath), doc.Annotation)}
	l.seal = append(slices.Clip(annotationsPath), v1alpha1.KeptPrefix+"legacy."+new(run).digest([]byte(doc.Annotation)))
	switch {
	case !isOwnKey(doc.Annotation):
		problems.Add(at.Child("annotation"), fmt.Sprintf("%q can't be the name of a webhook's annotation", doc.Annotation), "write it like example.com/conversion-data")
		return
	case doc.Version == down.from.version.Name:
		l.writer = down
	case doc.Version != up.from.version.Name:
		problems.Add(at.Child("version"), "the copy must be of one of the step's versions", fmt.Sprintf("use %s or %s", up.from.version.Name, up.to.version.Name))
		return
	}
	if doc.Path != "" {
		path, node := l.writer.from.version.Resolve(doc.Path, at.Child("path"), problems)
		if node == nil {
			return
		} else if path.HasEach() || isResourceField(path[0].Name) {
			problems.Add(at.Child("path"), "the copy is of one value outside metadata", "name a field such as spec")
			return
		}
		for _, segment := range path {
			l.path = append(l.path, segment.Name)
		}
	}
	up.legacy, down.legacy = l, l
}

func (l *legacy) covers(e entry) bool {
	return len(e.path) >= len(l.path) && slices.EqualFunc(l.path, e.path[:len(l.path)], func(name string, next element) bool { return name == next.name })
}

// readLegacy returns an object without the annotation. On the way to the copy's version, it finds the
// entries that converting the copy would have made, so that guards and identities work as for any others.
func (r *run) readLegacy(c *Converter, h *hop, in *rawjson.Value, restore bool) *rawjson.Value {
	l := h.legacy
	text, seal := in.At(l.annotation).Text(), in.At(l.seal).Text()
	bare := r.arena.Set(r.arena.Set(in, l.annotation, nil), l.seal, nil)
	if h == l.writer || text+seal == "" || !restore || seal == r.digest([]byte(text)) {
		return bare
	}
	replaced := func(e entry) bool { return e.hop == h && l.covers(e) }
	if text == "" { // the other webhook had nothing left to hide
		r.found = slices.DeleteFunc(r.found, replaced)
		return bare
	}
	copied, err := r.arena.ParseString(text)
	if err != nil || !decodable(copied, deepestMade) {
		return r.arena.Set(in, l.seal, nil) // it stays, for a person to mend
	}
	if kind := copied.Get("kind").Text(); l.path == nil && kind != "" && kind != c.crd.Kind {
		return bare // a controller has copied it from a parent
	}
	bare.Freeze()
	r.hop = h
	original := r.arena.Set(r.convertPlain(h.from.root, h.to.root, bare), l.path, copied)
	decoded, _ := decode(original) // each part is decodable
	object, isObject := decoded.(map[string]any)
	if !isObject {
		return r.arena.Set(in, l.seal, nil)
	}
	delete(object, "metadata")
	h.to.version.Prune(object)

	other := newRun()
	defer other.release()
	alone := *l.writer
	alone.legacy = nil
	annotations := other.follow(c, []*hop{&alone}, constant(object), false).At(annotationsPath)
	mine := slices.DeleteFunc(r.found, replaced)
	r.found = mine
	budget := maxExpandedBytes
	for _, m := range annotations.Members() {
		if stored, err := r.arena.ParseString(r.arena.Copy([]byte(m.Value.Text()))); err == nil {
			r.readEntries(stored, h, &budget)
		}
	}
	derived := slices.DeleteFunc(r.found[len(mine):], func(e entry) bool { return !l.covers(e) })
	r.found = r.found[:len(mine)+len(derived)]
	slices.SortStableFunc(r.found, compareEntries)
	return bare
}

// writeLegacy adds the copy where something in it was kept, and there is room.
func (r *run) writeLegacy(h *hop, source, out *rawjson.Value, kept []entry) *rawjson.Value {
	l := h.legacy
	copied := source.At(l.path)
	if h != l.writer || copied == nil || !slices.ContainsFunc(kept, l.covers) {
		return out
	}
	if l.path == nil {
		copied = r.arena.Set(copied, annotationsPath[:1], nil)
	}
	r.text = copied.AppendSorted(r.text[:0])
	if sizeOf(out.At(annotationsPath).Members())+len(r.text) > roomForText {
		return out
	}
	return r.arena.Set(r.arena.Set(out, l.annotation, r.arena.String(r.arena.Copy(r.text))), l.seal, r.arena.String(r.digest(r.text)))
}
