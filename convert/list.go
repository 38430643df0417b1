package convert

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

func (l *linker) linkList(r *rule, from, to *field) bool {
	holds := func(list, one *field) bool {
		return list.is(schemas.List) && list.items.node.Type.Overlaps(one.node.Type)
	}
	list, one := to, from
	if !holds(list, one) {
		list, one = from, to
	}
	if !holds(list, one) {
		return l.misfit(r, "list", from, to, "list needs a value on one side, and on the other a list of such")
	}
	list.holdsOne = true
	return l.linkPacked(r, list, one, showing(one, list, asList), firstItem)
}

func asList(r *run, v *rawjson.Value) *rawjson.Value {
	list := r.arena.Container(rawjson.Array, 1)
	list.Append("", v)
	return list
}

func firstItem(_ *run, v *rawjson.Value) *rawjson.Value {
	if v.Kind() != rawjson.Array || v.Len() == 0 {
		return nil
	}
	return v.Members()[0].Value
}
