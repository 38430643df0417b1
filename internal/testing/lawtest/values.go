package lawtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
)

// dice makes every random choice.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

// A token is a string that stands in one place only, so that it can be followed through conversions.
var token = regexp.MustCompile(`t\d+`)

// valueMaker draws values that a schema admits.
type valueMaker struct {
	dice
	// density is the chance that an optional field is set.
	density float64
	// partial leaves out required fields too, as an apply may.
	partial bool
	// prefix begins each string that isn't a sample: t for a token.
	prefix string
	serial int
	depth  int
}

func newValueMaker(d dice) *valueMaker { return &valueMaker{dice: d, density: 0.7, prefix: "t"} }

func (m *valueMaker) token() string {
	m.serial++
	return fmt.Sprint(m.prefix, m.serial)
}

// object returns a resource of one version. Labels and annotations that rules name are often set.
func (m *valueMaker) object(p *Problem, version string) object {
	m.density, m.partial = pick(m.dice, 0.3, 0.5, 0.7, 0.9, 1), m.oneIn(4)
	root := p.Versions[version]
	o := m.fields(root)
	if o["spec"] == nil && !m.oneIn(8) {
		o["spec"] = m.value(root.Properties["spec"])
	}
	metadata := object{"name": "a"}
	for _, name := range []string{"labels", "annotations"} {
		if m.oneIn(3) {
			metadata[name] = object{pick(m.dice, ruledKey, ruledKey, "example.com/other"): m.token()}
		}
	}
	o["apiVersion"], o["kind"], o["metadata"] = Group+"/"+version, Kind, metadata
	return o
}

const deepestValue = 9

func (m *valueMaker) value(s *Schema) any {
	m.depth++
	defer func() { m.depth-- }()
	switch {
	case s.Enum != nil:
		return pick(m.dice, s.Enum...)
	case s.Nullable && m.oneIn(5):
		return nil
	case s.sample != nil && m.depth < deepestValue && !m.oneIn(5):
		if value := s.sample(m); s.admits(value, false) {
			return value
		}
	case s.Default != nil && m.oneIn(4):
		return recode[any](s.Default)
	}
	switch {
	case s.Embedded:
		return object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "b"}, "data": m.token()}
	case s.Items != nil:
		return m.items(s)
	case s.Values != nil:
		members := object{}
		for range m.size() {
			members[m.key()] = m.value(s.Values)
		}
		return members
	case s.Type == "object":
		return m.fields(s)
	}
	return m.scalar(s)
}

func (m *valueMaker) scalar(s *Schema) any {
	switch {
	case s.Type == "boolean":
		return m.oneIn(2)
	case s.Type == "number" && m.oneIn(2):
		return float64(m.IntN(100)) + 0.5
	case s.Type == "integer", s.Type == "number", s.IntOrString && m.oneIn(2):
		return m.integer()
	case s.Type == "" && !s.IntOrString:
		return m.schemaless()
	case m.oneIn(8):
		return pick(m.dice, "", "*", "5", "a b", "a/b", "none", "é\"\n<")
	}
	return m.token()
}

func (m *valueMaker) integer() int64 {
	if m.oneIn(12) {
		return pick[int64](m.dice, -1, 1<<53+1, math.MaxInt64)
	}
	return pick(m.dice, 0, 1, 2, 60, m.Int64N(1000))
}

func (m *valueMaker) schemaless() any {
	return pick[any](m.dice, m.token(), m.integer(), false,
		[]any{m.token()}, object{}, object{"a": m.token(), "u": nil})
}

// key comes from a small set, so that objects and managers meet in the same items.
func (m *valueMaker) key() string { return pick(m.dice, "k1", "k2", "k3", "7") }

func (m *valueMaker) size() int { return pick(m.dice, 0, 1, 1, 2, 2, 3) }

func (m *valueMaker) fields(s *Schema) object {
	members := object{}
	for _, name := range s.names() {
		if m.Float64() < m.density || !m.partial && slices.Contains(s.Required, name) {
			members[name] = m.value(s.Properties[name])
		}
	}
	for i := 0; s.KeepsUnknown && i < 2; i++ {
		// Some undeclared names are declared in another version.
		if name := pick(m.dice, "u", pick(m.dice, fieldNames...)); s.Properties[name] == nil && m.oneIn(2) {
			members[name] = m.schemaless()
		}
	}
	return members
}

func (m *valueMaker) items(list *Schema) []any {
	items := []any{}
	for range m.size() {
		item := m.item(list)
		if len(items) > 0 && m.oneIn(10) {
			item = recode[any](items[0])
		}
		if list.admitsItems(append(items, item), false) {
			items = append(items, item)
		}
	}
	return items
}

func (m *valueMaker) item(list *Schema) any {
	item := m.value(list.Items)
	members, _ := item.(object)
	for _, name := range list.ListKeys {
		switch key := list.Items.Properties[name]; {
		case members == nil || key == nil: // the list has yet to be mended
		case key.isText() && key.sample == nil:
			members[name] = m.key()
		case members[name] == nil:
			members[name] = m.value(key)
		}
	}
	return item
}

// spoil puts values of any type in place of some of an object's. It changes the object.
func (m *valueMaker) spoil(value any) any {
	switch v := value.(type) {
	case object:
		for _, name := range sortedKeys(v) {
			if !isResourceField(name) {
				v[name] = m.spoilOrReplace(v[name])
			}
		}
	case []any:
		for i := range v {
			v[i] = m.spoilOrReplace(v[i])
		}
	}
	return value
}

func (m *valueMaker) spoilOrReplace(value any) any {
	if m.oneIn(8) {
		return pick[any](m.dice, nil, m.token(), 0.5, true, []any{}, []any{nil, object{}}, object{}, object{"u": "x"})
	}
	return m.spoil(value)
}
