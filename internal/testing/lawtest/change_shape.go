package lawtest

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// These changes add, remove and move fields.

func dropField(m *stepMaker, p *place) bool {
	if !m.isLoose(p) {
		return false
	}
	delete(p.parent.Properties, p.name())
	d := m.add(p.origin, nil, v1alpha1.Rule{})
	if m.oneIn(4) {
		d.Absent = &v1alpha1.Absent{From: asJSON(m.standIn(p.origin))}
	}
	return true
}

func addField(m *stepMaker, p *place) bool {
	if !p.isObject() {
		return false
	}
	added := drawSchema(m.dice, 2)
	added.mendListType()
	m.put(p.Schema, added)
	d := m.add(nil, added, v1alpha1.Rule{})
	if m.oneIn(4) {
		m.settled = append(m.settled, added)
		d.Absent = &v1alpha1.Absent{To: asJSON(m.standIn(added))}
	}
	return true
}

// standIn returns a value to stand for absence, which objects then often hold.
func (m *stepMaker) standIn(s *Schema) any {
	maker := &valueMaker{dice: m.dice, density: 0.3, prefix: "z", depth: deepestValue}
	value := maker.value(s)
	if s.Default != nil && m.oneIn(2) {
		value = s.Default
	}
	hint(s, func(m *valueMaker) any {
		if m.oneIn(2) {
			return recode[any](value)
		}
		return m.scalar(s)
	})
	return value
}

func moveField(m *stepMaker, p *place) bool {
	if len(p.path) < 2 || p.isItem() {
		return false
	}
	m.draftOf(p.Schema)
	if p.isListKey() {
		delete(p.parent.Properties, p.name())
		p.parent.parent.ListKeys = []string{m.put(p.parent.Schema, p.Schema)}
		return true
	}
	m.relocate(p)
	emptied := p.parent
	isNamed := func(d *draft) bool { return d.new == emptied.Schema }
	isEmptyField := len(emptied.Properties) == 0 && len(emptied.path) > 1 && !emptied.isItem()
	if isEmptyField && !slices.ContainsFunc(m.drafts, isNamed) {
		if m.oneIn(2) || emptied.KeepsUnknown {
			delete(emptied.parent.Properties, emptied.name())
		}
	}
	return true
}

// nestFields moves all of an object's fields into a new object inside it.
func nestFields(m *stepMaker, p *place) bool {
	if !p.isObject() || len(p.Properties) == 0 || p.isItem() && p.parent.ListKeys != nil {
		return false
	}
	inner := &Schema{Type: "object", Properties: p.Properties, Required: p.Required, KeepsUnknown: p.KeepsUnknown}
	p.Properties, p.Required = fields{}, nil
	m.put(p.Schema, decorate(m.dice, inner))
	m.add(p.origin, inner, v1alpha1.Rule{})
	return true
}

// liftFields moves an object's fields into its parent.
func liftFields(m *stepMaker, p *place) bool {
	collides := func(name string) bool { return p.parent.Properties[name] != nil }
	if !p.isObject() || !m.isLoose(p) || slices.ContainsFunc(p.names(), collides) {
		return false
	}
	delete(p.parent.Properties, p.name())
	for name, child := range p.Properties {
		p.parent.Properties[name] = child
	}
	m.add(p.origin, p.parent.Schema, v1alpha1.Rule{})
	return true
}

func toggleAttribute(m *stepMaker, p *place) bool {
	toggle(m.dice, p.Schema)
	return true
}

func widenType(m *stepMaker, p *place) bool {
	var next *Schema
	switch {
	case !m.isFree(p):
		return false
	case p.Enum != nil:
		next = pick(m.dice, typed("string"), enumOf(p.Enum[0], "s"))
	case p.Type == "integer":
		next = pick(m.dice, typed("number"), &Schema{IntOrString: true})
	case p.IntOrString:
		next = typed(pick(m.dice, "string", "integer"))
	case m.oneIn(4):
		next = &Schema{KeepsUnknown: true}
	default:
		return false
	}
	m.replace(p, next, v1alpha1.Rule{IgnoreEnum: p.Enum != nil && m.oneIn(3)})
	return true
}

// declareFields gives a free-form object, or a map, a schema.
func declareFields(m *stepMaker, p *place) bool {
	if p.Type != "object" || p.isObject() || p.Embedded || !m.isFree(p) {
		return false
	}
	next := objectOf(drawFields(m.dice, 2, 2))
	if p.Values != nil {
		next = objectOf(fields{"k1": p.Values, "k2": p.Values.clone()})
	} else {
		hint(p.origin, func(m *valueMaker) any { return m.fields(next) })
	}
	m.replace(p, next, v1alpha1.Rule{})
	return true
}

func addAbsent(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || !p.isScalar() && !m.oneIn(4) {
		return false
	}
	m.giveAbsent(m.replace(p, p.Schema, v1alpha1.Rule{}))
	return true
}

func (m *stepMaker) giveAbsent(d *draft) {
	d.Absent = &v1alpha1.Absent{}
	sides := m.IntN(5)
	if sides < 3 {
		d.Absent.From = asJSON(m.standIn(d.old))
	}
	if sides > 1 {
		d.Absent.To = asJSON(m.standIn(d.new))
	}
}

// addAlias makes a field of the step's From version a second source.
func addAlias(m *stepMaker, p *place) bool {
	if !m.isLoose(p) {
		return false
	}
	if m.reversed {
		source, rule := m.aliasFor(p.Schema)
		m.put(m.home(p), source)
		m.add(p.origin, source, rule)
		m.settled = append(m.settled, source, p.Schema)
		return true
	}
	for _, source := range m.new.places() {
		alike := source.Type == p.Type && source.isScalar() && source.Enum == nil && source.Default == nil
		if alike && source.Schema != p.Schema && source.scope() == p.scope() && m.isOpen(source) && m.isLoose(source) {
			delete(source.parent.Properties, source.name())
			m.add(source.origin, p.Schema, v1alpha1.Rule{Alias: true, Fallback: m.oneIn(3)})
			return true
		}
	}
	return false
}

func (m *stepMaker) aliasFor(target *Schema) (*Schema, v1alpha1.Rule) {
	source, rule := target.clone(), v1alpha1.Rule{Alias: true, Fallback: m.oneIn(3)}
	if target.Type == "integer" && m.oneIn(2) {
		source, rule.Duration = typed("string"), "seconds"
		source.sample = durations
	} else if target.Items != nil && target.Items.isObject() && target.Items.Properties["name"] != nil && m.oneIn(2) {
		source, rule.Wrap = listOf(target.Items.Properties["name"].clone()), "name"
	}
	source.Default = nil
	return source, rule
}

func declareIdentity(m *stepMaker, p *place) bool {
	if p.Items == nil || p.ListKeys != nil || len(p.Items.Properties) == 0 {
		return false
	}
	key := p.Items.Properties[pick(m.dice, p.Items.names()...)]
	if !key.isScalar() || key.origin == nil {
		return false
	}
	m.settled = append(m.settled, key)
	m.draftOf(key)
	m.draftOf(p.Schema).finish = func(rule *v1alpha1.Rule) {
		_, list := m.fromSide(p.Schema)
		_, field := m.fromSide(key)
		if list.Items != nil {
			rule.Identity = []string{list.Items.pathOf(field).String()}
		}
	}
	return true
}

func recurItems(m *stepMaker, p *place) bool {
	items := p.each()
	freeForm := items != nil && !items.isObject() && items.KeepsUnknown && !items.Embedded
	if !freeForm || !m.isLoose(p) || p.parent.origin == nil {
		return false
	}
	for _, tree := range []*Schema{p.parent.Schema, p.parent.origin} {
		if list := tree.Properties[p.name()]; list != nil && list.each() != nil {
			list.each().sample = func(m *valueMaker) any { return m.fields(tree) }
		}
	}
	m.settled = append(m.settled, p.Schema)
	m.draftOf(p.Schema).finish = func(rule *v1alpha1.Rule) {
		root, tree := m.fromSide(p.parent.Schema)
		rule.Recur = root.pathOf(tree).String()
	}
	return true
}

// applyWherever renames or drops every field of some name.
func applyWherever(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || p.path[0].Name != "spec" {
		return false
	}
	rule, renamed := v1alpha1.Rule{From: "spec.**." + p.name()}, p.name()+"2"
	if m.oneIn(2) {
		rule.To = "spec.**." + renamed
	}
	for _, other := range m.new.places() {
		if other.name() != p.name() || other.path[0].Name != "spec" || !m.isOpen(other) || !m.isLoose(other) {
			continue
		}
		delete(other.parent.Properties, p.name())
		m.settled = append(m.settled, other.Schema)
		if rule.To != "" {
			other.parent.Properties[renamed] = other.Schema
		}
	}
	m.add(nil, nil, rule)
	return true
}

func moveToMetadata(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || p.path.HasEach() {
		return false
	}
	rule := v1alpha1.Rule{To: fmt.Sprintf("metadata.%s[%q]", pick(m.dice, "labels", "annotations"), ruledKey)}
	if p.Type != "string" {
		rule.Text = "json"
	}
	delete(p.parent.Properties, p.name())
	m.add(p.origin, nil, rule)
	return true
}
