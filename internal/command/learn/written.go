package learn

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
)

// disputed returns the fields for which the author's own rules give something else than the webhook.
func (l *learner) disputed() (places []Place) {
	if l.written == nil {
		return nil
	}
	added, _ := l.working(l.printed())
	step := *l.written
	step.OmitEmpty = cmp.Or(step.OmitEmpty, added.OmitEmpty)
	step.Rules = slices.Concat(step.Rules, added.Rules)
	step.Rules = slices.DeleteFunc(step.Rules, func(r v1alpha1.Rule) bool { return r.From+r.To == "" })
	for i := range step.Rules {
		step.Rules[i].Todo = ""
	}
	doc := &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: []v1alpha1.Step{step}}}
	converter, _ := convert.Compile(l.CRD, l.resolved(doc))
	for side := 0; converter != nil && side < len(l.sides); side++ {
		s := l.sides[side]
		for _, g := range probe.Grouped(s.Mismatches(converter, l.trials(side))) {
			isOpen := func(m probe.Mismatch) bool { return m.Target == g.Target }
			if !g.Partial && !slices.ContainsFunc(l.unexplained, isOpen) {
				places = append(places, Place{s.To.Name, g.Target.Path})
			}
		}
	}
	return places
}
