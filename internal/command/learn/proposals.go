package learn

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// proposal is all the rules, with a change to that of one field.
type proposal struct {
	about *field
	rules []rule
}

// proposer makes the changes that might explain a mismatch. given is the side of its input.
type proposer struct {
	*learner
	probe.Mismatch
	given int
	made  []proposal
}

// proposals returns them for the field of a mismatch, and then for the fields around it.
func (l *learner) proposals(given int, m probe.Mismatch) []proposal {
	const farthest = 4
	p := &proposer{learner: l, Mismatch: m, given: given}
	around := outward(m.Target)
	if slices.ContainsFunc(l.rules, func(r rule) bool { return r.unsaid && m.Target.Within(r.fields[1-given]) }) {
		return nil
	}
	for _, f := range around[:min(farthest, len(around))] {
		p.forAliases(f)
		p.forCodec(f)
		p.forValue(f)
		p.forCopy(f)
		p.forAbsence(f)
	}
	return p.made
}

// offer passes over a change that leaves the rule as it is.
func (p *proposer) offer(f *field, change func(*rule)) {
	changes := false
	rules := p.changed(p.rules, f, func(r *rule) {
		before := r.Rule
		change(r)
		changes = !reflect.DeepEqual(before, r.Rule)
	})
	if changes {
		p.made = append(p.made, proposal{f, rules})
	}
}

func (p *proposer) forAliases(f *field) {
	for i, r := range p.rules {
		if r.Alias && r.fields[1] == f {
			rules := slices.Clone(p.rules)
			rules[i].Fallback = !r.Fallback
			p.made = append(p.made, proposal{f, rules})
		}
	}
}

// forCodec tries the options that say how a value converts, or that it doesn't.
func (p *proposer) forCodec(f *field) {
	for _, format := range []string{"json", "yaml", "yaml-1.1", "number"} {
		p.offer(f, func(r *rule) {
			if r.Text != "" {
				r.Text = format
			}
		})
	}
	for _, round := range []string{"", "truncate", "nearest"} {
		p.offer(f, func(r *rule) {
			if r.Duration != "" {
				r.Round = round
			}
		})
	}
	if p.partner[f] == nil && p.ruleAt(p.rules, f) < 0 {
		return
	}
	p.offer(f, func(r *rule) { r.IgnoreEnum = r.IgnoreEnum || f.Node.Enum() != nil && r.From != "" && r.To != "" })
	if source := p.partner[f]; probe.IsEmpty(p.Webhook) || source != nil && source.In(p.In) == "" {
		p.offer(f, func(r *rule) { r.OmitEmpty = withSide(r.OmitEmpty, p.given) })
	}
	if probe.IsEmpty(p.Webhook) {
		// An alias with no first source is never written going down.
		p.offer(f, func(r *rule) { r.Alias = r.Alias || p.given == 1 && r.To != "" && !f.IsOpaque() })
	}
}

// forValue tries the ways in which a field can get a value that no field of the input has.
func (p *proposer) forValue(f *field) {
	value, side := p.ValueOf(f), 1-p.given
	if probe.IsEmpty(value) && f == p.Target && f.IsLeaf() || value == nil || probe.HasToken(value) {
		return
	}
	meta := unstructured.Unstructured{Object: p.In}
	if name := map[any]string{meta.GetName(): "name", meta.GetNamespace(): "namespace"}[fmt.Sprint(value)]; name != "" {
		p.offer(f, func(r *rule) { r.CEL = celGiving(side, "object.metadata."+name, "") })
		return
	}
	if given := scalarsOf(p.In); slices.ContainsFunc(scalarsOf(value), func(text string) bool {
		return slices.Contains(given, text) && (len(text) > 1 || probe.IsMadeUpKey(text)) && text != "true"
	}) {
		return // it comes from the input
	}
	if f.IsLeaf() {
		f.Survey.Try(f.Further(value))
	} else {
		p.examples[side] = append(p.examples[side], f.Survey.Ask(f.Holding(value))...)
	}
	if f.Text != "" {
		value = f.Spelt(p.Out)
	}
	p.offerAbsent(f, value)
	if p.partner[f] == nil && p.ruleAt(p.rules, f) < 0 {
		return
	}
	p.offer(f, func(r *rule) { r.Otherwise = withOtherwise(r.Otherwise, side, value) })
	if f.IsLeaf() && !f.IsOpaque() {
		p.forDefault(f, value)
	}
}

// scalarsOf returns those in a value that aren't empty, as text.
func scalarsOf(value any) (texts []string) {
	items, _ := value.([]any)
	members, _ := value.(object)
	for _, inner := range slices.AppendSeq(slices.Clip(items), maps.Values(members)) {
		texts = append(texts, scalarsOf(inner)...)
	}
	if !isContainer(value) && !probe.IsEmpty(value) {
		return []string{fmt.Sprint(value)}
	}
	return texts
}

// offerAbsent says that a value of a field stands for the absence of its counterpart.
func (p *proposer) offerAbsent(f *field, value any) {
	set := func(r *rule) {
		r.Absent = (*v1alpha1.Absent)(withOtherwise((*v1alpha1.Otherwise)(r.Absent), p.sideOf(f), value))
	}
	p.offer(f, set)
	// If the counterpart has an object to itself, it may be the object that is absent.
	if other := p.partner[f]; other != nil && !other.IsItem() && len(other.Parent.Children) == 1 &&
		p.partner[other.Parent] == nil {
		p.offer(f, func(r *rule) {
			set(r)
			wrapping := ruleFor(p.linked(f, other.Parent))
			r.From, r.To, r.Wrap = wrapping.From, wrapping.To, other.Name()
		})
	}
}

// forAbsence is for a value of the input that gives no field.
func (p *proposer) forAbsence(f *field) {
	i := p.ruleAt(p.rules, f)
	source := p.partner[f]
	if i >= 0 {
		source = p.rules[i].fields[p.given]
	}
	if source == nil || p.ValueOf(f) != nil {
		return
	}
	if value := source.Spelt(p.In); value != nil && !probe.HasToken(value) {
		p.offerAbsent(source, value)
	}
}

// forCopy is for a second target that the webhook writes only where its parent is there for another reason.
func (p *proposer) forCopy(f *field) {
	value := p.ValueOf(f)
	if value == nil || p.partner[f] != nil {
		return
	}
	for _, source := range p.sides[p.given].Root.All()[1:] {
		k := p.linked(f, source)
		if source.IsItem() || len(collectionsAround(source)) != len(collectionsAround(f)) ||
			!jsondiff.Equal(source.In(p.In), value) {
			continue
		}
		p.offer(f, func(r *rule) {
			*r = ruleFor(k)
			r.Copy = []string{"up", "down"}[p.given]
		})
	}
}

func celGiving(side int, expression, other string) *v1alpha1.CEL {
	if side == 0 {
		return &v1alpha1.CEL{Down: expression, Up: other}
	}
	return &v1alpha1.CEL{Up: expression, Down: other}
}

// forDefault is for a value that the webhook fills in and that then stays, unlike one that stands for absence. A flag
// beside the field may choose between two such values.
func (p *proposer) forDefault(f *field, value any) {
	source := p.partner[f]
	if source == nil || source.IsItem() {
		return
	}
	var fills []string
	for _, flag := range source.Parent.Children {
		if set := effective(flag, f); flag.Is(schemas.Boolean) && p.partner[flag] == nil && set != nil {
			fills = append(fills, fmt.Sprintf("parent.?%s.orValue(false) ? %s : %s", flag.Name(),
				probe.JSON(f.In(set.Out)), probe.JSON(f.In(source.Parent.Empty.Out))))
		}
	}
	for _, fill := range append(fills, probe.JSON(value)) {
		forms := []string{"self.orValue(" + fill + ")"}
		if f.Is(schemas.String) {
			forms = append(forms, `self.orValue("") != "" ? self.value() : `+fill)
		}
		for _, form := range forms {
			p.offer(f, func(r *rule) {
				if r.CEL == nil || r.CEL.Optional {
					r.fills[1-p.given], r.Absent = form, nil
					r.CEL = &v1alpha1.CEL{
						Up: cmp.Or(r.fills[1], "self"), Down: cmp.Or(r.fills[0], "self"), Optional: true,
					}
				}
			})
		}
	}
}
