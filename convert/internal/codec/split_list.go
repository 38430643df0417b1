package codec

import (
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// splitList is split with no fields: the parts are the items of a list.
var splitList = Codec{
	Name:    "split",
	given:   func(r *v1alpha1.Rule) bool { return r.Split != nil && len(r.Split.Fields) == 0 },
	link:    linkSplitList,
	implies: splitListImplies,
}

func splitListImplies(_ *v1alpha1.Rule, other Schema) Schema {
	if other.Type == "string" {
		return structural.ListOf(structural.OfType("string"))
	}
	return structural.OfType("string")
}

func linkSplitList(s site) bool {
	whole, list := s.ordered(schemas.String)
	written, at := s.rule.Split, s.rule.At.Child("split")
	switch {
	case list.Is(schemas.Object):
		s.Problems.Add(at.Child("fields"), "fields is missing", "name the object's field for each part")
	case !whole.Is(schemas.String) || !list.Is(schemas.List) || !list.Items.HoldsText():
		s.misfit("split needs a string on one side, and on the other an object or a list of strings or integers")
	case written.Separator == "":
		s.Problems.Add(at.Child("separator"), "the separator is missing", "give the text between the parts")
	case written.Absent != nil:
		s.Problems.Add(at.Child("absent"), "absent goes only with fields", "remove it")
	default:
		sp := listSplitter{written.Separator, list.Items}
		return s.recoded(whole, list, sp.cut, sp.join)
	}
	return false
}

type listSplitter struct {
	separator string
	item      *plan.Field
}

func (sp listSplitter) cut(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	if v.Kind() != rawjson.String {
		return nil
	}
	list := w.Arena.Container(rawjson.Array, 0)
	if v.Text() == "" {
		return list
	}
	for part := range strings.SplitSeq(v.Text(), sp.separator) {
		item := w.FromText(sp.item, part)
		if item == nil {
			return nil
		}
		list.Append("", item)
	}
	return list
}

func (sp listSplitter) join(w *plan.Work, list *rawjson.Value) *rawjson.Value {
	if list.Kind() != rawjson.Array {
		return nil
	}
	parts := make([]string, list.Len())
	for i, m := range list.Members() {
		text, isText := sp.item.AsText(m.Value)
		if !isText || strings.Contains(text, sp.separator) {
			return nil
		}
		parts[i] = text
	}
	return w.Arena.String(strings.Join(parts, sp.separator))
}
