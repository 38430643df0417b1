package lawtest

import (
	"slices"
	"strconv"
)

// Edit is one change that a user makes to an object.
type Edit struct {
	// Op is set, remove, insert (before an item) or reverse (a list).
	Op string `json:"op"`
	// Path has names, and positions in lists as text.
	Path  []string `json:"path"`
	Value any      `json:"value,omitempty"`
}

// drawEdit returns an edit of an object as another version shows it, or nil if it doesn't convert.
func (l *Loaded) drawEdit(m *valueMaker, o object, version string) *Edit {
	defer func() { _ = recover() }() // the other trials of the object report why
	var value any = content(l.defaulted(l.in(o, version)))
	s, path := l.Versions[version], []string(nil)
	for {
		members, isObject := value.(object)
		items, _ := value.([]any)
		var name string
		switch {
		case s.Embedded || len(path) > 1 && m.oneIn(5):
			return &Edit{Op: "remove", Path: path}
		case len(items) > 0 && s.Items != nil && m.oneIn(4):
			return pick(m.dice,
				&Edit{Op: "reverse", Path: path},
				&Edit{Op: "insert", Path: append(path, strconv.Itoa(m.IntN(len(items)))), Value: m.item(s)},
				&Edit{Op: "set", Path: append(path, strconv.Itoa(m.IntN(len(items)))), Value: m.item(s)})
		case len(items) > 0 && s.Items != nil:
			i := m.IntN(len(items))
			name, value = strconv.Itoa(i), items[i]
		case isObject && s.Values != nil:
			name = pick(m.dice, append(sortedKeys(members), m.key())...)
			value = members[name]
		case isObject && len(s.Properties) > 0:
			name = pick(m.dice, append(s.names(), sortedKeys(members)...)...)
			value = members[name]
		default:
			return &Edit{Op: "set", Path: path, Value: m.value(s)}
		}
		s, path = s.member(name), append(slices.Clip(path), name)
		if s == nil {
			return &Edit{Op: "remove", Path: path}
		}
	}
}

// apply returns an edited copy of an object, and the value that was at the edit's path.
// The copy is nil if there is no such path.
func (e *Edit) apply(o object) (edited object, old any) {
	edited = clone(o)
	var change func(value any, path []string) (any, bool)
	change = func(value any, path []string) (changed any, done bool) {
		switch v := value.(type) {
		case object:
			if len(path) > 1 {
				v[path[0]], done = change(v[path[0]], path[1:])
				return v, done
			}
			old = recode[any](v[path[0]])
			return v, e.changeField(v, path[0])
		case []any:
			i, err := strconv.Atoi(path[0])
			if err != nil || i >= len(v) {
				return v, false
			}
			if len(path) > 1 {
				v[i], done = change(v[i], path[1:])
				return v, done
			}
			old = recode[any](v[i])
			return e.changeItem(v, i), true
		}
		return value, false
	}
	if _, done := change(edited, e.Path); !done {
		return nil, nil
	}
	return edited, old
}

func (e *Edit) changeField(members object, name string) bool {
	switch e.Op {
	case "set":
		members[name] = recode[any](e.Value)
	case "remove":
		delete(members, name)
	case "reverse":
		reverseItems(members[name])
	}
	return e.Op != "insert"
}

func (e *Edit) changeItem(items []any, i int) []any {
	switch e.Op {
	case "set":
		items[i] = recode[any](e.Value)
	case "remove":
		return slices.Delete(items, i, i+1)
	case "insert":
		return slices.Insert(items, i, recode[any](e.Value))
	case "reverse":
		reverseItems(items[i])
	}
	return items
}

func reverseItems(list any) {
	items, _ := list.([]any)
	slices.Reverse(items)
}
