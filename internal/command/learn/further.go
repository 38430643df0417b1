package learn

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// These tell how a duration is spelt, and whether it is rounded.
var (
	fractions = []any{"1.6s", "1.6ms", "1.6us", "1.6m", "1.6h"}
	multiples = []any{int64(90), int64(90_000)}
)

// tryFurtherValues gives each field that isn't simply copied the values that tell its codec: those that the webhook
// writes to it, and those of the other field's enum.
func (t *trace) tryFurtherValues() {
	var trials, junk [2][]*probe.Trial
	for _, e := range t.edges {
		for side, f := range e.link {
			other := e.link[1-side]
			if !f.IsLeaf() || !other.IsLeaf() || f.IsOpaque() || other.IsOpaque() ||
				max(e.strengths[0], e.strengths[1]) == faint && !e.isMutual() {
				continue
			}
			if f.Is(schemas.String) && refusesEmpty(other, "") && !refusesEmpty(f, "") {
				trials[side] = append(trials[side], f.Further("")...)
			}
			if e.strengths == [2]int{exact, exact} && sameValues(f, other) {
				continue
			}
			trials[side] = append(trials[side], f.Further(furtherValues(f, other)...)...)
			if f.Is(schemas.String) && f.Node.Enum() == nil {
				junk[side] = append(junk[side], f.Further(f.Tokens()[0])...)
			}
		}
	}
	// What is likely to be refused goes last, where it fails no other object's review.
	for side, s := range t.sides {
		s.Try(slices.Concat(trials[side], junk[side]))
	}
}

func furtherValues(f, other *field) (values []any) {
	if f.Node.Enum() != nil || f.Is(schemas.Boolean) {
		return nil
	}
	for _, trial := range effectives(other, f) {
		values = append(values, f.In(trial.Out))
	}
	// A real value that is changed a little tells a function from a table.
	if trial := effective(f, other); trial != nil && f.Is(schemas.String) && other.Is(schemas.String) {
		values = append(values, fmt.Sprint(f.Tokens()[1], trial.Value))
	}
	switch {
	case f.Is(schemas.String) && isNumber(other):
		return append(values, fractions...)
	case isNumber(f) && other.Is(schemas.String):
		return append(values, multiples...)
	case f.Node.Type == other.Node.Type:
		return append(values, other.Node.Enum()...)
	}
	return values
}

func isNumber(f *field) bool { return f.Is(schemas.Integer) || f.Is(schemas.Number) }

func refusesEmpty(f *field, empty any) bool { return structural.RefusesEmpty(f.Node.Structural, empty) }

// findEmpties finds where the webhook takes a version's empty value for none, and that matters: the other version
// refuses the value, or can hold it and so tells the two apart.
func (l *learner) findEmpties() {
	var byStep [2]bool
	rules := slices.Clone(l.rules)
	for side, s := range l.sides {
		var refused, unsure []*probe.Trial
		for _, f := range leavesOf(s.Root) {
			other, empty := l.partner[f], emptyTrial(f)
			switch {
			case other == nil || empty == nil || other.In(empty.Out) != nil || effective(f, other) == nil:
			case refusesEmpty(f, empty.Value):
			case refusesEmpty(other, empty.Value):
				refused = append(refused, empty)
			case emptyTrial(other) != nil:
				unsure = append(unsure, emptyTrial(other))
			}
		}
		byStep[side] = len(s.Returning(refused)) < len(refused)
		for _, t := range s.Back.Returning(unsure) {
			rules = l.changed(rules, t.Field, func(r *rule) { r.OmitEmpty = withSide(r.OmitEmpty, side) })
		}
	}
	before := l.step
	for side, omits := range byStep {
		if omits {
			l.step.OmitEmpty = withSide(l.step.OmitEmpty, side)
		}
	}
	if converter, problems := l.compile(rules); len(problems) == 0 {
		l.rules, l.converter = rules, converter
	} else {
		l.step = before
	}
}

func emptyTrial(f *field) *probe.Trial {
	i := slices.IndexFunc(f.Trials, func(t *probe.Trial) bool {
		return probe.IsEmpty(t.Value) && t.Filled == f.Trials[len(f.Trials)-1].Filled
	})
	if i < 0 {
		return nil
	}
	return f.Trials[i]
}

// withSide adds a side to an omitEmpty.
func withSide(sides string, side int) string {
	if name := []string{"from", "to"}[side]; sides == "" || sides == name {
		return name
	}
	return "both"
}
