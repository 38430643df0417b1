package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// keyBy is a list of objects in one version, and a map of them by one field in the other.
type keyBy struct {
	key *field // in the list's items
	// echo is the same field in the map's values, if they have it too.
	echo *field
}

func (l *linker) linkKeyBy(r *rule, from, to *field) bool {
	list, byKey := from, to
	if from.is(schemas.Map) {
		list, byKey = to, from
	}
	if !list.is(schemas.List) || !list.items.is(schemas.Object) || !byKey.is(schemas.Map) {
		return l.misfit(r, "keyBy", from, to, "keyBy needs a list of objects on one side and a map on the other")
	}
	k := &keyBy{key: list.items.children[r.KeyBy], echo: byKey.items.children[r.KeyBy]}
	if k.key == nil {
		l.problems.AddDrift(r.at.Child("keyBy"), fmt.Sprintf("%s has no field %s", list.items, r.KeyBy), nearestField(r.KeyBy, list.items))
		return false
	}
	keys := []*field{k.key}
	if k.echo != nil {
		keys = append(keys, k.echo)
	}
	if i := slices.IndexFunc(keys, func(f *field) bool { return !holdsText(f) }); i >= 0 {
		l.problems.AddDrift(r.at.Child("keyBy"), fmt.Sprintf("keyBy doesn't fit %s, of type %s", keys[i], keys[i].node.Type), "a key is a string or an integer")
		return false
	}
	if !l.claim(r, append([]*field{from, to}, keys...)...) {
		return false
	}
	for _, f := range keys {
		f.role = part
	}
	connect(from, to, collection)
	from.keyBy, to.keyBy = k, k
	l.open = append(l.open, pair{from, to, r})
	return true
}

// keyOf returns the key of a list's item. k may be nil.
func (k *keyBy) keyOf(item *rawjson.Value) (string, bool) {
	if k == nil {
		return "", false
	}
	v := item.Get(k.key.name())
	if v == nil && item.Kind() == rawjson.Object {
		v = k.key.ownDefault()
	}
	key, ok := asText(k.key, v)
	_, returnsAsInt := readInt(k.key, key)
	return key, ok && returnsAsInt == (v.Kind() == rawjson.Number) && (k.key.enum == nil || k.key.enum[string(v.AppendCanonical(nil))])
}

// convertKeyed converts one item, moving its key in or out.
func (r *run) convertKeyed(s *scope, k *keyBy, key string) *rawjson.Value {
	if s.root == k.key.scope {
		if k.echo != nil {
			echo, restored := r.replacement(s, s.pending.at(k.echo.path), nil)
			if !restored {
				echo = r.fromText(k.echo, key)
			}
			r.put(s, k.echo, echo)
		}
		if s.in.Get(k.key.name()) == nil {
			r.keep(s, k.key, nil, nil)
		}
		return r.convertScope(s)
	}
	name := r.fromText(k.key, key)
	if name == nil || !r.expressible(s) {
		return nil
	}
	_, wasAbsent := r.replacement(s, s.pending.at(k.key.path), nil)
	if wasAbsent && rawjson.Equal(name, k.key.ownDefault()) {
		r.openObject(s, s.target)
	} else {
		r.put(s, k.key, name)
	}
	if k.echo != nil && !rawjson.Equal(s.in.At(k.echo.path), r.fromText(k.echo, key)) {
		r.keep(s, k.echo, s.in.At(k.echo.path), nil)
	}
	return r.convertScope(s)
}

// expressible reports whether a map's value gives its item more than the key, or needs no more.
func (r *run) expressible(s *scope) bool {
	if s.root.role != parent {
		return r.convertPlain(s.root, s.target, s.in) != nil
	}
	return s.in.Kind() == rawjson.Object || s.in.Kind() == rawjson.Null
}

// orderKeyed keeps the order of a list that becomes a map, or gives a list that was a map
// its order: the kept one, and then by key.
func (r *run) orderKeyed(f *field, items []item, p pending) {
	byKey := func(a, b item) int { return cmp.Compare(a.key, b.key) }
	if f.is(schemas.List) {
		if f.keep && !r.plain && !slices.IsSortedFunc(items, byKey) {
			keys := r.arena.Container(rawjson.Array, len(items))
			for _, it := range items {
				keys.Append("", r.arena.String(it.key))
			}
			r.record(entry{value: keys, order: true, anchor: len(r.path)})
		}
		return
	}
	slices.SortFunc(items, byKey)
	for _, e := range r.take(pending{p.here(), p.depth}, func(e *entry) bool { return e.order }, always).entries {
		rank := make(map[string]int, e.value.Len()) // negative, so that an unknown key comes last
		for i, m := range e.value.Members() {
			rank[m.Value.Text()] = i - e.value.Len()
		}
		slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(rank[a.key], rank[b.key]) })
	}
}
