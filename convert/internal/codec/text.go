package codec

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
	"github.com/crdferry/ferry/schemas"
)

var text = Codec{
	Name:    "text",
	given:   func(r *v1alpha1.Rule) bool { return r.Text != "" },
	check:   checkText,
	link:    linkText,
	open:    openText,
	implies: func(*v1alpha1.Rule, Schema) Schema { return structural.OfType("string") },
}

func checkText(r *v1alpha1.Rule) (message, fix string) {
	if !slices.Contains([]string{"json", "yaml", "yaml-1.1", "number"}, r.Text) {
		message = fmt.Sprintf("%q is not a form of text", r.Text)
	}
	return message, "use json, yaml, yaml-1.1 or number"
}

// spelt is a value, and the form of the text that spells it.
type spelt struct {
	value *plan.Field
	form  string
}

func linkText(s site) bool {
	text, value := s.ordered(schemas.String)
	t := spelt{value, s.rule.Text}
	noNumber := t.form == "number" && !value.Node.Type.Overlaps(schemas.Number)
	if !text.Is(schemas.String) || value.Is(schemas.String) || noNumber {
		return s.misfit("text needs a string on one side, and on the other what it spells")
	}
	return s.packed(value, text, t.write, t.read)
}

func openText(s site, inside *schemas.Node) {
	text, value := s.ordered(schemas.String)
	if inside == nil || !text.Is(schemas.String) || value.Is(schemas.String) {
		return
	}
	value.Enclose()
	text.Inner = plan.NewField(inside, text, nil)
	text.Inner.Walk(func(f *plan.Field) { f.Unchecked, f.Mentioned = true, true })
	t := spelt{text.Inner, s.rule.Text}
	text.Enter, text.Exit = t.read, t.write
}

func (t spelt) read(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	source := []byte(v.Text())
	switch t.form {
	case "yaml":
		source = yamltext.Core(source, t.value.Node)
	case "yaml-1.1":
		source = yamltext.Only(source)
	}
	if parsed := admit(w, source, t.value); t.form != "number" || parsed.Kind() == rawjson.Number {
		return parsed
	}
	return nil
}

func (t spelt) write(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	switch {
	case t.form == "number" && v.Kind() != rawjson.Number:
		return nil
	case t.form == "number" || t.form == "json":
		w.Scratch = v.AppendCanonical(w.Scratch[:0])
		return w.String(w.Scratch)
	}
	decoded, err := plan.Decode(v)
	if err != nil {
		return nil
	}
	return w.String(yamltext.Write(decoded))
}
