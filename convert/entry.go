package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// entry is one kept value. docs/kept-values.md describes its stored form.
type entry struct {
	hop  *hop      // that made it, or that restores it
	path []element // in the version that the value belongs to
	// anchor is how much of path must still have a counterpart. The rest is made on the way back.
	anchor int
	value  *rawjson.Value // nil stands for absence
	order  bool           // value is the order of a list's keys
	guard  string

	guardedBy []*field // until the guard is taken
	done      bool     // restored or given up
}

// element is a step of an entry's path.
type element struct {
	name  string // a field or a key; for an item, what tells it from the others
	item  bool
	index int
	// value is the item itself in an entry being made, and its selector in one that was read.
	value *rawjson.Value
}

func compareElements(a, b element) int {
	switch {
	case a.item == b.item:
		return strings.Compare(a.name, b.name)
	case a.item:
		return 1
	}
	return -1
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.hop.id, b.hop.id), slices.CompareFunc(a.path, b.path, compareElements))
}

// applyID returns what server-side apply knows a list's item by, or "" in an atomic list.
func (r *run) applyID(list *field, item *rawjson.Value) string {
	if list == nil || list.items == nil || list.node.Atomic() {
		return ""
	}
	r.scratch = r.scratch[:0]
	keys := list.node.Structural.XListMapKeys
	for _, key := range keys {
		r.appendIdentity(list.items, item, []string{key})
		r.scratch = append(r.scratch, ';')
	}
	if keys == nil {
		r.scratch = item.AppendCanonical(r.scratch)
	}
	return r.digest(r.scratch)
}

// appendUnit appends a name for the unit of server-side apply that e lies in. It depends on
// no value but the keys of lists, as apply compares the annotations of a whole and a pruned object.
func (r *run) appendUnit(dst []byte, e *entry) []byte {
	f := e.hop.from.root
	for i, next := range e.path {
		if i > 0 && f != nil && f.node.Atomic() {
			break
		}
		if f != nil && f.is(schemas.List) && next.value != nil {
			dst = append(dst, r.applyID(f, next.value)...)
		} else {
			dst = rawjson.AppendQuote(dst, next.name)
		}
		f = f.child(next.name)
	}
	return dst
}

func (r *run) appendEntry(dst []byte, e *entry) []byte {
	dst = append(dst, `{"in":[`...)
	f := e.hop.from.root
	for i, next := range e.path {
		if i == e.anchor {
			dst = append(dst, `],"path":[`...)
		} else if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case !next.item:
			dst = rawjson.AppendQuote(dst, next.name)
		case i < e.anchor:
			dst = append(dst, next.name...)
		default:
			dst = strconv.AppendInt(append(dst, `{"index":`...), int64(next.index), 10)
			if id := r.applyID(f, next.value); id != "" {
				dst = rawjson.AppendQuote(append(dst, `,"id":`...), id)
			}
			dst = append(dst, '}')
		}
		f = f.child(next.name)
	}
	dst = append(dst, ']')
	if e.guard != "" {
		dst = rawjson.AppendQuote(append(dst, `,"guard":`...), e.guard)
	}
	if e.order {
		dst = e.value.AppendSorted(append(dst, `,"order":`...))
	} else if e.value != nil {
		dst = e.value.AppendSorted(append(dst, `,"value":`...))
	}
	return append(dst, '}')
}

// maxObjectDepth is the deepest object that fits in a review that the API server can read.
const maxObjectDepth = 10_000 - 3

// readEntry is the inverse of appendEntry. It refuses what is damaged, and what would make the reply unreadable.
func (r *run) readEntry(stored *rawjson.Value, h *hop) (e entry, ok bool) {
	in, rest := stored.Get("in"), stored.Get("path")
	e = entry{hop: h, anchor: in.Len(), value: stored.Get("value"), guard: stored.Get("guard").Text()}
	if order := stored.Get("order"); order != nil {
		e.value, e.order = order, true
	}
	if in.Kind() != rawjson.Array || rest != nil && rest.Kind() != rawjson.Array {
		return e, false
	}
	start := len(r.elements)
	for _, list := range []*rawjson.Value{in, rest} {
		for _, m := range list.Members() {
			next, ok := readElement(m.Value, list == in)
			if !ok {
				return e, false
			}
			r.elements = append(r.elements, next)
		}
	}
	e.path = r.elements[start:len(r.elements):len(r.elements)]
	return e, len(e.path) > 0 && !e.path[0].item && (!isResourceField(e.path[0].name) || h.namesKey(e)) && decodable(e.value, maxObjectDepth-len(e.path))
}

func readElement(v *rawjson.Value, isSelector bool) (element, bool) {
	if v.Kind() != rawjson.Object {
		return element{name: v.Text()}, v.Kind() == rawjson.String
	}
	index, hasIndex := v.Get("index").Int()
	next := element{name: v.Literal(), item: true, index: int(index), value: v}
	return next, (hasIndex || isSelector) && 0 <= index && index < 1<<31
}

// decodable reports whether the API server can decode v, within room levels of nesting.
func decodable(v *rawjson.Value, room int) bool {
	if v.Kind() == rawjson.Number {
		_, finite := v.Float()
		return finite && room >= 0
	}
	if v.Kind() >= rawjson.Object {
		room--
	}
	return room >= 0 && !slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool { return !decodable(m.Value, room) })
}
