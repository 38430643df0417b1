package lawtest

import (
	"bytes"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// These changes take something from outside their field: rules, a value, or a row of a table.

// reuseAs writes the as of a rule, once the field that it names has its paths.
func (m *stepMaker) reuseAs(p *place, source *Schema) {
	origin := source.origin
	m.settled = append(m.settled, p.Schema)
	m.add(p.origin, p.Schema, v1alpha1.Rule{}).finish = func(rule *v1alpha1.Rule) {
		from, to := m.old.pathOf(origin).String(), m.new.pathOf(source).String()
		if m.reversed {
			from, to = to, from
		}
		rule.As = &v1alpha1.As{CRD: pick(m.dice, "", plural+"."+Group), Path: from, To: pick(m.dice, "", to)}
	}
}

// elsewhere returns another field that both versions have so far, outside p.
func (m *stepMaker) elsewhere(p *place, matches func(*place) bool) *place {
	places := m.new.places()
	for _, i := range m.Perm(len(places)) {
		other := places[i]
		apart := !other.holds(p.Schema) && !p.holds(other.Schema)
		if apart && other.origin != nil && len(other.path) > 1 && matches(other) {
			return other
		}
	}
	return nil
}

// reuseRules lets a field change as its twin does.
func reuseRules(m *stepMaker, p *place) bool {
	twin := m.elsewhere(p, func(other *place) bool {
		return (!m.isFree(other) || !p.isScalar()) && bytes.Equal(encode(other.origin), encode(p.origin))
	})
	if !m.isLoose(p) || twin == nil {
		return false
	}
	m.reuseAs(p, twin.Schema)
	m.onceChanged = append(m.onceChanged, func() { *p.Schema = *twin.clone() })
	return true
}

// lendSchema says that a schemaless field holds what some object does.
func lendSchema(m *stepMaker, p *place) bool {
	like := m.elsewhere(p, func(other *place) bool { return hasFields(other.origin) && hasFields(other.Schema) })
	if !m.isFree(p) || !p.KeepsUnknown || p.isObject() || p.Embedded || like == nil {
		return false
	}
	before, after := like.origin, like.Schema
	hint(p.origin, func(m *valueMaker) any { return m.value(before) })
	p.sample = func(m *valueMaker) any { return m.value(after) }
	m.reuseAs(p, after)
	return true
}

// copyField gives a field a second target.
func copyField(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || !p.isScalar() && !m.oneIn(4) {
		return false
	}
	second, rule := recode[*Schema](p.Schema), v1alpha1.Rule{Copy: "up"}
	if p.Type == "integer" && m.oneIn(2) {
		second, rule.Duration = &Schema{Type: "string", sample: durations}, "seconds"
	}
	m.put(m.home(p), decorate(m.dice, second))
	m.settled = append(m.settled, p.Schema, second)
	m.add(p.origin, second, rule)
	return true
}

// addConstant adds a field with a value for absence, to an object that may have no counterpart.
func addConstant(m *stepMaker, p *place) bool {
	if !m.isLoose(p) {
		return false
	}
	holder, added := objectOf(fields{}), decorate(m.dice, drawScalar(m.dice))
	m.put(m.home(p), holder)
	if m.oneIn(2) {
		delete(p.parent.Properties, p.name())
		m.put(holder, p.Schema)
		m.draftOf(p.Schema)
	}
	m.put(holder, added)
	m.add(nil, added, v1alpha1.Rule{Absent: &v1alpha1.Absent{To: asJSON(m.standIn(added))}})
	return true
}

// computeField computes a field with no counterpart, from one beside it or from the object's name.
func computeField(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || !p.isText() {
		return false
	}
	if m.oneIn(2) {
		delete(p.parent.Properties, p.name())
		hint(p.origin, oneOf("a", "b"))
		m.add(p.origin, nil, cel("", "object.metadata.name"))
		return true
	}
	if p.parent.origin == nil || p.parent.origin.Properties[p.name()] != p.origin {
		return false
	}
	added := decorate(m.dice, typed("string"))
	m.put(p.parent.Schema, added)
	m.settled = append(m.settled, p.Schema, added)
	m.add(nil, added, cel("parent.?"+p.name(), ""))
	return true
}

// readObject makes a value depend on a field of spec, wherever the value is.
func readObject(m *stepMaker, p *place) bool {
	read := m.elsewhere(p, func(other *place) bool {
		inSpec := len(other.path) == 2 && m.old.Properties["spec"].Properties[other.name()] == other.origin
		return inSpec && other.path[0].Name == "spec" && other.isScalar() && m.isOpen(other) && m.isFree(other)
	})
	if !m.isFree(p) || p.Type != "integer" || p.isListKey() || read == nil {
		return false
	}
	test := "object.?spec.?" + read.name() + ".hasValue()"
	m.settled = append(m.settled, read.Schema)
	m.replace(p, typed("integer"), cel(test+" ? self * 2 : self", pick(m.dice, "self", test+" ? self / 2 : self")))
	return true
}

func lookUp(m *stepMaker, p *place) bool {
	if !m.isFree(p) || !p.isText() {
		return false
	}
	m.tables = []v1alpha1.Table{{
		Name: "t", Values: map[string]apiextensionsv1.JSON{"p": *asJSON("x"), "q": *asJSON("x"), "x": *asJSON("p")},
		CRDLabels: []string{ruledKey}, VersionSeparator: "_",
	}}
	hint(p.origin, oneOf("p", "q", "x"))
	next := &Schema{Type: "string", sample: oneOf("p", "x")}
	return m.recode(p, next, cel("tables.t[?self].orValue(self)", pick(m.dice, "self", "tables.t[self]")))
}
