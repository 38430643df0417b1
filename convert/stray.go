package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// A stray is an item that the other version can't express at all. It returns to its old place
// while its collection exists and its guard, if it has one, holds.

// keepStray keeps the item at the current path. One that repeats a key is guarded by that key.
func (r *run) keepStray(f *field, v *rawjson.Value, keys itemKeys) {
	first, anchor := len(r.kept), len(r.path)-1
	if f.node.Atomic() && f.items.keep && !f.items.mixedKeep {
		r.record(entry{value: v, anchor: anchor})
	} else {
		r.keepUnits(f.items, v, anchor)
	}
	if key, keyed := f.keyBy.keyOf(v); keyed && f.is(schemas.List) && keys.shown[key] {
		for i := first; i < len(r.kept); i++ {
			r.kept[i].guard = r.digest([]byte(key))
		}
	}
}

// maxNeighbours bounds the size of a stray's guard.
const maxNeighbours = 8

// guardStrays ties the strays of an atomic list to the items that show, so that they end when the list is cleared or wholly replaced.
func (r *run) guardStrays(target *field, items []item, entries []entry) {
	if !target.node.Atomic() {
		return
	}
	guard := ""
	for i := range entries {
		if e := &entries[i]; e.anchor == len(r.path) {
			if guard == "" {
				guard = r.neighbours(target.items, items)
			}
			e.guard = guard
		}
	}
}

func (r *run) neighbours(f *field, items []item) string {
	digests := make([]string, min(len(items), maxNeighbours))
	for i := range digests {
		digests[i] = r.itemDigest(f, items[i*len(items)/len(digests)].value)
	}
	return strings.Join(digests, ",")
}

func (r *run) itemDigest(f *field, v *rawjson.Value) string {
	if like := r.likeness(f, v); like != "" {
		return like
	}
	return r.contentDigest(f, v)
}

func (r *run) restoreStrays(f *field, in *rawjson.Value, items []item, p pending) []item {
	if p.empty() {
		return items
	}
	toList := f.peer.is(schemas.List)
	var present map[string]bool
	live := r.take(p, func(e *entry) bool { return e.anchor == p.depth && len(e.path) > p.depth }, func(e *entry) bool {
		if e.guard == "" || f.keyBy != nil {
			return true
		}
		if present == nil {
			present = map[string]bool{}
			for _, m := range in.Members() {
				for _, was := range r.unfilled(f.items.fills, f.items, m.Value) {
					present[r.itemDigest(f.items, cmp.Or(was, m.Value))] = true
				}
			}
		}
		return slices.ContainsFunc(strings.Split(e.guard, ","), func(digest string) bool { return present[digest] })
	})
	var strays []item
	for next, below := range live.members() {
		if v := r.graft(nil, below); v != nil && next.item == toList {
			strays = append(strays, item{key: next.name, value: v, index: next.index, repeats: below.entries[0].guard != ""})
		}
	}
	if strays == nil {
		return items
	}
	if f.keyBy != nil || f.is(schemas.Map) { // an edit has taken the key, even if its item can't be expressed
		written := readKeys(f, in).first
		strays = slices.DeleteFunc(strays, func(it item) bool {
			key, keyed := it.key, true
			if toList {
				key, keyed = f.keyBy.keyOf(it.value)
			}
			_, taken := written[key]
			return keyed && taken && !it.repeats
		})
	}
	if !toList {
		return append(items, strays...)
	}
	positions := make(map[string]int, len(items))
	for i, it := range items {
		positions[it.key] = i
	}
	slices.SortStableFunc(strays, func(a, b item) int { return cmp.Compare(a.index, b.index) })
	merged, used := make([]item, 0, len(items)+len(strays)), 0
	for _, stray := range strays {
		before := min(max(used+stray.index-len(merged), used), len(items))
		if key, keyed := f.keyBy.keyOf(stray.value); keyed {
			// A repeat goes when its key does, and any other stray when its key is taken.
			position, exists := positions[key]
			if exists != stray.repeats {
				continue
			}
			if exists { // ahead of the live item, it would win the next time
				before = max(before, position+1)
			}
		}
		merged, used = append(append(merged, items[used:before]...), stray), before
	}
	return append(merged, items[used:]...)
}
