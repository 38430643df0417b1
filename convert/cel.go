package convert

import (
	"fmt"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/expr"
	"github.com/crdferry/ferry/internal/rawjson"
)

func (l *linker) linkCEL(r *rule, from, to *field) bool {
	up := l.compileCEL(r.CEL.Up, from, to, r.at.Child("cel", "up"))
	down := l.compileCEL(r.CEL.Down, to, from, r.at.Child("cel", "down"))
	return up != nil && down != nil && l.linkLeaves(r, from, to, up, down)
}

func (l *linker) compileCEL(source string, self, target *field, at *validation.Path) codec {
	program := expr.CompileBounded(source, self.node, at, l.problems)
	if program == nil {
		return nil
	}
	if !expr.CanGive(program.Result, target.node) {
		l.problems.AddDrift(at, fmt.Sprintf("the CEL doesn't fit the types: it gives %s, and %s is of type %s", program.Result, target, target.node.Type),
			"convert the result, as with string() or int()")
		return nil
	}
	return func(r *run, v *rawjson.Value) *rawjson.Value {
		input, err := decode(v)
		if err != nil {
			return nil
		}
		result, err := program.Eval(expr.Vars{Self: input})
		if err != nil {
			return nil
		}
		if value, ok := expr.JSON(result, target.node); ok {
			return r.encode(value)
		}
		return nil
	}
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

func (r *run) encode(value any) *rawjson.Value {
	switch v := value.(type) {
	case int64:
		return r.arena.Int(v)
	case string:
		return r.arena.String(v)
	}
	return constant(value)
}
