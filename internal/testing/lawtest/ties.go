package lawtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// A class is the fields, of all versions, that rules tie together: a change to one may change the others, and no more.
type class struct {
	id      int
	members []*place
	traits  trait
	merged  *class
}

type trait uint

const (
	// solid says that all that is below a member is in the class too.
	solid trait = 1 << iota
	// defaulted says that a default of some version can give it a value.
	defaulted
	// letGo is for keep: false.
	letGo
	// identifies says that it tells the items of a list apart.
	identifies
	// invents says that a rule gives it a value where the other version has none.
	invents
	// reads says that a rule reads a member that it doesn't write.
	reads
	// coded says that a codec changes its value.
	coded
	// partial says that one version may show a part of its value.
	partial
)

func (c *class) is(t trait) bool { return c.traits&t != 0 }

// ties are the classes that some steps make.
type ties struct {
	problem *Problem
	classes map[*Schema]*class
	// keys stand for labels and annotations, which are the same in every version.
	keys map[string]*Schema
}

// between returns the ties of the steps from one version to another.
func (l *Loaded) between(from, to string) *ties {
	name := min(from, to) + " " + max(from, to)
	if l.ties[name] == nil {
		l.ties[name] = l.tie(l.route(from, to), nil)
	}
	return l.ties[name]
}

// throughout returns the ties of all steps.
func (l *Loaded) throughout() *ties {
	if l.ties[""] == nil {
		l.ties[""] = l.tie(l.Steps, nil)
	}
	return l.ties[""]
}

// tie finds the classes. Those for which isSolid holds, unless it is nil, are made solid.
func (l *Loaded) tie(steps []v1alpha1.Step, isSolid func(*ties, *class) bool) *ties {
	t := &ties{problem: l.Problem, classes: map[*Schema]*class{}, keys: map[string]*Schema{}}
	var all []*place
	for _, version := range l.VersionNames() {
		t.add(&place{Schema: l.Versions[version]})
		all = append(all, l.Versions[version].places()...)
	}
	for _, p := range all {
		t.add(p)
	}
	for _, step := range steps {
		t.follow(step, step.From, step.To, l.converter.Explain(step.From, step.To))
		t.follow(step, step.To, step.From, l.converter.Explain(step.To, step.From))
	}
	for changed := true; changed; {
		changed = false
		for _, p := range all {
			own, above := t.of(p.Schema), t.of(p.parent.Schema)
			if isSolid != nil && !own.is(solid) && isSolid(t, own) {
				own.traits, changed = own.traits|solid, true
			}
			if above.is(solid) && own != above {
				t.join(own, above)
				changed = true
			}
		}
	}
	if len(steps) < len(l.Steps) { // an object may have been anywhere
		for s, c := range l.throughout().classes {
			if t.classes[s] == nil {
				continue
			}
			// What another step gives for absence can count as a default.
			if c.root().is(defaulted) || c.root().is(invents) && !t.of(s).is(invents) {
				t.of(s).traits |= defaulted
			}
		}
	}
	return t
}

func (t *ties) add(p *place) {
	c := &class{id: len(t.classes), members: []*place{p}}
	for above := p; above != nil; above = above.parent {
		if above.Default != nil {
			c.traits |= defaulted
		}
	}
	if p.parent != nil && p.isListKey() {
		c.traits |= identifies
	}
	t.classes[p.Schema] = c
}

func (c *class) root() *class {
	for c.merged != nil {
		c = c.merged
	}
	return c
}

func (t *ties) of(s *Schema) *class { return t.classes[s].root() }

func (t *ties) join(a, b *class) {
	a, b = a.root(), b.root()
	if a != b {
		a.members, a.traits, b.merged = append(a.members, b.members...), a.traits|b.traits, a
	}
}

// key returns the schema of a label or an annotation.
func (t *ties) key(holder, name string) *Schema {
	path := schemas.Path{{Name: "metadata"}, {Name: holder}, {Name: name}}
	if t.keys[path.String()] == nil {
		t.keys[path.String()] = typed("string")
		t.add(&place{Schema: t.keys[path.String()], path: path})
	}
	return t.keys[path.String()]
}

// find returns the schema at a path, or the last one on the way there.
func (t *ties) find(version string, path schemas.Path) *Schema {
	if len(path) == 3 && path[0].Name == "metadata" {
		return t.key(path[1].Name, path[2].Name)
	}
	s := t.problem.Versions[version]
	for _, segment := range path {
		if s.member(segment.Name) == nil {
			break
		}
		s = s.member(segment.Name)
	}
	return s
}

func (t *ties) at(version string, path schemas.Path) *class { return t.of(t.find(version, path)) }

func (t *ties) follow(step v1alpha1.Step, from, to string, mappings []convert.Mapping) {
	listed := map[*Schema]bool{}
	for _, m := range mappings {
		listed[t.find(from, m.Field)] = true
		for _, target := range m.To {
			t.join(t.at(from, m.Field), t.at(to, target))
		}
		if !m.Keep {
			t.at(from, m.Field).traits |= letGo
		}
		if m.Rule != nil {
			t.noteRule(step, from, m)
		}
	}
	for _, p := range t.problem.Versions[from].places() {
		if !listed[p.Schema] {
			t.of(p.parent.Schema).traits |= solid
		}
	}
	for _, rule := range step.Rules {
		t.noteUnknownFields(step, rule)
	}
}

// noteUnknownFields ties two objects of which one takes the other's fields, as those without a schema go too.
func (t *ties) noteUnknownFields(step v1alpha1.Step, rule v1alpha1.Rule) {
	from, fromErr := schemas.ParsePath(rule.From)
	to, toErr := schemas.ParsePath(rule.To)
	if fromErr == nil && toErr == nil && t.find(step.From, from).KeepsUnknown && t.find(step.To, to).KeepsUnknown {
		t.join(t.at(step.From, from), t.at(step.To, to))
	}
}

var (
	readOfParent = regexp.MustCompile(`parent\.\??(\w+)`)
	readOfSpec   = regexp.MustCompile(`object\.\?spec\.\?(\w+)`)
)

// sourcesOf returns the fields that a rule reads, but for the neighbours of a field that has a counterpart.
func (t *ties) sourcesOf(step v1alpha1.Step, version string, m convert.Mapping) (sources []*class) {
	rule, other := m.Rule, map[string]string{step.From: step.To, step.To: step.From}[version]
	if rule.Copy != "" {
		path, _ := schemas.ParsePath(map[string]string{step.From: rule.From, step.To: rule.To}[other])
		return []*class{t.at(other, path)}
	}
	if rule.CEL == nil {
		return nil
	}
	for _, match := range readOfSpec.FindAllStringSubmatch(rule.CEL.Up+rule.CEL.Down, -1) {
		sources = append(sources, t.at(version, schemas.Path{{Name: "spec"}, {Name: match[1]}}))
	}
	for _, match := range readOfParent.FindAllStringSubmatch(rule.CEL.Up+rule.CEL.Down, -1) {
		if len(m.To) == 0 { // the generator leaves such a neighbour beside the field
			sources = append(sources, t.at(version, m.Field[:len(m.Field)-1].Child(match[1])))
		}
	}
	return sources
}

func (t *ties) noteRule(step v1alpha1.Step, version string, m convert.Mapping) {
	rule, field := m.Rule, t.find(version, m.Field)
	for _, source := range t.sourcesOf(step, version, m) {
		t.join(t.of(field), source)
		t.of(field).traits |= reads
	}
	encloses := rule.Recur+rule.Text+rule.List != "" || rule.Absent != nil || rule.As != nil
	if rule.CEL != nil {
		source := map[string]string{step.From: rule.CEL.Up, step.To: rule.CEL.Down}[version]
		for _, match := range readOfParent.FindAllStringSubmatch(source, -1) {
			t.join(t.of(field), t.at(version, m.Field[:len(m.Field)-1].Child(match[1])))
			t.of(field).traits |= reads
		}
	}
	for _, name := range append([]string{rule.KeyBy}, rule.Identity...) {
		path, err := schemas.ParsePath(name)
		if err == nil && field.Items != nil && (version == step.From || name == rule.KeyBy) {
			t.at(version, slices.Concat(m.Field.Each(), path)).traits |= identifies
		}
	}
	for given, holds := range map[trait]bool{
		invents: rule.Absent != nil || rule.CEL != nil && rule.CEL.Optional || m.Codec != "" && len(m.To) == 0,
		solid:   rule.Alias || rule.Recur != "" || rule.Text != "" || rule.List != "",
		letGo:   encloses && slices.ContainsFunc(step.Rules, letsGo),
		coded:   m.Codec != "" && rule.KeyBy+rule.Wrap == "",
		partial: rule.CEL != nil && strings.Contains(rule.CEL.Down, "tables") || rule.List != "" ||
			strings.HasPrefix(rule.Text, "json") || strings.HasPrefix(rule.Text, "yaml") ||
			m.Codec == "as" || rule.Absent != nil && !field.isScalar(),
	} {
		if holds {
			t.of(field).traits |= given
		}
	}
}

// below returns a class with all that is within its members, in any version, and within theirs.
func (t *ties) below(c *class) map[*class]bool {
	found := map[*class]bool{c: true}
	for queue := []*class{c}; len(queue) > 0; queue = queue[1:] {
		for _, member := range queue[0].members {
			for _, p := range member.places() {
				if inner := t.of(p.Schema); !found[inner] {
					found[inner], queue = true, append(queue, inner)
				}
			}
		}
	}
	return found
}
