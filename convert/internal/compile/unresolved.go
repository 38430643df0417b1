package compile

import (
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// keepUnresolved keeps whole the fields of each rule whose source is missing, as matching them by name may be wrong.
// Items can't go without their list or map, so that is kept in their place, and the other rules for it are left aside.
func keepUnresolved(written []reuse.Rule) (rules []reuse.Rule) {
	var collections [2][]schemas.Path
	for _, r := range written {
		if r.Unresolved {
			for side, path := range keptPaths(r) {
				if path != nil && len(path) < len(r.Paths()[side]) {
					collections[side] = append(collections[side], path)
				}
			}
		}
	}
	isKept := func(side int, path schemas.Path) bool {
		return slices.ContainsFunc(collections[side], func(collection schemas.Path) bool {
			_, within := reuse.Below(path, collection)
			return within
		})
	}
	for _, r := range written {
		paths := r.Paths()
		if !r.Unresolved && !isKept(0, paths[0]) && !isKept(1, paths[1]) {
			rules = append(rules, r)
		}
		if !r.Unresolved {
			continue
		}
		kept := keptPaths(r)
		rules = append(rules, reuse.Rule{Rule: v1alpha1.Rule{From: kept[0].String()}, Index: r.Index})
		if kept[1] != nil {
			rules = append(rules, reuse.Rule{Rule: v1alpha1.Rule{To: kept[1].String()}, Index: r.Index})
		}
	}
	return rules
}

// keptPaths returns the fields that are kept for a rule whose source is missing. An alias leaves its target alone.
func keptPaths(r reuse.Rule) (paths [2]schemas.Path) {
	for side, path := range r.Paths() {
		for len(path) > 1 && path[len(path)-1].Each {
			path = path[:len(path)-1]
		}
		if side == 0 || !r.Alias {
			paths[side] = path
		}
	}
	return paths
}
