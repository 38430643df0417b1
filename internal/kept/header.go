package kept

import (
	"fmt"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// format is that of the annotations written today.
const format = "1"

// Header says whose values an annotation holds.
type Header struct {
	Group, Kind string
	// From is the version that the values belong to, and To the other end of the step that lost them.
	From, To string
}

// Opening is how each annotation with this header begins.
func (h Header) Opening() string {
	quote := func(s string) []byte { return rawjson.AppendQuote(nil, s) }
	return fmt.Sprintf(`{"format":%s,"group":%s,"kind":%s,"from":%s,"to":%s,`,
		format, quote(h.Group), quote(h.Kind), quote(h.From), quote(h.To))
}

// Annotation is a parsed one. Its Header is empty if it is damaged, or holds no entries.
type Annotation struct {
	Header
	stored *rawjson.Value
	arena  *rawjson.Arena
}

// Parse reads an annotation's text.
func Parse(text string) Annotation { return ParseIn(new(rawjson.Arena), text) }

// ParseIn is Parse with a result that lives as long as an arena's values.
func ParseIn(arena *rawjson.Arena, text string) Annotation {
	stored, _ := arena.ParseString(text) // nil has no members
	return Annotation{Header{
		Group: stored.Get("group").Text(), Kind: stored.Get("kind").Text(),
		From: stored.Get("from").Text(), To: stored.Get("to").Text(),
	}, stored, arena}
}

// Readable reports whether the annotation is of a format that this release knows.
func (a Annotation) Readable() bool {
	stated := a.stored.Get("format")
	return stated != nil && stated.Literal() == format
}

// IsCopy reports whether an annotation holds the kept values of another type, as when a controller has copied
// a parent's annotations to a child.
func IsCopy(name, text, group, kind string) bool {
	if !Is(name) || strings.HasPrefix(text, `{"format":`+format+`,"group":"`+group+`","kind":"`+kind+`",`) {
		return false
	}
	a := Parse(text)
	return a.stored.Get("kind") != nil && (a.Group != group || a.Kind != kind)
}
