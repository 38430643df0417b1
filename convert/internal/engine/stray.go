package engine

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// A stray is an item that the other version can't express at all. It returns to its old place
// while its collection exists and its guard, if it has one, holds.

// keepStray keeps the item at the current path. One that repeats a key is guarded by that key.
func (r *Run) keepStray(f *plan.Field, v *rawjson.Value, keys itemKeys) {
	first, anchor := len(r.made), len(r.path)-1
	if f.Node.Atomic() && f.Items.Keep && !f.Items.MixedKeep {
		r.add(kept.Entry{Value: v, Anchor: anchor}, nil)
	} else {
		r.keepUnits(f.Items, v, anchor)
	}
	if key, keyed := f.Keying.KeyOf(v); keyed && f.Is(schemas.List) && keys.shown[key] {
		for i := first; i < len(r.made); i++ {
			r.made[i].Guard = r.digests.Of([]byte(key))
		}
	}
}

// maxNeighbours bounds the size of a stray's guard.
const maxNeighbours = 8

// guardStrays ties the strays of an atomic list to the items that show, so that they end when the list is cleared or
// wholly replaced.
func (r *Run) guardStrays(target *plan.Field, items []item, entries []entry) {
	guard := ""
	for i := range entries {
		if entries[i].Anchor != len(r.path) || !target.Node.Atomic() {
			continue
		}
		if guard == "" {
			digests := make([]string, min(len(items), maxNeighbours))
			for k := range digests {
				digests[k] = r.digests.Item(target.Items, items[k*len(items)/len(digests)].value)
			}
			guard = strings.Join(digests, ",")
		}
		entries[i].Guard = guard
	}
}

func (r *Run) restoreStrays(f *plan.Field, in *rawjson.Value, items []item, p pending) []item {
	if p.empty() {
		return items
	}
	var present map[string]bool
	isStray := func(e *entry) bool { return e.Anchor == p.depth && len(e.Path) > p.depth }
	live := r.take(p, isStray, func(e *entry) bool {
		if e.Guard == "" || f.Keying != nil {
			return true
		}
		if present == nil {
			present = r.digests.Items(f.Items, in)
		}
		return slices.ContainsFunc(strings.Split(e.Guard, ","), func(digest string) bool { return present[digest] })
	})
	toList := f.Counterpart.Is(schemas.List)
	strays := live.items(&r.Arena, toList)
	if strays == nil {
		return items
	}
	if f.Keying != nil || f.Is(schemas.Map) { // an edit has taken the key, even if its item can't be expressed
		written := readKeys(f, in).first
		strays = slices.DeleteFunc(strays, func(it item) bool {
			key, keyed := it.key, true
			if toList {
				key, keyed = f.Keying.KeyOf(it.value)
			}
			_, taken := written[key]
			return keyed && taken && !it.repeats
		})
	}
	if toList {
		return insertStrays(f.Keying, items, strays)
	}
	return append(items, strays...)
}

// insertStrays puts each at its old position in a list. keying may be nil.
func insertStrays(keying *plan.Keying, items, strays []item) []item {
	positions := make(map[string]int, len(items))
	for i, it := range items {
		positions[it.key] = i
	}
	merged, used := make([]item, 0, len(items)+len(strays)), 0
	for _, stray := range strays {
		before := min(max(used+stray.index-len(merged), used), len(items))
		if key, keyed := keying.KeyOf(stray.value); keyed {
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
