package owned

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// place is a value with its schema, which is nil where there is none.
type place struct {
	node    *schemas.Node
	value   any
	present bool
}

func rootOf(o *views.Object) place { return place{o.Version.Root, o.Whole(), true} }

func defaulted(o *views.Object) place {
	return place{o.Version.Root, o.Version.WithDefaults(o.Whole()), true}
}

func (p place) at(path fieldpath.Path) place {
	for _, next := range path {
		p = p.member(next)
	}
	return p
}

func (p place) member(next fieldpath.PathElement) (inner place) {
	if p.node != nil {
		inner.node = p.node.Member(segmentOf(next))
	}
	if next.FieldName != nil {
		members, _ := p.value.(map[string]any)
		inner.value, inner.present = members[*next.FieldName]
	} else if i := p.position(next); i >= 0 {
		inner.value, inner.present = p.value.([]any)[i], true
	}
	return inner
}

// position finds an item of a set or of a keyed list.
func (p place) position(next fieldpath.PathElement) int {
	items, _ := p.value.([]any)
	return slices.IndexFunc(items, func(item any) bool {
		if next.Key == nil {
			return next.Value != nil && value.Equals(value.NewValueInterface(item), *next.Value)
		}
		if p.node != nil && p.node.Items != nil {
			item = p.node.Items.WithDefaults(item)
		}
		members, _ := item.(map[string]any)
		for _, key := range *next.Key {
			if !value.Equals(value.NewValueInterface(members[key.Name]), key.Value) {
				return false
			}
		}
		return true
	})
}

func (p place) equal(other place) bool {
	return p.present == other.present && jsondiff.Equal(p.value, other.value)
}

func (p place) lacksFieldOf(other place) bool {
	own, _ := p.value.(map[string]any)
	theirs, _ := other.value.(map[string]any)
	return slices.ContainsFunc(slices.Collect(maps.Keys(theirs)), func(name string) bool { return own[name] == nil })
}

// isUnit reports whether whoever owns p's path owns its value, and not just its presence.
func (p place) isUnit() bool {
	switch p.value.(type) {
	case map[string]any:
		return p.node != nil && p.node.Atomic()
	case []any:
		return p.node == nil || p.node.Atomic() || p.node.Items == nil
	}
	return true
}

// taking returns a copy of p that has at a path what source has there, or lacks it as source does.
func (p place) taking(path fieldpath.Path, source place) place {
	if len(path) == 0 {
		return p.replacedBy(source)
	}
	next := path[0]
	if !p.at(path).present && !source.at(path).present {
		return p
	}
	inner := p.member(next)
	if !inner.present && next.Key != nil {
		inner = source.member(next).keysOnly(next)
	}
	inner = inner.taking(path[1:], source.member(next))
	return place{p.node, p.with(next, inner, source.position(next)), true}
}

// pruned removes the outermost value along a path that other lacks. As in apply, an emptied parent becomes null.
func (p place) pruned(path fieldpath.Path, other place) place {
	if len(path) == 0 || !p.member(path[0]).present {
		return p
	}
	next, inner := path[0], place{}
	if other.member(next).present {
		inner = p.member(next).pruned(path[1:], other.member(next))
	}
	p.value = p.with(next, inner, 0)
	if reflect.ValueOf(p.value).Len() == 0 {
		p.value = nil
	}
	return p
}

// with returns p's value with another member. A new item goes at a position.
func (p place) with(next fieldpath.PathElement, inner place, position int) any {
	if next.FieldName != nil {
		return p.withField(*next.FieldName, inner)
	}
	return p.withItem(p.position(next), position, inner)
}

// replacedBy takes only the presence of a container whose members have owners of their own.
func (p place) replacedBy(source place) place {
	if !source.present || source.isUnit() {
		return source
	}
	if p.value != nil {
		return p
	}
	if _, isList := source.value.([]any); isList {
		return place{p.node, []any{}, true}
	}
	return place{p.node, map[string]any{}, true}
}

// namesItsValue reports whether a path says all that its owner has applied there.
func namesItsValue(path fieldpath.Path, stored place) bool {
	last := path[len(path)-1]
	if last.FieldName == nil || !stored.isUnit() {
		return true
	}
	if len(path) < 2 || path[len(path)-2].Key == nil {
		return false
	}
	keys := *path[len(path)-2].Key
	return slices.ContainsFunc(keys, func(key value.Field) bool { return key.Name == *last.FieldName })
}

func (p place) keysOnly(next fieldpath.PathElement) place {
	members, _ := p.value.(map[string]any)
	keys := map[string]any{}
	for _, key := range *next.Key {
		if member, present := members[key.Name]; present {
			keys[key.Name] = member
		}
	}
	return place{p.node, keys, p.present}
}

func (p place) withField(name string, inner place) map[string]any {
	members, _ := p.value.(map[string]any)
	members = maps.Collect(maps.All(members))
	members[name] = inner.value
	if !inner.present {
		delete(members, name)
	}
	return members
}

func (p place) withItem(position, formerly int, inner place) []any {
	items, _ := p.value.([]any)
	items = append([]any{}, items...)
	switch {
	case position >= 0 && inner.present:
		items[position] = inner.value
	case position >= 0:
		items = slices.Delete(items, position, position+1)
	case inner.present:
		items = slices.Insert(items, min(formerly, len(items)), inner.value)
	}
	return items
}

// taking returns an object that has at some paths what source has there.
func taking(o *views.Object, paths []fieldpath.Path, source place) *views.Object {
	root := rootOf(o)
	for _, path := range paths {
		root = root.taking(path, source)
	}
	return o.With(root.value.(map[string]any))
}

// skeleton returns the objects and keyed items within a value, and of their other fields only the keys.
func skeleton(node *schemas.Node, v any, keys []string) any {
	if items, isList := v.([]any); isList && node.Structural.XListMapKeys != nil {
		bare := make([]any, len(items))
		for i, item := range items {
			bare[i] = skeleton(node.Items, item, node.Structural.XListMapKeys)
		}
		return bare
	}
	members, isObject := v.(map[string]any)
	if !isObject || node.Type != schemas.Object && node.Type != schemas.Map {
		return nil
	}
	bare := map[string]any{}
	for name, member := range members {
		child := node.Member(schemas.Segment{Name: name})
		if slices.Contains(keys, name) {
			bare[name] = member
		} else if child != nil {
			bare[name] = skeleton(child, member, nil)
		}
	}
	maps.DeleteFunc(bare, func(_ string, member any) bool { return member == nil })
	return bare
}

func pathText(path fieldpath.Path) string { return strings.TrimPrefix(path.String(), ".") }

func segmentOf(next fieldpath.PathElement) schemas.Segment {
	if next.FieldName == nil {
		return schemas.Segment{Each: true}
	}
	return schemas.Segment{Name: *next.FieldName}
}

func pathsOf(set *fieldpath.Set, matches func(fieldpath.Path) bool) (paths []fieldpath.Path) {
	set.Iterate(func(path fieldpath.Path) {
		if matches(path) {
			paths = append(paths, path.Copy())
		}
	})
	return paths
}
