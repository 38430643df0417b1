package lawtest

import "github.com/crdferry/ferry/api/v1alpha1"

// These changes convert an object as a whole, and go on below it.

// enclose makes a few changes inside an object, which then has a rule.
func (m *stepMaker) enclose(object *Schema) {
	object.encloses = true
	for range 1 + m.IntN(3) {
		apply, places := pick(m.dice, innerChanges()...), m.new.places()
		for _, i := range m.Perm(len(places)) {
			if p := places[i]; p.Schema != object && object.holds(p.Schema) && m.isOpen(p) && apply(m, p) {
				break
			}
		}
	}
}

func innerChanges() []change {
	return []change{
		dropField, dropField, addField, moveField, moveField, moveField, addAbsent, addAlias, addConstant, mapValues,
		convertDuration, computeValue, computeOptional, readNeighbour, splitText, keyItems, wrapValues, takeFirst,
		openFirst, openFirst, openText, openAbsent, copyField,
	}
}

func hasFields(s *Schema) bool { return s != nil && s.isObject() && len(s.Properties) > 0 }

// openFirst makes an object of a list, or a list of an object.
func openFirst(m *stepMaker, p *place) bool {
	if !m.isFree(p) || !hasFields(p.Schema) && !hasFields(p.Items) {
		return false
	}
	old, object := p.origin, p.Schema
	if p.Items != nil {
		*p.Schema = *p.Items
	} else {
		object = new(*p.Schema)
		*p.Schema = Schema{Type: "array", Items: object, encloses: true}
		if m.oneIn(3) {
			p.ListType, p.ListKeys = "map", []string{m.put(object, &Schema{Type: "string", Default: "0"})}
		}
	}
	d := m.add(old, p.Schema, v1alpha1.Rule{List: "first"})
	if p.path[0].Name == "spec" && m.oneIn(3) {
		d.finish = func(rule *v1alpha1.Rule) {
			*rule = v1alpha1.Rule{From: "spec.**", To: "spec.**", List: "first"}
		}
	} else if !p.isItem() && m.oneIn(8) {
		m.onceChanged = append(m.onceChanged, func() { m.giveAbsent(d) })
	}
	m.enclose(object)
	return true
}

// openText makes text of an object, once the rules have named the fields in it.
func openText(m *stepMaker, p *place) bool {
	if !m.isFree(p) || !hasFields(p.Schema) {
		return false
	}
	form := pick(m.dice, "json", "yaml")
	m.add(p.origin, p.Schema, v1alpha1.Rule{Text: form})
	m.onceWritten = append(m.onceWritten, func() {
		*p.Schema = Schema{Type: "string", sample: spelling(new(*p.Schema), form)}
	})
	m.enclose(p.Schema)
	return true
}

func openAbsent(m *stepMaker, p *place) bool {
	if !m.isLoose(p) || !hasFields(p.Schema) && !hasFields(p.each()) {
		return false
	}
	d := m.add(p.origin, p.Schema, v1alpha1.Rule{})
	m.onceChanged = append(m.onceChanged, func() { m.giveAbsent(d) })
	m.enclose(p.Schema)
	return true
}
