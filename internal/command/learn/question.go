package learn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
)

func (l *learner) remark(todo string, example *probe.Mismatch) {
	l.remarks = append(l.remarks, rule{Rule: v1alpha1.Rule{Todo: todo}, example: example})
}

// doubts is the number of things that would get a todo, apart from those that the webhook refuses.
func (l *learner) doubts() int {
	unsaid := slices.DeleteFunc(slices.Clone(l.rules), func(r rule) bool { return !r.unsaid })
	return len(l.unexplained) + len(l.remarks) + len(unsaid)
}

// tryEdges notes where the rules hold only for ordinary values.
func (l *learner) tryEdges() {
	for _, s := range l.sides {
		for _, g := range probe.Grouped(s.Mismatches(l.converter, s.Edges())) {
			isKnown := func(m probe.Mismatch) bool { return g.Target.Within(m.Target) }
			if !g.Partial && !slices.ContainsFunc(l.unexplained, isKnown) {
				l.unexplained = append(l.unexplained, g.Mismatch)
			}
		}
	}
}

// question gives a todo to each rule that isn't confirmed.
func (l *learner) question() {
	const differs = "the webhook does something else here, which may need cel"
	for _, m := range l.unexplained {
		if f := m.Target; f.Items != nil && l.partner[f] != nil &&
			!probe.IsEmpty(m.Webhook) && !probe.IsEmpty(m.Rules) {
			l.takeWhole(l.linked(f, l.partner[f]))
		}
	}
	for _, m := range l.unexplained {
		f := l.blamed(m.Target)
		if f.Parent == nil {
			l.remark("no rule gives "+schemasPath(m.Place)+" as the webhook does", &m)
			continue
		}
		if i := l.ruleAt(l.rules, m.Target); i >= 0 {
			l.rules[i].Todo = differs
		}
		before := len(l.rules)
		l.rules = l.changed(l.rules, f, func(r *rule) { r.Todo, r.example = differs, cmp.Or(r.example, &m) })
		if len(l.rules) > before {
			_, problems := l.compile(l.rules)
			l.rules[before].aside = len(problems) > 0
		}
	}
	for i := range l.rules {
		r := &l.rules[i]
		switch refusal := l.refusalOf(*r); {
		case r.unsaid:
			r.Todo = "no codec converts these two as the webhook does; write cel for them"
		case r.Todo != "":
		case l.Box.Stopped != nil:
			r.Todo = "this isn't confirmed, as " + l.Box.Stopped.Error()
		case refusal != "":
			r.Todo = "this isn't confirmed, as the webhook refuses what was tried; give learn a real object that has it"
		case l.isRead(*r):
			r.Todo = "the webhook reads this field for another that has a todo"
		}
	}
	for _, r := range l.rules {
		for _, f := range r.fields {
			if f != nil && r.Todo != "" {
				l.open = append(l.open, Place{f.Survey.From.Name, f.Path})
			}
		}
	}
	if l.Box.Stopped != nil {
		l.remark(fmt.Sprintf("some rules may be missing, as %v", l.Box.Stopped), nil)
	}
}

// takeWhole gives up the rules inside two collections whose items don't go one to one.
func (l *learner) takeWhole(k link) {
	rules := slices.DeleteFunc(slices.Clone(l.rules), func(r rule) bool {
		return r.fields[0].Within(k[0]) || r.fields[1].Within(k[1])
	})
	whole := ruleFor(k)
	whole.unsaid = true
	rules = append(rules, whole)
	if _, problems := l.compile(rules); len(problems) == 0 {
		l.rules = rules
	}
}

// blamed returns the field whose rule is to answer for a mismatch in a target. Where many fields of an object have one,
// that is the object.
func (l *learner) blamed(target *field) *field {
	const many = 3
	blamed := target
	for _, f := range outward(target) {
		wrong := slices.DeleteFunc(slices.Clone(f.Children), func(child *field) bool {
			return !slices.ContainsFunc(l.unexplained, func(m probe.Mismatch) bool { return m.Target.Within(child) })
		})
		i := l.ruleAt(l.rules, f)
		isWhole := i >= 0 && (l.rules[i].unsaid || l.rules[i].From == "" || l.rules[i].To == "" || l.rules[i].Alias ||
			l.partner[f] != nil && !l.partner[f].Is(f.Node.Type) &&
				l.rules[i].List+l.rules[i].KeyBy+l.rules[i].Text == "")
		if isWhole || len(wrong) >= many && len(f.Path) > 1 && l.partner[f] != nil {
			blamed = f
		}
	}
	return blamed
}

// refusalOf returns why the webhook wouldn't convert a rule's fields, or the object in which it might have made one.
func (l *learner) refusalOf(r rule) string {
	for side, f := range r.fields {
		if f == nil {
			f = r.fields[1-side]
			for l.partner[f] == nil {
				f = f.Parent
			}
			f = l.partner[f]
		}
		leaves := leavesOf(f)
		if len(leaves) > 0 && !slices.ContainsFunc(leaves, func(leaf *field) bool { return leaf.Refusal == "" }) {
			return leaves[0].Refusal
		}
	}
	return ""
}

// isRead reports whether the field of an alias, or of a rule with one path, has an effect on a field that is open.
func (l *learner) isRead(r rule) bool {
	if r.From != "" && r.To != "" && !r.Alias {
		return false
	}
	return slices.ContainsFunc(leavesOf(cmp.Or(r.fields[0], r.fields[1])), func(f *field) bool {
		return slices.ContainsFunc(f.Effects(), func(e probe.Effect) bool {
			return e.Strength > probe.Faint &&
				slices.ContainsFunc(l.unexplained, func(m probe.Mismatch) bool { return e.Target.Within(m.Target) })
		})
	})
}
