package lawtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// These changes need a codec.

// recode converts one value to another, which may also stand for absence.
func (m *stepMaker) recode(p *place, next *Schema, rule v1alpha1.Rule) bool {
	d := m.replace(p, next, rule)
	if !p.isItem() && !p.isListKey() && m.oneIn(6) {
		m.giveAbsent(d)
	}
	if rule.Values == nil && m.oneIn(10) {
		d.Otherwise = m.otherwise(m.standIn(d.old), m.standIn(d.new))
	}
	return true
}

func pairs(values ...any) (table []v1alpha1.ValuePair) {
	for pair := range slices.Chunk(values, 2) {
		table = append(table, v1alpha1.ValuePair{From: *asJSON(pair[0]), To: *asJSON(pair[1])})
	}
	return table
}

func mapValues(m *stepMaker, p *place) bool {
	switch {
	case !m.isFree(p):
		return false
	case p.Type == "boolean":
		return m.recode(p, enumOf("On", "Off", "Auto"), v1alpha1.Rule{Values: pairs(true, "On", false, "Off")})
	case len(p.Enum) > 1:
		table := pairs(p.Enum[0], "X", p.Enum[1], pick(m.dice, "X", "Y"))
		return m.recode(p, enumOf("X", "Y", "r"), v1alpha1.Rule{Values: table, Otherwise: m.otherwise(p.Enum[1], "Y")})
	case p.isText():
		next := &Schema{Type: "string", sample: oneOf("p", "q", "x")}
		hint(p.origin, next.sample)
		return m.recode(p, next, v1alpha1.Rule{Values: pairs("p", "x", "q", "x"), Otherwise: m.otherwise("q", "y")})
	}
	return false
}

func (m *stepMaker) otherwise(from, to any) *v1alpha1.Otherwise {
	return pick(m.dice, nil, nil, nil, &v1alpha1.Otherwise{From: asJSON(from)}, &v1alpha1.Otherwise{To: asJSON(to)},
		&v1alpha1.Otherwise{From: asJSON(from), To: asJSON(to)})
}

var durations = oneOf("90s", "1m30s", "120s", "2m", "1500ms", "0s", "3h", "60000ms")

func convertDuration(m *stepMaker, p *place) bool {
	rule := v1alpha1.Rule{Duration: pick(m.dice, "nanoseconds", "microseconds", "milliseconds", "minutes", "hours")}
	if m.oneIn(2) {
		rule.Duration = "seconds"
	}
	rule.Round, rule.Spelling = pick(m.dice, "", "", "truncate", "nearest"), pick(m.dice, "", "", "go")
	switch {
	case !m.isFree(p):
		return false
	case p.isText():
		hint(p.origin, durations)
		return m.recode(p, typed(pick(m.dice, "integer", "integer", "number")), rule)
	case p.Type == "integer", p.Type == "number":
		return m.recode(p, &Schema{Type: "string", sample: durations}, rule)
	}
	return false
}

// spelling draws the text of a value, which may have parts that its schema doesn't admit.
func spelling(s *Schema, form string) func(*valueMaker) any {
	return func(m *valueMaker) any {
		value := m.value(s)
		if members, isObject := value.(object); isObject && m.oneIn(3) {
			members[pick(m.dice, "u", "a", "b")] = pick[any](m.dice, nil, m.token())
		}
		switch {
		case strings.HasPrefix(form, "yaml"):
			return string(must(yaml.Marshal(value))) + pick(m.dice, "", "", "# why\n")
		case m.oneIn(3):
			return string(must(json.MarshalIndent(value, "", " ")))
		}
		return string(encode(value))
	}
}

func spellAsText(m *stepMaker, p *place) bool {
	if !m.isFree(p) || p.Enum != nil {
		return false
	}
	value := p.origin
	if p.isText() {
		value = pick(m.dice, typed("integer"), freeObject(),
			drawObject(m.dice, 2), drawObject(m.dice, 3), drawList(m.dice, 1))
		value.mendListType()
	}
	rule := v1alpha1.Rule{Text: pick(m.dice, "json", "json", "yaml", "yaml", "yaml-1.1")}
	if value.Type == "integer" || value.Type == "number" {
		rule.Text = "number"
	}
	if p.isText() {
		hint(p.origin, spelling(value, rule.Text))
		return m.recode(p, value, rule)
	}
	return m.recode(p, &Schema{Type: "string", sample: spelling(value, rule.Text)}, rule)
}

func takeFirst(m *stepMaker, p *place) bool {
	if !m.isFree(p) {
		return false
	}
	if p.Items != nil && p.Items.Items == nil {
		return m.recode(p, p.Items, v1alpha1.Rule{List: "first"})
	}
	list := listOf(p.clone())
	if p.isObject() && m.oneIn(2) {
		name := m.put(list.Items, &Schema{Type: "string", Default: pick[any](m.dice, "0", "0", nil)})
		if m.oneIn(2) {
			list.ListType, list.ListKeys = "map", []string{name}
		}
	}
	return m.recode(p, list, v1alpha1.Rule{List: "first"})
}

func callFunc(m *stepMaker, p *place) bool {
	switch {
	case !m.isFree(p):
		return false
	case p.isText() && (m.reversed || m.oneIn(2)):
		return m.recode(p, typed("string"), v1alpha1.Rule{Func: "upper"})
	case p.isText():
		return m.recode(p, typed("integer"), v1alpha1.Rule{Func: "length"})
	case p.Type == "integer" && m.reversed:
		return m.recode(p, typed("string"), v1alpha1.Rule{Func: "length"})
	}
	return false
}

func cel(up, down string) v1alpha1.Rule { return v1alpha1.Rule{CEL: &v1alpha1.CEL{Up: up, Down: down}} }

func computeValue(m *stepMaker, p *place) bool {
	switch {
	case !m.isFree(p):
		return false
	case p.Type == "integer" && m.oneIn(2):
		return m.recode(p, typed("integer"), cel("self * 2", "self / 2"))
	case p.Type == "integer":
		return m.recode(p, &Schema{Type: "string", sample: oneOf("5", "05")}, cel("string(self)", "int(self)"))
	case p.Type == "boolean":
		return m.recode(p, typed("boolean"), cel("!self", "!self"))
	case p.isText():
		next := objectOf(fields{"a": typed("string"), "b": decorate(m.dice, typed("string"))})
		return m.recode(p, next, cel(`{"a": self}`, "self.a"))
	}
	return false
}

func computeOptional(m *stepMaker, p *place) bool {
	var rule v1alpha1.Rule
	switch {
	case !m.isLoose(p):
		return false
	case p.isText():
		rule = cel(`self.orValue("none")`, pick(m.dice, "self", `self == optional.of("none") ? optional.none() : self`))
	case p.Type == "boolean":
		rule = cel("!self.orValue(false)", pick(m.dice, "!self.orValue(true)", "self.optMap(b, !b)"))
	default:
		return false
	}
	rule.CEL.Optional = true
	m.replace(p, typed(p.Type), rule)
	return true
}

// neighbour returns another field that a field's object has in the old version too.
func (m *stepMaker) neighbour(p *place, matches func(*place) bool) *place {
	if !m.isLoose(p) || p.parent.origin == nil || p.parent.origin.Properties[p.name()] != p.origin {
		return nil
	}
	for _, other := range m.new.places() {
		beside := other.parent.Schema == p.parent.Schema &&
			other.Schema != p.Schema && m.isOpen(other) && m.isLoose(other)
		if beside && p.parent.origin.Properties[other.name()] == other.origin && matches(other) {
			return other
		}
	}
	return nil
}

// readNeighbour makes a value depend on a field beside it, which stays or has no counterpart.
func readNeighbour(m *stepMaker, p *place) bool {
	read := m.neighbour(p, func(other *place) bool { return other.isScalar() })
	if read == nil || !p.isText() && p.Type != "integer" {
		return false
	}
	test := "has(parent." + read.name() + ")"
	if read.Type == "boolean" {
		test = "parent.?" + read.name() + ".orValue(false)"
	}
	up, down := test+` ? self + "!" : self`, "self"
	if p.Type == "integer" {
		up, down = test+" ? self * 2 : self", pick(m.dice, "self", test+" ? self / 2 : self")
	}
	if down == "self" && m.oneIn(2) {
		delete(p.parent.Properties, read.name())
	}
	m.settled = append(m.settled, p.Schema, read.Schema)
	m.add(p.origin, p.Schema, cel(up, down))
	return true
}

// joinFields makes one string of two fields, with CEL.
func joinFields(m *stepMaker, p *place) bool {
	second := m.neighbour(p, func(other *place) bool { return other.isText() })
	if second == nil || !p.isText() {
		return false
	}
	rule := cel(
		fmt.Sprintf(pick(m.dice, `self.%s + "/" + self.%s`, `self.?%s.orValue("") + "/" + self.?%s.orValue("")`),
			p.name(), second.name()),
		fmt.Sprintf(`{%q: self.split("/")[0], %q: self.split("/")[1]}`, p.name(), second.name()))
	rule.Fields = []string{p.name(), second.name()}
	m.join(p, second, "/", rule)
	return true
}

// joinParts makes one string of two fields, with split.
func joinParts(m *stepMaker, p *place) bool {
	isPart := func(other *place) bool { return other.Type == "string" || other.Type == "integer" }
	second := m.neighbour(p, isPart)
	if second == nil || !isPart(p) {
		return false
	}
	m.join(p, second, " ", m.split(p.name(), second.name()))
	return true
}

func (m *stepMaker) join(first, second *place, separator string, rule v1alpha1.Rule) {
	holder, joined := first.parent, &Schema{Type: "string", sample: parts(separator)}
	delete(holder.Properties, first.name())
	delete(holder.Properties, second.name())
	if len(holder.Properties) == 0 && m.isLoose(holder) {
		m.replace(holder, joined, rule)
		return
	}
	m.put(m.home(first), decorate(m.dice, joined))
	m.add(holder.origin, joined, rule)
}

func parts(separator string) func(*valueMaker) any {
	return func(m *valueMaker) any {
		return pick(m.dice, m.token(), m.token(), "*", "p") + separator + pick(m.dice, m.token(), "*", "5", "05")
	}
}

func (m *stepMaker) split(names ...string) v1alpha1.Rule {
	return v1alpha1.Rule{Split: &v1alpha1.Split{Separator: " ", Fields: names, Absent: pick(m.dice, nil, new("*"))}}
}

// splitText gives the parts of a string an object of their own, or puts them beside other fields.
func splitText(m *stepMaker, p *place) bool {
	if !p.isText() || !m.isFree(p) || p.isListKey() {
		return false
	}
	hint(p.origin, parts(" "))
	first, second := decorate(m.dice, typed("string")), decorate(m.dice, typed(pick(m.dice, "string", "integer")))
	if p.isItem() || m.oneIn(2) {
		m.replace(p, objectOf(fields{"a": first, "b": second}), m.split("a", "b"))
		m.settled = m.settled[:len(m.settled)-m.IntN(2)] // other fields may then move in
		return true
	}
	holder := m.home(p)
	delete(p.parent.Properties, p.name())
	m.add(p.origin, holder, m.split(m.put(holder, first), m.put(holder, second)))
	return true
}

// keyItems makes a map of a list, whose items go on to change like any others.
func splitItems(m *stepMaker, p *place) bool {
	if !m.isFree(p) || !p.isText() {
		return false
	}
	hint(p.origin, oneOf("", "1", "1,2", "a,,b", "01,2"))
	items := pick(m.dice, typed("integer"), &Schema{Type: "string", sample: oneOf("", "a", "a,b")})
	return m.recode(p, &Schema{Type: "array", Items: items}, v1alpha1.Rule{Split: &v1alpha1.Split{Separator: ","}})
}

func keyItems(m *stepMaker, p *place) bool {
	if p.Items == nil || p.Items.origin == nil || p.lacksKey("name") {
		return false
	}
	items, key := p.Items, p.Items.Properties["name"]
	p.Items, p.Values, p.Type, p.ListType, p.ListKeys = nil, items, "object", "", nil
	m.draftOf(p.Schema).KeyBy = "name"
	m.settled = append(m.settled, key)
	if m.oneIn(4) {
		return true
	}
	delete(items.Properties, "name")
	if names := items.names(); len(names) == 1 && items.Properties[names[0]].origin != nil && m.oneIn(2) {
		p.Values = items.Properties[names[0]]
		m.draftOf(p.Values)
	}
	return true
}

// listValues makes a list of a map.
func listValues(m *stepMaker, p *place) bool {
	if p.Values == nil || p.Values.origin == nil || !p.Values.isObject() {
		return false
	}
	p.Items, p.Values, p.Type, p.MapType = p.Values, nil, "array", ""
	key := m.put(p.Items, typed(pick(m.dice, "string", "string", "integer")))
	if m.oneIn(2) {
		p.ListType, p.ListKeys = "map", []string{key}
	}
	m.draftOf(p.Schema).KeyBy = key
	return true
}

func wrapValues(m *stepMaker, p *place) bool {
	if !m.isFree(p) || p.isListKey() || p.isObject() {
		return false
	}
	rule := v1alpha1.Rule{Wrap: "name"}
	if p.each() == nil {
		if d := m.replace(p, objectOf(fields{"name": p.clone()}), rule); !p.isItem() && m.oneIn(4) {
			m.giveAbsent(d)
		}
		return true
	}
	wrapper := objectOf(fields{"name": p.each()})
	next := mapOf(wrapper)
	if p.Items != nil {
		next = listOf(wrapper)
	}
	if p.ListType == "set" {
		next.ListType, next.ListKeys = "map", []string{"name"}
	}
	m.replace(p, next, rule)
	if m.oneIn(2) {
		added := decorate(m.dice, drawScalar(m.dice))
		m.put(wrapper, added)
		if d := m.add(nil, added, v1alpha1.Rule{}); m.oneIn(3) {
			d.Absent = &v1alpha1.Absent{To: asJSON(m.standIn(added))}
		}
	}
	return true
}
