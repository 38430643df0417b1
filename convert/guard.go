package convert

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// A guard is the digests of the fields that a rule wrote, joined by commas. That of an
// absent field is empty. It tells an edit from what the API server does by itself:
// it rounds numbers, prunes nulls and fills in defaults.

func (r *run) digest(text []byte) string {
	var sum [8]byte
	var digits [16]byte
	binary.BigEndian.PutUint64(sum[:], xxhash.Sum64(text))
	hex.Encode(digits[:], sum[:])
	return r.arena.Copy(digits[:])
}

func (r *run) fieldDigest(f *field, v *rawjson.Value) string {
	if isPruned(f, v) {
		return ""
	}
	return r.contentDigest(f, v)
}

func (r *run) contentDigest(f *field, v *rawjson.Value) string {
	r.scratch = appendContent(r.scratch[:0], f, v)
	return r.digest(r.scratch)
}

func (r *run) guard(fields []*field, scope *rawjson.Value) string {
	var room [128]byte
	guard := room[:0]
	for _, f := range fields {
		guard = append(append(guard, r.fieldDigest(f, scope.At(f.path))...), ',')
	}
	return r.arena.Copy(bytes.TrimRight(guard, ","))
}

func (r *run) holds(guard string, fields []*field, scope *rawjson.Value) bool {
	for _, f := range fields {
		var digest string
		digest, guard, _ = strings.Cut(guard, ",")
		v := scope.At(f.path)
		if r.matches(digest, f, v) {
			continue
		}
		if !slices.ContainsFunc(r.unfilled(f.fills, f, v), func(was *rawjson.Value) bool { return was != v && r.matches(digest, f, was) }) {
			return false
		}
	}
	return guard == ""
}

func (r *run) matches(digest string, f *field, v *rawjson.Value) bool {
	if digest != "" {
		return digest == r.fieldDigest(f, v)
	}
	r.scratch = appendUndefaulted(r.scratch[:0], f, v)
	return len(r.scratch) == 0
}

func isPruned(f *field, v *rawjson.Value) bool {
	return v == nil || v.Kind() == rawjson.Null && !f.nullable() && !f.isTreeItem()
}

// isTreeItem reports whether f also stands for the schemaless items of deeper levels, whose nulls are stored.
func (f *field) isTreeItem() bool { return f.scope == f && f.parent != nil && f.parent.loose }

// appendUndefaulted is appendContent, but appends nothing for a value that may have been absent before defaulting.
func appendUndefaulted(dst []byte, f *field, v *rawjson.Value) []byte {
	if isPruned(f, v) {
		return dst
	}
	start := len(dst)
	dst = appendContent(dst, f, v)
	end := len(dst)
	for _, fill := range f.defaults {
		if dst = appendContent(dst[:end], f, fill); bytes.Equal(dst[start:end], dst[end:]) {
			return dst[:start]
		}
	}
	return dst[:end]
}

// appendContent appends v in canonical form, without the fields that hold a default.
// Leaving defaults out, in place of filling them in, still works after a default has changed.
func appendContent(dst []byte, f *field, v *rawjson.Value) []byte {
	if v.Kind() < rawjson.Object || f.children == nil && f.items == nil || v.Kind() != f.containerKind() {
		return v.AppendCanonical(dst)
	}
	list := f.is(schemas.List)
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
		switch child := f.child(m.Name); {
		case child == nil:
			dst = m.Value.AppendCanonical(dst)
		case list || f.items != nil && !isPruned(child, m.Value):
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
