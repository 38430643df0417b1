package mutate

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// RefillEmptied replaces, in place, the null that server-side apply leaves where it has removed the
// last member of an object or list that was there in old. Validation would refuse the null. With one
// version that is rare, but with two the members that remain may be ones that this version can't show.
//
// Deprecated: It is for Ferry's own use.
func RefillEmptied(version *schemas.Version, object, old map[string]any) {
	refill(version.Root, object, old)
}

func refill(node *schemas.Node, value, old any) any {
	if node == nil {
		return value
	}
	switch was := old.(type) {
	case map[string]any:
		if value == nil && !node.Structural.Nullable && node.Type != schemas.Any {
			return map[string]any{}
		}
		fields, _ := value.(map[string]any)
		for name, child := range fields {
			fields[name] = refill(node.Find(schemas.Path{{Name: name}}), child, was[name])
		}
	case []any:
		if value == nil && !node.Structural.Nullable && node.Type == schemas.List {
			return []any{}
		}
		items, _ := value.([]any)
		if keys := node.Structural.XListMapKeys; keys != nil { // apply doesn't reach into other lists
			for _, item := range items {
				if i := slices.IndexFunc(was, func(other any) bool { return sameKeys(keys, item, other) }); i >= 0 {
					refill(node.Items, item, was[i])
				}
			}
		}
	}
	return value
}

func sameKeys(keys []string, a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	return !slices.ContainsFunc(keys, func(key string) bool { return !jsondiff.Equal(x[key], y[key]) })
}
