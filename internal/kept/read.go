package kept

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Reader reads the entries of one object at a time. Call Reset before each, and Release when all are done with.
type Reader struct {
	// Budget is the weight to which compressed entries may still expand.
	Budget   int
	elements []Element
	claim    claim
}

// Reset ends the life of the entries that were read.
func (r *Reader) Reset() { r.Budget, r.elements = MaxExpandedBytes, r.elements[:0] }

// Release gives back the memory that was claimed for expansions.
func (r *Reader) Release() { r.claim.release() }

// Read gives a function each entry of an annotation. It returns false at the first that the function refuses, that is
// damaged, or that would make the reply unreadable.
func (r *Reader) Read(a Annotation, take func(Entry) bool) bool {
	values := a.stored.Get("values")
	if packed := a.stored.Get("deflate"); packed != nil {
		values, _ = a.arena.ParseString(r.inflate(packed.Text()))
	}
	for _, m := range values.Members() {
		e, sound := r.readEntry(m.Value)
		if !sound || !take(e) {
			return false
		}
	}
	return values.Kind() == rawjson.Array
}

// MaxDepth is that of the deepest object that fits in a review that the API server can read.
const MaxDepth = 10_000 - 3

func (r *Reader) readEntry(stored *rawjson.Value) (e Entry, sound bool) {
	in, rest := stored.Get("in"), stored.Get("path")
	e = Entry{Anchor: in.Len(), Value: stored.Get("value"), Guard: stored.Get("guard").Text()}
	if order := stored.Get("order"); order != nil {
		e.Value, e.Order = order, true
	}
	if in.Kind() != rawjson.Array || rest != nil && rest.Kind() != rawjson.Array {
		return e, false
	}
	start := len(r.elements)
	for _, list := range []*rawjson.Value{in, rest} {
		for _, m := range list.Members() {
			next, sound := readElement(m.Value, list == in)
			if !sound {
				return e, false
			}
			r.elements = append(r.elements, next)
		}
	}
	e.Path = slices.Clip(r.elements[start:])
	return e, len(e.Path) > 0 && !e.Path[0].Item && Decodable(e.Value, MaxDepth-len(e.Path))
}

func readElement(v *rawjson.Value, isSelector bool) (Element, bool) {
	if v.Kind() != rawjson.Object {
		return Element{Name: v.Text()}, v.Kind() == rawjson.String
	}
	index, hasIndex := v.Get("index").Int()
	next := Element{Name: v.Literal(), Item: true, Index: int(index), Value: v}
	return next, (hasIndex || isSelector) && 0 <= index && index < 1<<31
}

// Decodable reports whether the API server can decode v, within room levels of nesting.
func Decodable(v *rawjson.Value, room int) bool {
	if v.Kind() == rawjson.Number {
		_, finite := v.Float()
		return finite && room >= 0
	}
	if v.Kind() >= rawjson.Object {
		room--
	}
	return room >= 0 && !slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool {
		return !Decodable(m.Value, room)
	})
}

// OnlyUnder reports whether an annotation has entries below one field of the root, and no others.
func OnlyUnder(text, field string) (only bool) {
	if !strings.Contains(text, `"deflate":`) && !strings.Contains(text, `"`+field+`"`) {
		return false
	}
	r := Reader{Budget: MaxExpandedBytes}
	defer r.Release()
	sound := r.Read(Parse(text), func(e Entry) bool {
		only = e.Path[0].Name == field
		return only
	})
	return sound && only
}

// Reread returns an entry that was just made as if it had been stored and read, with its values in an arena.
func (r *Reader) Reread(arena *rawjson.Arena, made *Entry) (e Entry, sound bool) {
	stored, _ := arena.ParseString(arena.Copy(made.append(nil, func(int) string { return "" }))) // nil isn't sound
	return r.readEntry(stored)
}
