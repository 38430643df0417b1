package migrate

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// fieldSet is the fieldsV1 of a manager.
// A key is f:FIELD, k:KEYS of an item, v:VALUE of a set, or "." for the parent itself.
type fieldSet map[string]fieldSet

func (s fieldSet) add(other fieldSet) {
	for key, below := range other {
		switch own, has := s[key]; {
		case !has:
			s[key] = below
		case len(own)+len(below) > 0:
			if len(own) == 0 || len(below) == 0 { // a leaf is the parent itself
				own["."] = fieldSet{}
			}
			own.add(below)
		}
	}
}

// owned returns the part of a value that a set names.
func (s fieldSet) owned(node *schemas.Node, value any) any {
	if node.Atomic() {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		part := map[string]any{}
		for name, member := range v {
			if below, has := s["f:"+name]; has && node.Member(schemas.Segment{Name: name}) != nil {
				part[name] = below.owned(node.Member(schemas.Segment{Name: name}), member)
			}
		}
		return part
	case []any:
		if node.Items == nil {
			return value
		}
		part, byKey := []any{}, s.canonical()
		for _, item := range v {
			if below, has := byKey[keyOf(node, item)]; has {
				own := below.owned(node.Items, item)
				if fields, isObject := own.(map[string]any); isObject && !node.Items.Atomic() {
					maps.Copy(fields, keyFields(node, item))
				}
				part = append(part, own)
			}
		}
		return part
	}
	return value
}

// canonical spells the keys of items as keyOf does.
func (s fieldSet) canonical() fieldSet {
	spelt := fieldSet{}
	for key, below := range s {
		if kind, text, isItem := strings.Cut(key, ":"); isItem {
			value, _ := rawjson.Decode(text) // a damaged key matches no item
			spelt[kind+":"+encode(value)] = below
		}
	}
	return spelt
}

func encode(value any) string {
	text, _ := json.Marshal(value) // decoded JSON always encodes
	return string(text)
}

func keyFields(list *schemas.Node, item any) map[string]any {
	fields, _ := item.(map[string]any)
	keys := map[string]any{}
	for _, name := range list.Structural.XListMapKeys {
		if value, has := fields[name]; has {
			keys[name] = value
		}
	}
	return keys
}

func keyOf(list *schemas.Node, item any) string {
	if list.Structural.XListMapKeys == nil {
		return "v:" + encode(item)
	}
	return "k:" + encode(keyFields(list, item))
}

// setOf returns the fields of a part that the whole has too, as an apply of that part would own them.
func setOf(node *schemas.Node, part, whole any) fieldSet {
	set := fieldSet{}
	if node.Atomic() {
		return set
	}
	add := func(key string, below fieldSet, itself bool) {
		set[key] = below
		if itself && len(below) > 0 {
			below["."] = fieldSet{}
		}
	}
	members, _ := part.(map[string]any)
	all, _ := whole.(map[string]any)
	for name, member := range members {
		child, other := node.Member(schemas.Segment{Name: name}), all[name]
		if child == nil || other == nil && member != nil {
			continue
		}
		below, undeclared := setOf(child, member, other), node.Fields[name] == nil
		if len(below) > 0 || child.Atomic() || child.Type == schemas.Any || undeclared ||
			jsondiff.Equal(member, other) {
			add("f:"+name, below, undeclared)
		}
	}
	items, _ := part.([]any)
	others, _ := whole.([]any)
	byKey := map[string]any{}
	for _, other := range others {
		if node.Items != nil {
			byKey[keyOf(node, other)] = other
		}
	}
	for _, item := range items {
		if other, has := byKey[keyOf(node, item)]; has {
			add(keyOf(node, item), setOf(node.Items, item, other), true)
		}
	}
	return set
}
