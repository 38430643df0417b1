package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Two versions of a large item often differ in a few rare fields. An item that has none of
// their names is copied unread, as if its schemas were the same.

// mostDiffering is where a search for the names stops being cheaper than a conversion.
const mostDiffering = 16

// findShortcuts marks the items that have such names, once the plan is complete.
func findShortcuts(root *field) {
	root.walk(func(f *field) {
		if f.role != collection || f.verbatim {
			return
		}
		if names, aligned := differingNames(f); aligned && len(names) <= mostDiffering {
			f.items.differing = rawjson.NewNames(names)
		}
	})
}

// differingNames returns the names below f, in either version, that need a conversion. aligned is false if f itself does.
func differingNames(f *field) (names []string, aligned bool) {
	plain := func(f *field) bool {
		return f.codec == nil && f.group == nil && f.groups == nil && f.keyBy == nil && f.split == nil && f.joins == nil && f.alias == nil && f.aliases == nil && !f.recurs && !f.vacates && !f.loose
	}
	switch p := f.peer; {
	case f.verbatim:
		return nil, true
	case p == nil || f.role != p.role || !plain(f) || !plain(p) || !sameShape(f, p):
		return nil, false
	case f.role == collection:
		names, aligned = differingNames(f.items)
		return names, aligned && f.items.peer == p.items && f.items.nullable() == p.items.nullable()
	case f.role != parent || (f.node.KeepsUnknown() || f.unknownTo != nil || p.unknownTo != nil) && (f.unknownTo != p || p.unknownTo != f):
		return nil, false
	}
	for name, other := range f.peer.children {
		if f.children[name] == nil || f.children[name].peer != other {
			names = append(names, name)
		}
	}
	for name, child := range f.children {
		if inner, aligned := differingNames(child); aligned && child.peer == f.peer.children[name] && child.nullable() == child.peer.nullable() {
			names = append(names, inner...)
		} else {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), true
}

// copies reports whether an item is the same in the other version.
func (f *field) copies(v *rawjson.Value, p pending) bool {
	return f.differing != nil && p.empty() && v.Kind() == f.containerKind() && f.differing.AbsentFrom(v)
}
