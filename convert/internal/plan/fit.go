package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// AnyValue is the schema of what has none.
var AnyValue = &schemas.Node{Type: schemas.Any, Structural: &structural.Anything}

// Fits reports whether f can express v: by type, enum and fields. Other constraints don't count.
func (w *Work) Fits(f *Field, v *rawjson.Value) bool {
	if !w.FitsItself(f, v) {
		return false
	}
	if f.Is(schemas.Any) || f.Is(schemas.FreeObject) {
		return true
	}
	for _, m := range v.Members() {
		child := f.Child(m.Name)
		if child == nil && !f.Node.KeepsUnknown() || child != nil && !w.Fits(child, m.Value) {
			return false
		}
	}
	return true
}

// FitsItself is Fits without a look at the members.
func (w *Work) FitsItself(f *Field, v *rawjson.Value) bool {
	if v.Kind() == rawjson.Null {
		return f.Nullable()
	}
	if f.Enum != nil {
		w.Scratch = v.AppendCanonical(w.Scratch[:0])
		if !f.Enum[string(w.Scratch)] {
			return false
		}
	}
	return f.HasTypeOf(v) && (!f.InMetadata || f.FitsMetadata(v))
}

// HasTypeOf reports whether a value is of f's type.
func (f *Field) HasTypeOf(v *rawjson.Value) bool {
	switch f.Node.Type {
	case schemas.Any:
		return true
	case schemas.Integer, schemas.IntOrString:
		_, whole := v.Int()
		return whole || f.Is(schemas.IntOrString) && v.Kind() == rawjson.String
	case schemas.Number:
		return v.Kind() == rawjson.Number
	case schemas.String:
		return v.Kind() == rawjson.String
	case schemas.Boolean:
		return v.Kind() == rawjson.Bool
	}
	return v.Kind() == f.ContainerKind()
}

func enumOf(node *schemas.Node) (members map[string]bool) {
	for _, member := range node.Enum() {
		if members == nil {
			members = map[string]bool{}
		}
		members[string(Constant(member).AppendCanonical(nil))] = true
	}
	return members
}

// EnumText is for a message.
func (f *Field) EnumText() string {
	if f.Enum == nil {
		return "any value"
	}
	return strings.Join(slices.Sorted(maps.Keys(f.Enum)), ", ")
}

// HoldsText reports whether AsText is for f.
func (f *Field) HoldsText() bool {
	return f.Is(schemas.String) || f.Is(schemas.Integer) || f.Is(schemas.IntOrString)
}

// AsText returns a string or an integer as the text that stands for it in a key or a part.
func (f *Field) AsText(v *rawjson.Value) (string, bool) {
	if n, whole := v.Int(); whole {
		return strconv.FormatInt(n, 10), !f.Is(schemas.String)
	}
	return v.Text(), v.Kind() == rawjson.String && !f.Is(schemas.Integer)
}

// FromText is the inverse of AsText. It returns nil where f can't express the text.
func (w *Work) FromText(f *Field, text string) *rawjson.Value {
	v := w.Arena.String(text)
	if n, whole := f.readInt(text); whole {
		v = w.Arena.Int(n)
	}
	if !w.Fits(f, v) {
		return nil
	}
	return v
}

// readInt returns the integer that text is the one spelling of, if f takes integers.
func (f *Field) readInt(text string) (int64, bool) {
	if f.Is(schemas.String) {
		return 0, false
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n, strconv.FormatInt(n, 10) == text
}
