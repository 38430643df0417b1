package expr

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// JSON returns a result as decoded JSON for a field, whose schema may be nil. It fails for what has no JSON form.
func JSON(result ref.Val, node *schemas.Node) (value any, ok bool) {
	if node == nil {
		node = Untyped
	}
	switch v := result.(type) {
	case types.Null:
		return nil, true
	case types.Bool, types.Int, types.String, *object:
		return v.Value(), true
	case types.Uint:
		return JSON(v.ConvertToType(types.IntType), node)
	case types.Double:
		f := float64(v)
		if f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
			return int64(f), true // as it would be once written and read
		}
		return f, !math.IsNaN(f) && !math.IsInf(f, 0)
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(v), true
	case types.Duration:
		return v.String(), true
	case types.Timestamp:
		if structural.Constraints(node.Structural).Format == "date" {
			return v.Format(time.DateOnly), true
		}
		return v.Format(time.RFC3339Nano), true
	case traits.Lister:
		items := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; items = append(items, value) {
			value, ok = JSON(it.Next(), node.Items)
			if !ok {
				return nil, false
			}
		}
		return items, true
	case traits.Mapper:
		members := map[string]any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			name, isText := it.Next().(types.String)
			if !isText {
				return nil, false
			}
			members[string(name)], ok = JSON(v.Get(name), node.Member(schemas.Segment{Name: string(name)}))
			if !ok {
				return nil, false
			}
		}
		return members, true
	}
	return nil, false
}

// EvalJSON runs the expression for a field. An empty optional gives nil, as null does.
func (p *Program) EvalJSON(vars Vars, node *schemas.Node) (any, error) {
	result, err := p.Eval(vars)
	if err != nil {
		return nil, err
	}
	if optional, is := result.(*types.Optional); is {
		if !optional.HasValue() {
			return nil, nil
		}
		result = optional.GetValue()
	}
	value, ok := JSON(result, node)
	if !ok {
		return nil, fmt.Errorf("it gives a %s that has no JSON form", result.Type().TypeName())
	}
	return value, nil
}

// Given is the type of what EvalJSON gives, if it gives anything.
func (p *Program) Given() *types.Type {
	if p.Result.TypeName() == types.OptionalType.TypeName() {
		return p.Result.Parameters()[0]
	}
	return p.Result
}

func sortedJSON(list traits.Lister) (texts []string) {
	for it := list.Iterator(); it.HasNext() == types.True; {
		value, _ := JSON(it.Next(), nil)
		texts = append(texts, fmt.Sprintf("%#v", value))
	}
	slices.Sort(texts)
	return texts
}
