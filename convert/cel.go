package convert

import (
	"encoding/base64"
	"fmt"
	"math"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/expr"
	"github.com/crdferry/ferry/internal/rawjson"
	"github.com/crdferry/ferry/schemas"
)

func (l *linker) linkCEL(r *rule, from, to *field) bool {
	up := l.compileCEL(r.CEL.Up, from, to, r.at.Child("cel", "up"))
	down := l.compileCEL(r.CEL.Down, to, from, r.at.Child("cel", "down"))
	return up != nil && down != nil && l.linkLeaves(r, from, to, up, down)
}

func (l *linker) compileCEL(source string, self, target *field, at *validation.Path) codec {
	program := expr.Compile(source, self.node, at, l.problems)
	if program == nil {
		return nil
	}
	if !canGive(program.Result, target.node) {
		l.problems.AddDrift(at, fmt.Sprintf("the CEL doesn't fit the types: it gives %s, and %s is of type %s", program.Result, target, target.node.Type),
			"convert the result, as with string() or int()")
		return nil
	}
	isDate := target.node.Structural.ValueValidation != nil && target.node.Structural.ValueValidation.Format == "date"
	return func(r *run, v *rawjson.Value) *rawjson.Value {
		input, err := decode(v)
		if err != nil {
			return nil
		}
		result, err := program.Eval(input)
		if err != nil {
			return nil
		}
		if t, isTime := result.(types.Timestamp); isTime && isDate {
			return r.arena.String(t.Format(time.DateOnly))
		}
		return r.fromCEL(result)
	}
}

// canGive reports whether some result of a CEL type fits a schema.
func canGive(result *types.Type, node *schemas.Node) bool {
	var gives schemas.Type
	switch result.Kind() {
	case types.DynKind, types.AnyKind, types.TypeParamKind:
		return true
	case types.BoolKind:
		gives = schemas.Boolean
	case types.IntKind, types.UintKind:
		gives = schemas.Integer
	case types.DoubleKind:
		gives = schemas.Number
	case types.StringKind, types.BytesKind, types.DurationKind, types.TimestampKind:
		gives = schemas.String
	case types.MapKind, types.StructKind:
		gives = schemas.FreeObject
	case types.ListKind:
		return node.Type == schemas.Any || node.Type == schemas.List && canGive(result.Parameters()[0], node.Items)
	default:
		return false
	}
	return overlap(gives, node.Type)
}

// decode gives v as the API server would hold it.
func decode(v *rawjson.Value) (decoded any, err error) {
	if n, whole := v.Int(); whole {
		return n, nil
	}
	if v.Kind() == rawjson.String {
		return v.Text(), nil
	}
	err = utiljson.Unmarshal(v.AppendJSON(nil), &decoded)
	return decoded, err
}

var (
	null       = parseConstant([]byte("null"))
	boolValues = map[types.Bool]*rawjson.Value{true: parseConstant([]byte("true")), false: parseConstant([]byte("false"))}
)

// fromCEL returns nil for a result that has no JSON form.
func (r *run) fromCEL(result ref.Val) *rawjson.Value {
	switch v := result.(type) {
	case types.Null:
		return null
	case types.Bool:
		return boolValues[v]
	case types.Int:
		return r.arena.Int(int64(v))
	case types.Uint:
		return r.fromCEL(v.ConvertToType(types.IntType))
	case types.Double:
		if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return r.arena.Float(f)
		}
	case types.String:
		return r.arena.String(string(v))
	case types.Bytes:
		return r.arena.String(base64.StdEncoding.EncodeToString(v))
	case types.Duration:
		return r.arena.String(v.String())
	case types.Timestamp:
		return r.arena.String(v.Format(time.RFC3339Nano))
	case traits.Lister:
		return r.fromCELList(v)
	case traits.Mapper:
		return r.fromCELMap(v)
	}
	return nil
}

func (r *run) fromCELList(list traits.Lister) *rawjson.Value {
	out := r.arena.Container(rawjson.Array, 0)
	for it := list.Iterator(); it.HasNext() == types.True; {
		v := r.fromCEL(it.Next())
		if v == nil {
			return nil
		}
		out.Append("", v)
	}
	return out
}

func (r *run) fromCELMap(m traits.Mapper) *rawjson.Value {
	if input, untouched := m.Value().(map[string]any); untouched {
		return constant(input) // as it was: CEL would show its field names escaped
	}
	out := r.arena.Container(rawjson.Object, 0)
	for _, key := range expr.SortedKeys(m) {
		name, isText := key.(types.String)
		v := r.fromCEL(m.Get(key))
		if !isText || v == nil {
			return nil
		}
		out.Append(string(name), v)
	}
	return out
}
