package convert

import (
	"fmt"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

func (l *linker) linkValues(r *rule, from, to *field) bool {
	if !isScalar(from) || !isScalar(to) {
		return l.misfit(r, "values", from, to, "values maps scalars; for the items of a list, end both paths with [*]")
	}
	before := len(*l.problems)
	up, down := valueTable{}, valueTable{}
	for i, pair := range r.Values {
		at := r.at.Child("values").Index(i)
		a := l.readScalar(pair.From.Raw, from, l.from, at.Child("from"))
		b := l.readScalar(pair.To.Raw, to, l.to, at.Child("to"))
		if a != nil && b != nil {
			up.add(a, b)
			down.add(b, a)
		}
	}
	if len(r.Values) == 0 {
		l.problems.Add(r.at.Child("values"), "values is empty", "list pairs like {from: a, to: b}, or remove it")
	}
	// A pair that a drifted schema doesn't allow waits, and the others work.
	return !(*l.problems)[before:].Fatal() && l.linkLeaves(r, from, to, up.convert, down.convert)
}

func isScalar(f *field) bool {
	return f.items == nil && !f.is(schemas.Object) && !f.is(schemas.FreeObject)
}

func (l *linker) readScalar(text []byte, f *field, in side, at *validation.Path) *rawjson.Value {
	v := parseConstant(text)
	if v.Kind() <= rawjson.Null || v.Kind() >= rawjson.Object {
		l.problems.Add(at, "the value is missing, or is no scalar", "give a string, a number or a boolean")
		return nil
	}
	return l.readConstant(text, f, in, at)
}

func (l *linker) readConstant(text []byte, f *field, in side, at *validation.Path) *rawjson.Value {
	v := parseConstant(text)
	if v.Kind() <= rawjson.Null || !new(run).fits(f, v) {
		fix := "use one of " + enumText(f)
		if f.enum == nil {
			fix = fmt.Sprintf("use a value of type %s", f.node.Type)
		}
		l.problems.AddDrift(at, fmt.Sprintf("%s doesn't fit %s in %s", text, f, in.version.Name), fix)
		return nil
	}
	return v
}

// valueTable is one direction of a values rule, by the canonical text of the input.
type valueTable map[string]*rawjson.Value

func (t valueTable) add(in, out *rawjson.Value) {
	if key := string(in.AppendCanonical(nil)); t[key] == nil {
		t[key] = out
	}
}

func (t valueTable) convert(r *run, v *rawjson.Value) *rawjson.Value {
	r.scratch = v.AppendCanonical(r.scratch[:0])
	if mapped := t[string(r.scratch)]; mapped != nil {
		return mapped
	}
	return v
}
