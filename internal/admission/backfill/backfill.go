// Package backfill finds, and takes back, what mutations change in the parts of an object that an update left alone.
package backfill

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// Change is an update, before and after mutations.
type Change struct {
	Root                  *schemas.Node
	Old, Written, Mutated map[string]any
}

// Paths returns, in a fixed order, where Mutated differs from Written and that doesn't from Old. Items are [*].
func (c Change) Paths() (paths []schemas.Path) {
	collect := withholds(func(path schemas.Path) bool {
		if !Has(paths, path) {
			paths = append(paths, path)
		}
		return false
	})
	collect.value(c.Root, nil, c.Old, c.Written, c.Mutated)
	return paths
}

// Without returns Mutated as it was written at some of the Paths.
func (c Change) Without(paths []schemas.Path) map[string]any {
	listed := withholds(func(path schemas.Path) bool { return Has(paths, path) })
	return listed.value(c.Root, nil, c.Old, c.Written, c.Mutated).(map[string]any)
}

// Has reports whether a path is among some.
func Has(paths []schemas.Path, path schemas.Path) bool {
	return slices.ContainsFunc(paths, func(other schemas.Path) bool { return slices.Equal(other, path) })
}

// withholds says whether to take back the change at a path.
type withholds func(schemas.Path) bool

func (w withholds) value(node *schemas.Node, path schemas.Path, old, written, mutated any) any {
	if node == nil || jsondiff.Equal(written, mutated) {
		return mutated
	}
	switch after := mutated.(type) {
	case map[string]any:
		before, isObject := written.(map[string]any)
		former, wasObject := old.(map[string]any)
		// Each label and annotation stands alone, even if it is the first.
		firstKeys := written == nil && old == nil && len(path) == 2 && path[0].Name == "metadata"
		if isObject && wasObject || firstKeys {
			members := w.members(node, path, former, before, after)
			if firstKeys && len(members) == 0 {
				return nil
			}
			return members
		}
	case []any:
		before, isList := written.([]any)
		former, wasList := old.([]any)
		if isList && wasList && node.Items != nil && correspond(node, before, after) {
			return w.items(node, path, former, before, after)
		}
	}
	if jsondiff.Equal(old, written) && w(path) {
		return written
	}
	return mutated
}

func (w withholds) members(node *schemas.Node, path schemas.Path, old, written, mutated map[string]any) map[string]any {
	result := maps.Clone(mutated)
	for _, name := range jsondiff.Names(written, mutated) {
		if jsondiff.Equal(written[name], mutated[name]) {
			continue
		}
		child := node.Member(schemas.Segment{Name: name})
		result[name] = w.value(child, path.Child(name), old[name], written[name], mutated[name])
		given, present := written[name]
		if result[name] == nil && (given != nil || !present) {
			delete(result, name)
		}
	}
	return result
}

// correspond reports whether each item can be followed through the mutations, which keep the order of a list.
func correspond(list *schemas.Node, written, mutated []any) bool {
	if list.Structural.XListMapKeys == nil {
		return len(written) == len(mutated)
	}
	shorter, longer := written, mutated
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	for _, item := range longer {
		if len(shorter) > 0 && list.KeyOf(shorter[0]) == list.KeyOf(item) {
			shorter = shorter[1:]
		}
	}
	return len(shorter) == 0
}

func (w withholds) items(list *schemas.Node, path schemas.Path, old, written, mutated []any) []any {
	byKey, result := list.ByKey(old), []any{}
	for i, item := range written {
		former := byKey[list.KeyOf(item)]
		if slices.ContainsFunc(old, func(other any) bool { return jsondiff.Equal(other, item) }) {
			former = item
		} else if byKey == nil && len(old) == len(written) {
			former = old[i]
		}
		if len(mutated) > 0 && list.KeyOf(mutated[0]) == list.KeyOf(item) {
			result = append(result, w.value(list.Items, path.Each(), former, item, mutated[0]))
			mutated = mutated[1:]
		} else if former != nil && w(path.Each()) {
			result = append(result, item)
		}
	}
	for _, added := range mutated {
		// One that the stored object has was left out by the writer.
		if byKey[list.KeyOf(added)] != nil || !w(path.Each()) {
			result = append(result, added)
		}
	}
	return result
}
