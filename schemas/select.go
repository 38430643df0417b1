package schemas

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Select yields each value that p leads to in a decoded object, with its own path, in a fixed order.
// Absent and null values are passed over.
func (p Path) Select(object any) iter.Seq2[*field.Path, any] {
	return func(yield func(*field.Path, any) bool) { p.visit(nil, object, yield) }
}

func (p Path) visit(at *field.Path, value any, yield func(*field.Path, any) bool) bool {
	if len(p) == 0 {
		return value == nil || yield(at, value)
	}
	members, _ := value.(map[string]any)
	name := p[0].Name
	if !p[0].Each && isPlainName.MatchString(name) {
		return p[1:].visit(at.Child(name), members[name], yield)
	}
	if !p[0].Each {
		return p[1:].visit(at.Key(name), members[name], yield)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !p[1:].visit(at.Key(key), members[key], yield) {
			return false
		}
	}
	items, _ := value.([]any)
	for i, item := range items {
		if !p[1:].visit(at.Index(i), item, yield) {
			return false
		}
	}
	return true
}

// Holding returns the smallest value of n that has another at a path, which must be in the schema.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) Holding(path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	inner := n.child(path[0]).Holding(path[1:], value)
	if n.Type == List {
		return []any{inner}
	}
	return map[string]any{cmp.Or(path[0].Name, "key"): inner}
}
