package lawtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/jsondiff"
)

// unit is what server-side apply owns as one: a leaf, an atomic container, or the presence of an item.
type unit struct {
	class *class
	path  []selector
	// value is the keys of an item, or an empty object, for one that only says that it is there.
	value    any
	presence bool
}

// selector is a step of a unit's path: a name, or else what tells an item from the others.
type selector struct {
	name string
	item any
}

// units are by the text of their paths.
type units map[string]unit

// isOneUnit reports whether some version has a class as one unit, or the versions tell its items apart in different
// ways.
func isOneUnit(t *ties, c *class) bool {
	var keys []*class
	for _, p := range c.members {
		switch {
		case p.atomic() || p.Type == "" && len(c.members) > 1:
			return true
		case p.ListKeys != nil:
			keys = append(keys, t.of(p.Items.Properties[p.ListKeys[0]]))
		case p.each() != nil:
			keys = append(keys, t.of(p.each()))
		}
	}
	isSet := func(p *place) bool { return p.ListType == "set" }
	isKeyed := func(p *place) bool { return p.ListKeys != nil }
	return slices.ContainsFunc(keys, func(key *class) bool { return key != keys[0] }) ||
		slices.ContainsFunc(c.members, isKeyed) &&
			(keys[0].is(coded|reads|invents) || slices.ContainsFunc(c.members, isSet))
}

// units takes apart what an object shows. Parents that hold nothing give none.
func (t *ties) units(o object) units {
	found := units{}
	add := func(u unit) {
		var text strings.Builder
		for _, next := range u.path {
			text.WriteString("/" + next.name)
			if next.item != nil {
				text.WriteString(flow(next.item))
			}
		}
		found[text.String()] = u
	}
	var visit func(s *Schema, value any, u unit)
	visit = func(s *Schema, value any, u unit) {
		if s != nil {
			u.class = t.of(s)
		}
		members, isObject := value.(object)
		items, isList := value.([]any)
		below := func(next selector) unit { return unit{class: u.class, path: append(slices.Clip(u.path), next)} }
		switch {
		case isObject && (s == nil || !s.atomic()):
			for name, member := range members {
				inner := below(selector{name: name})
				if s.hasEntry(member) {
					add(unit{t.of(s.Values), inner.path, object{}, true})
				}
				visit(s.member(name), member, inner)
			}
		case isList && s != nil && s.Items != nil && !s.atomic():
			for _, item := range items {
				key, _ := s.keyOf(item)
				inner := below(selector{item: key})
				add(unit{t.of(s.Items), inner.path, key, s.ListKeys != nil})
				if rest, keyed := item.(object); keyed {
					rest = maps.Clone(rest)
					maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(s.ListKeys, name) })
					visit(s.Items, rest, inner)
				}
			}
		case value != nil || s == nil || s.isScalar():
			u.value = value
			add(u)
		}
	}
	visit(t.problem.Versions[versionOf(o)], content(t.problem.meant(o)), unit{})
	for _, holder := range []string{"annotations", "labels"} {
		for name, value := range metadataMap(Visible(o), holder) {
			visit(t.key(holder, name), value, unit{path: []selector{{name: "metadata"}, {name: holder}, {name: name}}})
		}
	}
	return found
}

// hasEntry reports whether s is a map, and apply owns the presence of a member apart from its fields.
func (s *Schema) hasEntry(member any) bool {
	_, holds := member.(object)
	return s != nil && s.Values != nil && !s.Values.atomic() && (holds || member == nil && s.Values.Type == "object")
}

func (us units) where(matches func(unit) bool) units {
	us = maps.Clone(us)
	maps.DeleteFunc(us, func(_ string, u unit) bool { return !matches(u) })
	return us
}

// object puts units together.
func (us units) object(version string) object {
	var o any = object{"apiVersion": Group + "/" + version, "kind": Kind, "metadata": object{"name": "a"}}
	for _, name := range sortedKeys(us) {
		o = us[name].putIn(o, us[name].path)
	}
	return o.(object)
}

func (u unit) putIn(value any, path []selector) any {
	switch {
	case len(path) == 0 && u.presence && value != nil:
		return value
	case len(path) == 0:
		return recode[any](u.value)
	case path[0].item == nil:
		members, _ := value.(object)
		if members == nil {
			members = object{}
		}
		members[path[0].name] = u.putIn(members[path[0].name], path[1:])
		return members
	}
	items, _ := value.([]any)
	i := slices.IndexFunc(items, func(item any) bool { return within(path[0].item, item) })
	if i < 0 {
		i, items = len(items), append(items, recode[any](path[0].item))
	}
	items[i] = u.putIn(items[i], path[1:])
	return items
}

func (u unit) equal(other unit) bool { return jsondiff.Equal(u.value, other.value) }
