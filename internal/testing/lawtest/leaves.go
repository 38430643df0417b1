package lawtest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// leaf is a scalar, a null or an empty container within an object.
type leaf struct {
	class *class
	// path has * for the position of each item.
	path  string
	value string
	// blank says that it only tells whether a parent is there.
	blank bool
	// items are those of lists and maps that it lies in, outermost first.
	items []item
}

// item is one member of a list or a map.
type item struct {
	schema *Schema
	// at tells it from the others within one object.
	at string
}

func (f leaf) String() string { return f.path + "=" + f.value }

func sortedKeys[T any](members map[string]T) []string { return slices.Sorted(maps.Keys(members)) }

// leaves takes apart what an object shows.
func (t *ties) leaves(o object) (found []leaf) {
	var visit func(s *Schema, value any, f leaf, at string)
	descend := func(s *Schema, name, shown string, value any, f leaf, at string) {
		at += "/" + name
		f.path += "/" + shown
		if s != nil && s.each() != nil {
			f.items = append(slices.Clip(f.items), item{s.each(), at})
		}
		visit(s.member(name), value, f, at)
	}
	visit = func(s *Schema, value any, f leaf, at string) {
		if s != nil {
			f.class = t.of(s)
		}
		members, isObject := value.(object)
		items, isList := value.([]any)
		for _, name := range sortedKeys(members) {
			descend(s, name, name, members[name], f, at)
		}
		for i, item := range items {
			descend(s, strconv.Itoa(i), "*", item, f, at)
		}
		if len(members)+len(items) == 0 {
			f.value = fmt.Sprintf("%#v", value)
			f.blank = isObject || isList || value == nil && s != nil && !s.isScalar()
			found = append(found, f)
		}
	}
	visit(t.problem.Versions[versionOf(o)], content(o), leaf{}, "")
	for _, holder := range []string{"annotations", "labels"} {
		members := metadataMap(Visible(o), holder)
		for _, name := range sortedKeys(members) {
			visit(t.key(holder, name), members[name], leaf{path: "/" + holder + "/" + name}, "")
		}
	}
	return found
}

func where(leaves []leaf, matches func(leaf) bool) (found []leaf) {
	for _, f := range leaves {
		if matches(f) {
			found = append(found, f)
		}
	}
	return found
}

// minus returns those of a that b lacks, or has fewer of.
func minus(a, b []leaf) []leaf {
	counts := map[string]int{}
	for _, f := range b {
		counts[f.String()]++
	}
	return where(a, func(f leaf) bool {
		counts[f.String()]--
		return counts[f.String()] < 0
	})
}

func differing(a, b []leaf) []leaf { return append(minus(a, b), minus(b, a)...) }

func isValue(f leaf) bool { return !f.blank }

// isHiddenField reports whether a leaf is a value that only one version has, outside of any list or map.
func isHiddenField(f leaf) bool { return isValue(f) && f.items == nil && len(f.class.members) == 1 }
