package convert_test

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// The oracle has no annotations. It remembers the whole original, and merges three ways:
// whatever the way back shows as unchanged is as in the original, and the rest as the rules give it.

// restore converts defaulted and edited back, where original became image, was defaulted, and was then edited.
func (o *oracle) restore(original, image, defaulted, edited object) (object, object) {
	filled := o.mergeRoot(original, original, image, defaulted, true)
	return filled, o.mergeRoot(original, filled, defaulted, edited, false)
}

// mergeRoot merges the change from before to after into original. Defaults never replace a value.
func (o *oracle) mergeRoot(first, original, before, after object, defaults bool) object {
	m := merger{oracle: o, first: first, defaults: defaults}
	r, won := o.back.winningAlias(original)
	if won && (defaults || reflect.DeepEqual(get(before, r.target), get(after, r.target))) {
		m.taken = r.target
	} else if won { // an edit of the target ends the alias
		var ended any = clone(original)
		delete(get(ended, r.source[:len(r.source)-1]).(object), r.source[len(r.source)-1].Name)
		set(&ended, r.target, get(o.convert(before), r.target))
		original = ended.(object)
	}
	return m.merge(nil, slot{original, true}, slot{o.trace(before), true}, slot{o.trace(after), true}).value.(object)
}

type slot struct {
	value   any
	present bool
}

func (s slot) field(name string) slot {
	fields, _ := s.value.(object)
	value, present := fields[name]
	return slot{value, present}
}

type merger struct {
	*oracle
	first    object // the original before any defaults
	defaults bool
	taken    schemas.Path // the first source of a target that an alias still holds
}

func (m merger) settled(path schemas.Path, s slot) slot {
	if s.present {
		s.value, s.present = m.settle(path, s.value)
	}
	return s
}

func (m merger) merge(path schemas.Path, ours, before, after slot) slot {
	if reflect.DeepEqual(before, after) {
		return ours
	}
	oursList, _ := ours.value.([]any)
	_, isObject := after.value.(object)
	_, wasObject := ours.value.(object)
	mark, _ := after.value.(traced)
	afterList, isList := after.value.([]any)
	beforeList, wasList := before.value.([]any)
	switch {
	case ours.present && ours.value == nil && after.present && !isObject:
	case isList && wasList:
		return slot{m.mergeList(path, oursList, beforeList, afterList), true}
	case isObject || m.isMere(path):
		return m.mergeObject(path, ours, before, after)
	case wasObject && mark.leftOut && mark.in != nil: // a string that doesn't split takes only its parts away
		_, rule := m.back.lookup(path)
		rest := maps.Clone(ours.value.(object))
		maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(rule.Split.Fields, name) })
		return slot{rest, len(rest) > 0}
	case m.defaults && ours.present:
		return ours
	}
	return m.settled(path, after)
}

func (m merger) mergeObject(path schemas.Path, ours, before, after slot) slot {
	out := object{}
	for _, side := range []slot{ours, before, after} {
		fields, _ := side.value.(object)
		for name := range fields {
			merged := m.merge(m.memberPath(path, name), ours.field(name), before.field(name), after.field(name))
			if merged.present {
				out[name] = merged.value
			}
		}
	}
	oursFields, isObject := ours.value.(object)
	wasEmpty := isObject && len(oursFields) == 0 &&
		(m.isMere(path) || before.field(emptied).present || !after.field(emptied).present)
	wasEmpty = wasEmpty || m.isMere(path) && reflect.DeepEqual(get(m.first, path), object{})
	afterFields, _ := after.value.(object)
	emptiedByAlias := len(afterFields) == 1 && len(m.taken) == len(path)+1 && hasPrefix(m.taken, path)
	return slot{out, len(out) > 0 || wasEmpty || !m.isMere(path) && !emptiedByAlias && afterFields[emptied] == nil}
}

// identity is what the generator keeps unique within a list.
func (m merger) identity(path schemas.Path, item any) any {
	item, _ = m.settle(path, item)
	if fields, isObject := item.(object); isObject {
		return cmp.Or(fields["name"], fields["dir"], fields["path"])
	}
	if text, isText := item.(string); isText && path.String() == "spec.waits[*]" {
		return cmp.Or(secondsCodec(text), item)
	}
	return item
}

func (m merger) mergeList(path schemas.Path, ours, before, after []any) []any {
	each := path.Each()
	find := func(list []any, item any) int {
		return slices.IndexFunc(list, func(other any) bool { return m.identity(each, other) == m.identity(each, item) })
	}
	out := []any{}
	for _, item := range after {
		if i, j := find(ours, item), find(before, item); i >= 0 && j >= 0 {
			out = append(out, m.merge(each, slot{ours[i], true}, slot{before[j], true}, slot{item, true}).value)
		} else {
			out = append(out, m.settled(each, slot{item, true}).value)
		}
	}
	_, rule := m.back.lookup(path)
	stays := func(item any) bool { return find(after, item) >= 0 }
	if rule.KeyBy == "" && len(before) > 0 && !slices.ContainsFunc(before, stays) {
		return out // wholly replaced
	}
	if rule.KeyBy != "" {
		var order []any
		for _, item := range ours {
			if find(before, item) >= 0 {
				order = append(order, m.identity(each, item))
			}
		}
		byKey := func(a, b any) int { return cmp.Compare(a.(string), b.(string)) }
		// a new item comes last
		rank := func(item any) uint { return uint(slices.Index(order, m.identity(each, item))) }
		if !slices.IsSortedFunc(order, byKey) {
			slices.SortStableFunc(out, func(a, b any) int { return cmp.Compare(rank(a), rank(b)) })
		}
	}
	for i, item := range ours {
		if find(before, item) < 0 { // the other version never showed it
			out = slices.Insert(out, min(i, len(out)), item)
		}
	}
	return out
}
