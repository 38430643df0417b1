package engine

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// itemKeys are the keys of a map, or of a list that is a map in the other version.
type itemKeys struct {
	of    []string        // by position
	first map[string]int  // the position that holds each key
	shown map[string]bool // those that have reached the output
}

func readKeys(f *plan.Field, v *rawjson.Value) itemKeys {
	keys := itemKeys{of: make([]string, v.Len()), first: make(map[string]int, v.Len())}
	for i, m := range v.Members() {
		key, keyed := m.Name, true
		if f.Is(schemas.List) {
			key, keyed = f.Keying.KeyOf(m.Value)
		}
		if _, repeated := keys.first[key]; keyed && !repeated {
			keys.of[i], keys.first[key] = key, i
		}
	}
	return keys
}

// isFirst reports whether the item at a position has a key that no earlier one has.
func (k itemKeys) isFirst(i int) bool {
	first, found := k.first[k.of[i]]
	return found && first == i
}

// convertKeyed converts one item, moving its key in or out.
func (s *scope) convertKeyed(k *plan.Keying, key string) *rawjson.Value {
	if s.root != k.Key.Scope {
		return s.convertToItem(k, key)
	}
	if k.Echo != nil {
		echo, restored := s.replacement(s.pending.at(k.Echo.Path), nil)
		if !restored {
			echo = s.FromText(k.Echo, key)
		}
		s.put(k.Echo, echo)
	}
	if s.in.Get(k.Key.Name()) == nil {
		s.keep(k.Key, nil, nil)
	}
	return s.convert()
}

// convertToItem converts a map's value.
func (s *scope) convertToItem(k *plan.Keying, key string) *rawjson.Value {
	name := s.FromText(k.Key, key)
	if name == nil || !s.givesItem() {
		return nil
	}
	_, wasAbsent := s.replacement(s.pending.at(k.Key.Path), nil)
	if wasAbsent && rawjson.Equal(name, k.Key.OwnDefault()) {
		s.open(s.target)
	} else {
		s.put(k.Key, name)
	}
	if k.Echo != nil && !rawjson.Equal(s.in.At(k.Echo.Path), s.FromText(k.Echo, key)) {
		s.keep(k.Echo, s.in.At(k.Echo.Path), nil)
	}
	return s.convert()
}

// givesItem reports whether a map's value gives its item more than the key, or needs no more.
func (s *scope) givesItem() bool {
	if s.root.Role != plan.Parent {
		return s.byRules(s.root, s.target, s.in) != nil
	}
	// A real null can only stand for an item that is the value's counterpart.
	return s.in.Kind() == rawjson.Object ||
		s.in.Kind() == rawjson.Null && (s.root.Counterpart != nil || !s.root.Nullable())
}

// orderKeyed keeps the order of a list that becomes a map, or gives a list that was a map
// its order: the kept one, and then by key.
func (r *Run) orderKeyed(f *plan.Field, items []item, p pending) {
	byKey := func(a, b item) int { return cmp.Compare(a.key, b.key) }
	if f.Is(schemas.List) {
		if f.Keep && !r.rulesOnly && !slices.IsSortedFunc(items, byKey) {
			keys := r.Arena.Container(rawjson.Array, len(items))
			for _, it := range items {
				keys.Append("", r.Arena.String(it.key))
			}
			r.add(kept.Entry{Value: keys, Order: true, Anchor: len(r.path)}, nil)
		}
		return
	}
	slices.SortFunc(items, byKey)
	for _, e := range r.take(pending{p.here(), p.depth}, func(e *entry) bool { return e.Order }, always).entries {
		rank := make(map[string]int, e.Value.Len()) // negative, so that an unknown key comes last
		for i, m := range e.Value.Members() {
			rank[m.Value.Text()] = i - e.Value.Len()
		}
		slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(rank[a.key], rank[b.key]) })
	}
}
