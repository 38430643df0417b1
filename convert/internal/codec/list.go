package codec

import (
	"fmt"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

var list = Codec{
	Name:    "list",
	given:   func(r *v1alpha1.Rule) bool { return r.List != "" },
	check:   checkList,
	link:    linkList,
	open:    openList,
	implies: listImplies,
}

func checkList(r *v1alpha1.Rule) (message, fix string) {
	if r.List != "first" {
		message = fmt.Sprintf("%q is not an item", r.List)
	}
	return message, "use first"
}

func linkList(s site) bool {
	list, one := s.to, s.from
	if !holds(list, one) {
		list, one = one, list
	}
	if !holds(list, one) {
		return s.misfit("list needs a value on one side, and on the other a list of such")
	}
	list.HoldsOne, list.Unpack = true, asList // either side may have fields that the other lacks
	return s.packed(one, list, asList, firstItem)
}

func openList(s site, _ *schemas.Node) {
	list, one := s.to, s.from
	if !list.Is(schemas.List) || one.Is(schemas.List) && !holds(list, one) {
		list, one = one, list
	}
	if list.Is(schemas.List) && !one.InMetadata {
		one.Enclose()
		list.Inner, list.Enter, list.Exit = list.Items, firstItem, asList
	}
}

func listImplies(_ *v1alpha1.Rule, other Schema) Schema {
	if other.Items != nil {
		return *other.Items
	}
	return structural.ListOf(other)
}

func holds(list, one *plan.Field) bool {
	return list.Is(schemas.List) && list.Items.Node.Type.Overlaps(one.Node.Type)
}

func asList(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	list := w.Arena.Container(rawjson.Array, 1)
	list.Append("", v)
	return list
}

func firstItem(_ *plan.Work, v *rawjson.Value) *rawjson.Value {
	if v.Kind() != rawjson.Array || v.Len() == 0 {
		return nil
	}
	return v.Members()[0].Value
}
