package codec

import (
	"cmp"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

var values = Codec{
	Name:  "values",
	given: func(r *v1alpha1.Rule) bool { return r.Values != nil },
	link:  linkValues,
}

func linkValues(s site) bool {
	if !s.from.IsScalar() || !s.to.IsScalar() {
		return s.misfit("values maps scalars; for the items of a list, end both paths with [*]")
	}
	at, before := s.rule.At.Child("values"), len(*s.Problems)
	up, down := newValueTable(), newValueTable()
	for i, pair := range s.rule.Values {
		a := readScalar(s, pair.From.Raw, s.from, at.Index(i).Child("from"))
		b := readScalar(s, pair.To.Raw, s.to, at.Index(i).Child("to"))
		up.add(a, b)
		down.add(b, a)
	}
	if len(s.rule.Values) == 0 {
		s.Problems.Add(at, "values is empty", "list pairs like {from: a, to: b}, or remove it")
	}
	if otherwise, at := s.rule.Otherwise, s.rule.At.Child("otherwise"); otherwise != nil {
		if otherwise.From != nil {
			down.otherwise = readScalar(s, otherwise.From.Raw, s.from, at.Child("from"))
		}
		if otherwise.To != nil {
			up.otherwise = readScalar(s, otherwise.To.Raw, s.to, at.Child("to"))
		}
	}
	// A pair that a drifted schema doesn't allow waits, and the others work.
	return !(*s.Problems)[before:].Fatal() && s.recoded(s.from, s.to, up.convert, down.convert)
}

func readScalar(s site, text []byte, f *plan.Field, at *validation.Path) *rawjson.Value {
	if kind := plan.ParseConstant(text).Kind(); kind <= rawjson.Null || kind >= rawjson.Object {
		s.Problems.Add(at, "the value is missing, or is no scalar", "give a string, a number or a boolean")
		return nil
	}
	return s.constant(text, f, at)
}

// valueTable is one direction of a values rule.
type valueTable struct {
	// pairs are by the canonical text of the input. One that waits for a drifted schema has nil.
	pairs     map[string]*rawjson.Value
	otherwise *rawjson.Value
}

func newValueTable() *valueTable { return &valueTable{pairs: map[string]*rawjson.Value{}} }

func (t *valueTable) add(in, out *rawjson.Value) {
	if in != nil {
		key := string(in.AppendCanonical(nil))
		t.pairs[key] = cmp.Or(t.pairs[key], out)
	}
}

func (t *valueTable) convert(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	w.Scratch = v.AppendCanonical(w.Scratch[:0])
	if mapped, paired := t.pairs[string(w.Scratch)]; paired {
		return cmp.Or(mapped, v)
	}
	return cmp.Or(t.otherwise, v)
}
