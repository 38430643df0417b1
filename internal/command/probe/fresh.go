package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// maker makes one object with many fields, from values of the forms that the webhook has taken.
type maker struct {
	*Survey
	// focus are the fields that it must have, and those around them.
	focus   map[*Field]bool
	density float64
	// room is the number of further optional fields, and lent that of the schemaless ones around the current value.
	room, lent, serial int
}

// Fresh has the webhook convert new objects, each of which has some of the fields in focus.
func (s *Survey) Fresh(count int, focus []*Field) []*Trial {
	all := s.Root.All()
	var trials []*Trial
	for range count {
		m := &maker{Survey: s, focus: map[*Field]bool{}, density: s.random.Float64(), room: 40}
		for _, among := range [][]*Field{focus, focus, all} {
			if len(among) > 0 && s.random.IntN(4) > 0 {
				m.aimAt(among[s.random.IntN(len(among))])
			}
		}
		n := s.random.IntN(1000)
		in := s.resource(m.value(s.Root).(object), fmt.Sprint("fresh-", n), fmt.Sprint("space-", n))
		if n%2 == 0 {
			s.From.Default(in)
		}
		trials = append(trials, &Trial{In: in})
	}
	return s.Ask(trials...)
}

func (m *maker) aimAt(f *Field) {
	for ; f != nil; f = f.Parent {
		m.focus[f] = true
	}
}

func (m *maker) oneIn(n int) bool { return m.random.IntN(n) == 0 }

// value is nil for a field that the webhook doesn't take.
func (m *maker) value(f *Field) (value any) {
	switch {
	case f.Like != nil && m.lent < 2 && !m.oneIn(4):
		value = m.like(f)
	case f.IsLeaf():
		value = m.leaf(f)
	case f.Refusal != "" && f.Parent != nil:
	case f.Items != nil:
		value = m.collection(f)
	default:
		value = m.object(f)
	}
	if value == nil {
		return nil
	}
	return f.spell(value)
}

func (m *maker) like(f *Field) any {
	m.lent++
	defer func() { m.lent-- }()
	inner := f.Like.All()
	m.aimAt(inner[m.random.IntN(len(inner))])
	m.room = max(m.room, 10)
	return f.Shaped(m.value(f.Like))
}

// Shaped puts an object in a list, for a schemaless field in which the webhook takes only lists.
func (f *Field) Shaped(value any) any {
	if value != nil && f.takes(schemas.List) && !f.takes(schemas.FreeObject) {
		return []any{value}
	}
	return value
}

// TakesObjects reports whether the webhook has taken an object for a schemaless field, or a list of those.
func (f *Field) TakesObjects() bool { return f.takes(schemas.FreeObject) || f.takes(schemas.List) }

func (f *Field) takes(t schemas.Type) bool {
	return slices.ContainsFunc(f.Trials, func(trial *Trial) bool { return typeOf(trial.Value) == t })
}

func (m *maker) leaf(f *Field) any {
	if len(f.Trials) == 0 {
		return nil
	}
	value := f.Trials[m.random.IntN(len(f.Trials))].Value
	text, _ := value.(string)
	_, isInteger := value.(int64)
	switch c := structural.Constraints(f.Node.Structural); {
	case c.Enum != nil || m.oneIn(3):
	case text == f.Tokens()[0] && c.MinLength == nil && !f.isKey() && m.oneIn(3):
		return ""
	case token.MatchString(text):
		m.serial++
		return token.ReplaceAllLiteralString(text, fmt.Sprintf("Tk%dz", m.serial))
	case isInteger && c.Format == "" && c.Maximum == nil && !f.Is(schemas.IntOrString) && m.oneIn(8):
		return int64(1 << 53)
	case isInteger && f.example(0) != int64(1):
		return int64(m.random.IntN([]int{5, 200, 100_000}[m.random.IntN(3)]))
	}
	return value
}

func (m *maker) object(f *Field) object {
	members := object{}
	for _, i := range m.random.Perm(len(f.Children)) {
		child := f.Children[i]
		// Near a field in focus there is always room, as the fields that it depends on are likely there.
		wanted := m.random.Float64() < m.density && (m.room > 0 || m.focus[f] && child.IsLeaf())
		if !wanted && !m.focus[child] && !f.Node.Requires(child.Name()) && !child.isKey() {
			continue
		}
		m.room--
		if value := m.value(child); value != nil {
			members[child.Name()] = value
		}
	}
	if f.Node.KeepsUnknown() && m.oneIn(3) {
		members[OpaqueKey] = f.Tokens()[0]
	}
	for name, value := range f.needs {
		if _, isObject := members[name].(object); !isObject {
			members[name] = value
		}
	}
	return members
}

func (f *Field) isKey() bool {
	list := f.Parent.Parent
	keys := cmp.Or(list, f).Node.Structural.XListMapKeys
	// By convention, items that must have a name can't share it.
	isName := keys == nil && f.Name() == "name" && f.Parent.Node.Requires("name")
	return list.Is(schemas.List) && (list.Key == f || slices.Contains(keys, f.Name()) || isName)
}

func (m *maker) collection(f *Field) any {
	size := []int{0, 1, 1, 2, 2, 3}[m.random.IntN(6)]
	if m.room <= 0 {
		size = min(size, 1)
	}
	if m.focus[f.Items] {
		size = max(size, 1)
	}
	if most := structural.Constraints(f.Node.Structural).MaxItems; most != nil {
		size = min(size, int(*most))
	}
	items, members := []any{}, object{}
	for range size {
		item := m.value(f.Items)
		if item != nil && !slices.ContainsFunc(items, func(other any) bool { return f.repeats(item, other) }) {
			items, members[fmt.Sprint(m.random.IntN(100))] = append(items, item), item
		}
	}
	if f.Is(schemas.Map) {
		return members
	}
	return items
}

// repeats reports whether two items can't both be in a list.
func (f *Field) repeats(a, b any) bool {
	keys := func(item any) object {
		members, _ := item.(object)
		members = maps.Clone(members)
		maps.DeleteFunc(members, func(name string, _ any) bool {
			return f.Items.Child(name) == nil || !f.Items.Child(name).isKey()
		})
		return members
	}
	return f.Is(schemas.List) &&
		(len(keys(a)) > 0 && jsondiff.Equal(keys(a), keys(b)) || !f.Node.Atomic() && jsondiff.Equal(a, b))
}
