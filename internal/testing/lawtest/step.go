package lawtest

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// stepMaker changes a copy of one version, and notes the rule that each change needs.
type stepMaker struct {
	dice
	old, new *Schema
	// reversed says that the step is written from the new version to the old one.
	reversed bool
	drafts   []*draft
	// settled are the fields of the new version in and below which nothing more may change.
	settled []*Schema
	// onceChanged run when the new version has had all its changes, and onceWritten when the rules have their paths.
	onceChanged, onceWritten []func()
	tables                   []v1alpha1.Table
}

// draft is a rule as if the step went from the old version to the new one.
// Its paths are written last, as they may move.
type draft struct {
	v1alpha1.Rule
	old, new *Schema
	// finish completes the rule once it has its paths and its direction.
	finish func(*v1alpha1.Rule)
}

// A change is tried on a random field of the new version, and reports whether it applied there.
type change func(*stepMaker, *place) bool

// changes lists some more than once, to make them common. A new key of the language needs one here.
var changes = []change{
	dropField, dropField, addField, addField, moveField, moveField, moveField, moveField, nestFields, liftFields,
	toggleAttribute, toggleAttribute, widenType, declareFields, addAbsent, addAbsent, addAlias, declareIdentity,
	recurItems, recurItems, applyWherever, moveToMetadata, mapValues, convertDuration, spellAsText, takeFirst, callFunc,
	computeValue, computeOptional, readNeighbour, joinFields, splitText, joinParts, keyItems, listValues, wrapValues,
	openFirst, openFirst, openText, openAbsent, reuseRules, lendSchema, copyField, addConstant, computeField,
	readObject, lookUp, splitItems,
}

func derive(d dice, old *Schema, oldName, newName string) (*Schema, v1alpha1.Step) {
	m := &stepMaker{dice: d, old: old, new: old.clone(), reversed: d.oneIn(3)}
	for range 2 + d.IntN(5) {
		m.try(pick(d, changes...))
	}
	m.new.mend()
	for _, finish := range m.onceChanged {
		finish()
	}
	step := v1alpha1.Step{From: oldName, To: newName, Tables: m.tables}
	if d.oneIn(10) {
		step.OmitEmpty = m.refuseEmpty()
	}
	if m.reversed {
		step.From, step.To = newName, oldName
	}
	for _, draft := range m.drafts {
		step.Rules = append(step.Rules, m.write(draft))
	}
	for _, finish := range m.onceWritten {
		finish()
	}
	m.new.mend()
	if d.oneIn(8) {
		drawLegacies(d, &step, legacyPrefix+newName)
	}
	return m.new, step
}

func drawLegacies(d dice, step *v1alpha1.Step, name string) {
	draw := func(name string) v1alpha1.Legacy {
		legacy := v1alpha1.Legacy{Annotation: name, Version: pick(d, step.From, step.To), Path: pick(d, "", "spec")}
		if d.oneIn(4) {
			legacy.Path, legacy.CEL = "", &v1alpha1.LegacyCEL{
				Paths: []string{"spec"}, Write: `{"of": object.spec}`, Read: `{"spec": self.of}`,
			}
		}
		return legacy
	}
	if d.oneIn(4) {
		family := draw(name + "c*")
		family.Path, family.CEL = "", &v1alpha1.LegacyCEL{
			Paths: []string{"spec"}, Write: `{"of": "spec", "-": "no name"}`, Read: `{}`,
		}
		step.Legacies = []v1alpha1.Legacy{draw(name), pick(d, draw(name+"b"), family)}
	} else {
		step.Legacy = new(draw(name))
	}
}

// refuseEmpty makes some fields of the new version refuse their empty values, and returns the step's omitEmpty.
func (m *stepMaker) refuseEmpty() string {
	for _, p := range m.new.places() {
		switch {
		case m.oneIn(3):
		case p.isText():
			p.MinLength = 1
		case p.Type == "integer":
			p.Minimum = 1
		case p.Items != nil:
			p.MinItems = 1
		case p.Type == "object":
			p.MinProperties = 1
		}
	}
	if m.reversed {
		return pick(m.dice, "to", "to", "both")
	}
	return pick(m.dice, "from", "from", "both")
}

func (m *stepMaker) try(apply change) {
	places := m.new.places()
	for _, i := range m.Perm(len(places)) {
		if m.isOpen(places[i]) && apply(m, places[i]) {
			return
		}
	}
}

// isOpen reports whether a field comes from the old version, and may still change.
func (m *stepMaker) isOpen(p *place) bool {
	for above := p; above != nil; above = above.parent {
		if slices.Contains(m.settled, above.Schema) {
			return false
		}
	}
	return p.origin != nil && m.old.holds(p.origin) && !p.encloses
}

// isFree reports whether no rule names a field or anything below it, so that it can be converted as a whole.
func (m *stepMaker) isFree(p *place) bool {
	return len(p.path) > 1 && !slices.ContainsFunc(m.drafts, func(d *draft) bool {
		return d.old != nil && p.origin.holds(d.old) || d.new != nil && p.holds(d.new)
	})
}

// isLoose is isFree for a field that can also leave its object.
func (m *stepMaker) isLoose(p *place) bool { return m.isFree(p) && !p.isItem() && !p.isListKey() }

func (m *stepMaker) draftOf(s *Schema) *draft {
	for _, d := range m.drafts {
		if d.new == s && d.old == s.origin {
			return d
		}
	}
	return m.add(s.origin, s, v1alpha1.Rule{})
}

func (m *stepMaker) add(old, next *Schema, rule v1alpha1.Rule) *draft {
	if m.oneIn(50) {
		rule.Keep = new(false)
	}
	if m.oneIn(40) {
		rule.OmitEmpty = pick(m.dice, "from", "to", "both")
	}
	ofObject := old != nil && next != nil && (old.isObject() || next.isObject())
	hasParts := rule.Split != nil && rule.Split.Fields != nil
	rule.MarkParts = (hasParts || rule.List+rule.Text != "" && ofObject) && m.oneIn(4)
	d := &draft{Rule: rule, old: old, new: next}
	m.drafts = append(m.drafts, d)
	return d
}

// replace gives a field another schema, which one rule converts as a whole, and may move it too.
func (m *stepMaker) replace(p *place, next *Schema, rule v1alpha1.Rule) *draft {
	origin := p.origin
	*p.Schema = *decorate(m.dice, next)
	p.origin = origin
	m.settled = append(m.settled, p.Schema)
	if !p.isItem() && !p.isListKey() && m.oneIn(3) {
		m.relocate(p)
	}
	return m.add(origin, p.Schema, rule)
}

// put adds a field under a name that an object doesn't have.
func (m *stepMaker) put(holder, field *Schema) string {
	if holder.Properties == nil {
		holder.Properties = fields{}
	}
	name := pick(m.dice, fieldNames...)
	for holder.Properties[name] != nil {
		name += pick(m.dice, "a", "b")
	}
	holder.Properties[name] = field
	return name
}

// home returns an object for a field to move to: one in its scope, or a new one there.
func (m *stepMaker) home(p *place) *Schema {
	homes := []*Schema{p.parent.Schema}
	for _, other := range m.new.places() {
		if other.isObject() && other.scope() == p.parent.scope() && !p.holds(other.Schema) && m.isHome(other) {
			homes = append(homes, other.Schema)
		}
	}
	home := pick(m.dice, homes...)
	if m.oneIn(3) {
		inner := decorate(m.dice, objectOf(fields{}))
		m.put(home, inner)
		return inner
	}
	return home
}

func (m *stepMaker) isHome(p *place) bool {
	for ; p != nil; p = p.parent {
		if slices.Contains(m.settled, p.Schema) {
			return false
		}
	}
	return true
}

func (m *stepMaker) relocate(p *place) {
	home := m.home(p)
	delete(p.parent.Properties, p.name())
	m.put(home, p.Schema)
}

// hint makes a field of the old version, and those that it was copied from, often hold what a rule can read.
func hint(s *Schema, sample func(*valueMaker) any) {
	for kind := s.Type; s != nil && s.Type == kind && s.sample == nil; s = s.origin {
		s.sample = sample
	}
}

func oneOf(values ...any) func(*valueMaker) any {
	return func(m *valueMaker) any { return pick(m.dice, values...) }
}

func asJSON(value any) *apiextensionsv1.JSON { return &apiextensionsv1.JSON{Raw: encode(value)} }

func (m *stepMaker) write(d *draft) v1alpha1.Rule {
	rule := d.Rule
	if d.old != nil {
		rule.From = m.old.pathOf(d.old).String()
	}
	if d.new != nil {
		rule.To = m.new.pathOf(d.new).String()
	}
	if m.reversed {
		rule = reverse(rule)
	}
	if d.finish != nil {
		d.finish(&rule)
	}
	return rule
}

func reverse(rule v1alpha1.Rule) v1alpha1.Rule {
	rule.From, rule.To = rule.To, rule.From
	for i, pair := range rule.Values {
		rule.Values[i] = v1alpha1.ValuePair{From: pair.To, To: pair.From}
	}
	if rule.CEL != nil {
		rule.CEL.Up, rule.CEL.Down = rule.CEL.Down, rule.CEL.Up
	}
	if rule.Absent != nil {
		rule.Absent.From, rule.Absent.To = rule.Absent.To, rule.Absent.From
	}
	if rule.Otherwise != nil {
		rule.Otherwise.From, rule.Otherwise.To = rule.Otherwise.To, rule.Otherwise.From
	}
	rule.Copy = map[string]string{"up": "down", "down": "up"}[rule.Copy]
	return rule
}

// fromSide returns a field of the new version as the step's From version has it.
func (m *stepMaker) fromSide(s *Schema) (root, field *Schema) {
	if m.reversed {
		return m.new, s
	}
	return m.old, s.origin
}
