// Package digest tells whether a value, or a list's item, is still the one that a conversion wrote. It looks past what
// the API server does by itself: it rounds numbers, prunes nulls and fills in defaults.
package digest

import (
	"bytes"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Digester makes digests that live as long as its Work's values.
type Digester struct {
	*plan.Work
	index Index
}

// Of digests some text.
func (d *Digester) Of(text []byte) string {
	var room [kept.DigestLength]byte
	return d.Arena.Copy(kept.AppendDigest(room[:0], text))
}

func (d *Digester) content(f *plan.Field, v *rawjson.Value) string {
	d.Scratch = appendContent(d.Scratch[:0], f, v)
	return d.Of(d.Scratch)
}

// WithoutDefaults takes out of a value what only holds its default.
func (d *Digester) WithoutDefaults(f *plan.Field, v *rawjson.Value) *rawjson.Value {
	bare, _ := d.Arena.ParseString(d.Arena.Copy(appendContent(nil, f, v))) // canonical JSON parses
	return bare
}

// MayBeAbsent reports whether a value is absent, or may have been before defaulting.
func (d *Digester) MayBeAbsent(f *plan.Field, v *rawjson.Value) bool {
	d.Scratch = appendUndefaulted(d.Scratch[:0], f, v)
	return len(d.Scratch) == 0
}

// TakesForEdit reports whether a digest changes when a default is filled in. f is nil where there is no schema.
func (d *Digester) TakesForEdit(f *plan.Field, fill *rawjson.Value) bool {
	return f == nil || mayHaveBeenNull(f) || !d.MayBeAbsent(f, fill)
}

// mayHaveBeenNull holds for a field that a further version, which may not know null, can fill.
func mayHaveBeenNull(f *plan.Field) bool { return f != nil && f.Nullable() && !f.HasDefault() }

// appendUndefaulted is appendContent, but appends nothing for a value that may have been absent before defaulting.
func appendUndefaulted(dst []byte, f *plan.Field, v *rawjson.Value) []byte {
	if f.Pruned(v) {
		return dst
	}
	start := len(dst)
	dst = appendContent(dst, f, v)
	end := len(dst)
	if f.OmitsText(dst[start:]) {
		return dst[:start]
	}
	for _, fill := range f.Defaults {
		dst = appendContent(dst[:end], f, fill)
		if bytes.Equal(dst[start:end], dst[end:]) {
			return dst[:start]
		}
	}
	return dst[:end]
}

// appendContent appends v in canonical form, without the fields that hold a default.
// Leaving defaults out, in place of filling them in, still works after a default has changed.
func appendContent(dst []byte, f *plan.Field, v *rawjson.Value) []byte {
	if v.Kind() < rawjson.Object || f.Children == nil && f.Items == nil || v.Kind() != f.ContainerKind() {
		return v.AppendCanonical(dst)
	}
	list := f.Is(schemas.List)
	opening, closing := byte('{'), byte('}')
	if list {
		opening, closing = '[', ']'
	}
	dst = append(dst, opening)
	first := len(dst)
	for _, m := range v.Sorted() {
		start := len(dst)
		if start > first {
			dst = append(dst, ',')
		}
		if !list {
			dst = append(rawjson.AppendQuote(dst, m.Name), ':')
		}
		value := len(dst)
		switch child := f.Child(m.Name); {
		case child == nil:
			dst = m.Value.AppendCanonical(dst)
		case list || f.Items != nil && !child.Pruned(m.Value):
			dst = appendContent(dst, child, m.Value)
		default:
			dst = appendUndefaulted(dst, child, m.Value)
		}
		if len(dst) == value {
			dst = dst[:start]
		}
	}
	return append(dst, closing)
}
