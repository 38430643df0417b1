package codec

import (
	"encoding/json"
	"fmt"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

var goFunc = Codec{
	Name:  "func",
	given: func(r *v1alpha1.Rule) bool { return r.Func != "" },
	link:  linkFunc,
}

// Func is a pair of a program's own functions.
type Func struct {
	Name     string
	Up, Down func(json.RawMessage) (json.RawMessage, error)
}

func linkFunc(s site) bool {
	for _, f := range s.Funcs {
		if f.Name == s.rule.Func {
			return s.recoded(s.from, s.to, guarded(f.Up, s.to), guarded(f.Down, s.from))
		}
	}
	s.Problems.Add(s.rule.At.Child("func"), fmt.Sprintf("no Go function is registered as %q", s.rule.Func),
		"load these rules with the library, and give it in Options.Funcs")
	return false
}

func guarded(convert func(json.RawMessage) (json.RawMessage, error), target *plan.Field) plan.Recode {
	return func(w *plan.Work, v *rawjson.Value) *rawjson.Value {
		defer func() { _ = recover() }() // content never fails a conversion
		text, err := convert(v.AppendCanonical(nil))
		if err != nil {
			return nil
		}
		return admit(w, text, target)
	}
}
