package probe

import (
	"slices"
	"strconv"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
)

// part is a value in an object that is being shrunk.
type part struct {
	name    string
	value   any
	parts   []*part
	removed bool
}

func newPart(name string, value any) *part {
	p := &part{name: name, value: value}
	members, _ := value.(object)
	for _, name := range jsondiff.Names(members, nil) {
		p.parts = append(p.parts, newPart(name, members[name]))
	}
	items, _ := value.([]any)
	for i, item := range items {
		p.parts = append(p.parts, newPart(strconv.Itoa(i), item))
	}
	return p
}

func (p *part) without(gone []*part) any {
	members, items := object{}, []any{}
	for _, inner := range p.parts {
		if !inner.removed && !slices.Contains(gone, inner) {
			value := inner.without(gone)
			members[inner.name], items = value, append(items, value)
		}
	}
	switch p.value.(type) {
	case object:
		return members
	case []any:
		return items
	}
	return p.value
}

type shrinker struct {
	*Survey
	rules    *convert.Converter
	root     *part
	smallest Mismatch
}

// Shrink returns a mismatch in the same field, of an input from which no part can be taken. It goes a level at a time,
// so that one call tries many parts.
func (s *Survey) Shrink(rules *convert.Converter, m Mismatch) Mismatch {
	if m.Field != nil && !m.Filled && !m.Field.IsOpaque() {
		return m
	}
	k := &shrinker{s, rules, newPart("", m.In), m}
	level := slices.DeleteFunc(slices.Clone(k.root.parts), func(p *part) bool {
		return p.name == "apiVersion" || p.name == "kind" || p.name == "metadata"
	})
	for len(level) > 0 {
		var each [][]*part
		for _, p := range level {
			each = append(each, []*part{p})
		}
		var needless, next []*part
		for i, found := range k.try(each) {
			if found != nil {
				needless = append(needless, level[i])
			}
		}
		k.remove(needless)
		for _, p := range level {
			if !p.removed {
				next = append(next, p.parts...)
			}
		}
		level = next
	}
	return k.smallest
}

// try returns, for the object without each set of parts, its mismatch or nil.
func (k *shrinker) try(sets [][]*part) []*Mismatch {
	trials, found := make([]*Trial, len(sets)), make([]*Mismatch, len(sets))
	for i, gone := range sets {
		trials[i] = &Trial{In: k.root.without(gone).(object)}
	}
	for _, m := range k.Mismatches(k.rules, k.Ask(trials...)) {
		if m.Target == k.smallest.Target && m.isDrop() == k.smallest.isDrop() && m.Partial == k.smallest.Partial {
			found[slices.Index(trials, m.Trial)] = &m
		}
	}
	return found
}

// remove takes away as many as it can of some parts, of which any one can go.
func (k *shrinker) remove(parts []*part) {
	if len(parts) == 0 {
		return
	}
	if found := k.try([][]*part{parts})[0]; found != nil {
		k.smallest = *found
		for _, p := range parts {
			p.removed = true
		}
	} else if len(parts) > 1 {
		k.remove(parts[:len(parts)/2])
		k.remove(parts[len(parts)/2:])
	}
}

// Group is the mismatches in one field.
type Group struct {
	// Mismatch is that of the smallest input.
	Mismatch
	Objects int
}

// Grouped returns one for each field, in the order of their schema.
func Grouped(mismatches []Mismatch) (groups []Group) {
	type key struct {
		*Field
		partial bool
	}
	index, last := map[key]int{}, map[key]*Trial{}
	for _, m := range mismatches {
		k := key{m.Target, m.Partial}
		if last[k] == nil {
			index[k], groups = len(groups), append(groups, Group{Mismatch: m})
		}
		g := &groups[index[k]]
		if last[k] != m.Trial {
			last[k], g.Objects = m.Trial, g.Objects+1
		}
		if len(m.text) < len(g.text) {
			g.Mismatch = m
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return a.Target.id - b.Target.id })
	return groups
}
