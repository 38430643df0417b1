package convert

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// item is a member of a list or map that is being built.
type item struct {
	key     string // in a map, or in a list that is one in the other version
	value   *rawjson.Value
	index   int  // where a restored item goes
	repeats bool // a restored item had the key of an earlier one
	// r.kept[keptFrom:keptTo] are the entries that were made inside it.
	keptFrom, keptTo int
}

// convertItems converts a list or a map. An item that the target can't express is
// left out, and kept as a stray.
func (r *run) convertItems(f *field, v *rawjson.Value, p pending) *rawjson.Value {
	base := r.enter(f.path)
	first, firstKept, firstWaiting := len(r.items), len(r.kept), len(r.waiting)
	keys := f.keysOf(v)
	waiting := r.assign(f, v, keys, p)

	for i, m := range v.Members() {
		it := item{key: m.Name, keptFrom: len(r.kept)}
		at, leftOut := memberElement(f, i, m), r.report.LeftOut
		s := scope{root: f.items, target: f.peer.items, in: m.Value}
		if waiting != nil {
			s.pending = waiting[i]
		}
		r.path = append(r.path, at)
		if f.items.copies(m.Value, s.pending) {
			it.value = m.Value
		} else if f.keyBy == nil {
			it.value = r.convertScope(&s)
		} else if it.key = keys.of[i]; keys.has(i) {
			r.path[len(r.path)-1] = element{name: it.key, value: m.Value}
			it.value = r.convertKeyed(&s, f.keyBy, it.key)
			r.path[len(r.path)-1] = at
		}
		if it.keptTo = len(r.kept); it.value != nil {
			r.items = append(r.items, it)
			keys.markShown(it.key)
		} else if !r.plain {
			r.kept, r.report.LeftOut = r.kept[:it.keptFrom], leftOut+1
			r.keepStray(f, m.Value, keys)
		}
		r.path = r.path[:len(r.path)-1]
	}

	items := r.items[first:]
	if f.keyBy != nil {
		r.orderKeyed(f, items, p)
	}
	items = r.restoreStrays(f, v, items, p)
	if f.is(schemas.List) && f.keyBy == nil {
		r.describeItems(f.peer.items, items)
		r.guardStrays(f.peer, items, r.kept[firstKept:])
	}
	p.discard()
	out := r.collect(f.peer.containerKind(), items)
	r.items, r.path, r.waiting = r.items[:first], r.path[:base], r.waiting[:firstWaiting]
	return out
}

func (r *run) collect(kind rawjson.Kind, items []item) *rawjson.Value {
	out := r.arena.Container(kind, len(items))
	for _, it := range items {
		if kind == rawjson.Array {
			it.key = ""
		}
		out.Append(it.key, it.value)
	}
	return out
}

// itemKeys are the keys of a map, or of a list that is a map in the other version.
type itemKeys struct {
	of    []string        // by position
	first map[string]int  // the position that holds each key
	shown map[string]bool // those that have reached the output
}

func (k itemKeys) markShown(key string) {
	if k.shown != nil {
		k.shown[key] = true
	}
}

func (k itemKeys) has(i int) bool {
	first, found := k.first[k.of[i]]
	return found && first == i
}

func (f *field) keysOf(v *rawjson.Value) itemKeys {
	if f.keyBy == nil {
		return itemKeys{}
	}
	keys := readKeys(f, v)
	keys.shown = make(map[string]bool, v.Len())
	return keys
}

func readKeys(f *field, v *rawjson.Value) itemKeys {
	keys := itemKeys{of: make([]string, v.Len()), first: make(map[string]int, v.Len())}
	for i, m := range v.Members() {
		key, ok := m.Name, true
		if f.is(schemas.List) {
			key, ok = f.keyBy.keyOf(m.Value)
		}
		if _, repeated := keys.first[key]; ok && !repeated {
			keys.of[i], keys.first[key] = key, i
		}
	}
	return keys
}

// assign returns, by position, the entries that belong inside each item. It returns nil if there are none.
func (r *run) assign(f *field, v *rawjson.Value, keys itemKeys, p pending) []pending {
	var waiting []pending
	var index *itemIndex
	for next, inside := range p.members() {
		if inside.entries[0].anchor < inside.depth {
			continue // a stray
		}
		position, found := 0, false
		switch byKey := f.keyBy != nil || f.is(schemas.Map); {
		case byKey && !next.item:
			if keys.first == nil {
				keys = readKeys(f, v)
			}
			position, found = keys.first[next.name]
		case !byKey && next.item:
			if index == nil {
				index = r.indexItems(f.items, v.Members())
			}
			if position, found = index.find(next); !found && !index.certainlyGone(next) {
				r.report.Dropped += inside.discard()
			}
		}
		if found {
			if waiting == nil {
				r.waiting = append(r.waiting, make([]pending, v.Len())...)
				waiting = r.waiting[len(r.waiting)-v.Len():]
			}
			waiting[position] = inside
		}
	}
	return waiting
}
