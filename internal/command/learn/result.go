package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

func (c *course) result() Result {
	r := Result{Subject: c.Subject, Working: c.resolved(conversionOf(c.steps))}
	for _, step := range cmp.Or(c.Written, &v1alpha1.Conversion{}).Spec.Steps {
		r.Steps = append(r.Steps, draft.Step{Step: step})
	}
	for _, l := range c.steps {
		step := draft.Step{Step: l.step}
		for _, rule := range l.printed() {
			step.Added = append(step.Added, draft.Rule{Rule: rule.Rule, Comment: commentOn(rule.example)})
			if m := rule.example; m != nil {
				name := fmt.Sprintf("%s in %s", schemasPath(m.Place), m.Target.Survey.From.Name)
				r.Examples = append(r.Examples, Example{name, m.In, check.Visible(m.Out, m.Target.Survey.Ignored...)})
			}
		}
		if i := slices.IndexFunc(r.Steps, func(s draft.Step) bool { return l.joins(s.From, s.To) }); i >= 0 {
			r.Steps[i] = step
		} else {
			r.Steps = append(r.Steps, step)
		}
		r.Open, r.Losses = append(r.Open, l.open...), append(r.Losses, l.losses...)
		r.Disputed = append(r.Disputed, l.disputed()...)
		for _, s := range l.sides {
			for _, f := range s.Root.Refused() {
				r.Untried = append(r.Untried, Refused{Place{s.From.Name, f.Path}, f.Refusal})
			}
		}
	}
	return r
}

// printed returns the rules that the author hasn't written, with the todos last.
func (l *learner) printed() []rule {
	rules := slices.Concat(l.rules, l.remarks)
	if l.written != nil {
		named := namedBy(l.CRD, *l.written)
		rules = slices.DeleteFunc(rules, func(r rule) bool {
			return named[0][r.From] || named[1][r.To] ||
				slices.ContainsFunc(l.written.Rules, func(own v1alpha1.Rule) bool {
					return r.Todo != "" && own.Todo == r.Todo && r.From+r.To == ""
				})
		})
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return int(weight(1, a.Todo != "") - weight(1, b.Todo != "")) })
	return rules
}

// namedBy returns the paths, on each side, that have a rule in a step or lie in a field that its rule takes whole.
func namedBy(crd *schemas.CRD, step v1alpha1.Step) (named [2]map[string]bool) {
	named = [2]map[string]bool{{}, {}}
	step.Rules = slices.DeleteFunc(slices.Clone(step.Rules), func(r v1alpha1.Rule) bool {
		named[0][r.From], named[1][r.To] = r.From != "", r.To != ""
		return r.Todo != ""
	})
	spec := v1alpha1.ConversionSpec{Steps: []v1alpha1.Step{step}}
	converter, _ := convert.Compile(crd, &v1alpha1.Conversion{Spec: spec})
	for side, versions := range [][2]string{{step.From, step.To}, {step.To, step.From}} {
		if converter == nil {
			break
		}
		for _, m := range converter.Explain(versions[0], versions[1]) {
			named[side][m.Field.String()] = named[side][m.Field.String()] || m.Rule != nil
		}
	}
	return named
}

// commentOn shows an example, which may be nil.
func commentOn(m *probe.Mismatch) []string {
	if m == nil {
		return nil
	}
	brief := func(o object) string {
		const longest = 400
		o = maps.Clone(o)
		delete(o, "apiVersion")
		delete(o, "kind")
		if m.Place[0] != "metadata" && (m.Field == nil || !m.Field.InMetadata()) {
			delete(o, "metadata")
		}
		return fmt.Sprintf("%.*s", longest, probe.JSON(o))
	}
	to := m.Target.Survey
	return []string{
		fmt.Sprintf("from %s in %s,", brief(m.In), to.To.Name),
		fmt.Sprintf("the webhook makes %s in %s", brief(check.Visible(m.Out)), to.From.Name),
	}
}

func schemasPath(place []string) string { return strings.Join(place, ".") }
