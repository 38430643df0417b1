package convert

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// fits reports whether f can express v: by type, enum and fields. Other constraints don't count.
func (r *run) fits(f *field, v *rawjson.Value) bool {
	if !r.fitsItself(f, v) {
		return false
	}
	if f.is(schemas.Any) || f.is(schemas.FreeObject) {
		return true
	}
	for _, m := range v.Members() {
		if child := f.child(m.Name); child == nil && !f.node.KeepsUnknown() || child != nil && !r.fits(child, m.Value) {
			return false
		}
	}
	return true
}

// fitsItself is fits without a look at the members.
func (r *run) fitsItself(f *field, v *rawjson.Value) bool {
	if v.Kind() == rawjson.Null {
		return f.nullable()
	}
	if f.enum != nil {
		if r.scratch = v.AppendCanonical(r.scratch[:0]); !f.enum[string(r.scratch)] {
			return false
		}
	}
	return hasType(v, f.node.Type) && (!f.isKey || fitsKey(f, v))
}

func hasType(v *rawjson.Value, t schemas.Type) bool {
	switch t {
	case schemas.Any:
		return true
	case schemas.Integer, schemas.IntOrString:
		_, whole := v.Int()
		return whole || t == schemas.IntOrString && v.Kind() == rawjson.String
	case schemas.Number:
		return v.Kind() == rawjson.Number
	case schemas.String:
		return v.Kind() == rawjson.String
	case schemas.Boolean:
		return v.Kind() == rawjson.Bool
	case schemas.List:
		return v.Kind() == rawjson.Array
	default:
		return v.Kind() == rawjson.Object
	}
}

func sameValues(a, b *field) bool { return a.node.Type == b.node.Type && maps.Equal(a.enum, b.enum) }

func enumOf(node *schemas.Node) map[string]bool {
	var members map[string]bool
	for _, member := range node.Enum() {
		if members == nil {
			members = map[string]bool{}
		}
		members[string(constant(member).AppendCanonical(nil))] = true
	}
	return members
}

// constant turns decoded JSON into a value that goroutines can share.
func constant(decoded any) *rawjson.Value {
	text, err := json.Marshal(decoded)
	if err != nil {
		return nil
	}
	return parseConstant(text)
}

// parseConstant is constant for JSON text.
func parseConstant(text []byte) *rawjson.Value {
	v, err := new(rawjson.Arena).Parse(slices.Clone(text))
	if err != nil {
		return nil
	}
	v.Settle()
	return v
}

// asText returns a string or an integer as the text that stands for it in a key or a part.
func asText(f *field, v *rawjson.Value) (string, bool) {
	if n, whole := v.Int(); whole {
		return strconv.FormatInt(n, 10), !f.is(schemas.String)
	}
	return v.Text(), v.Kind() == rawjson.String && !f.is(schemas.Integer)
}

// fromText is the inverse of asText. It returns nil where f can't express the text.
func (r *run) fromText(f *field, text string) *rawjson.Value {
	v := r.arena.String(text)
	if n, whole := readInt(f, text); whole {
		v = r.arena.Int(n)
	}
	if !r.fits(f, v) {
		return nil
	}
	return v
}

// readInt returns the integer that text is the one spelling of, if f takes integers.
func readInt(f *field, text string) (int64, bool) {
	if f.is(schemas.String) {
		return 0, false
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n, strconv.FormatInt(n, 10) == text
}

func holdsText(f *field) bool {
	return f.is(schemas.String) || f.is(schemas.Integer) || f.is(schemas.IntOrString)
}
