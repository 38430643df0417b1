package check

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/scaffold"
	"github.com/crdferry/ferry/schemas"
)

// secondOpinion names the rules that go against what the schemas clearly say.
// Kept values would hide those from every round trip.
func (r *route) secondOpinion() (observed []observation) {
	if !r.goesUp() {
		return nil
	}
	// elsewhere is the latest field that a guess has moved to another place than the author has.
	var elsewhere schemas.Path
	for _, guess := range r.guesses() {
		want := guess.Rule
		m, found := r.forth[want.From]
		target, err := schemas.ParsePath(want.To)
		if !found || err != nil || elsewhere != nil && elsewhere.Covers(m.Field) {
			continue
		}
		suggestion := otherCodec(cmp.Or(m.Rule, &v1alpha1.Rule{}), want)
		if len(m.To) == 0 || !target.Covers(m.To[0]) && !m.To[0].Covers(target) {
			elsewhere, suggestion = m.Field, ""
			if r.fitsBetter(m, target, !isMove(want)) {
				suggestion = "to: " + want.To
			}
		}
		if suggestion == "" || want.Todo != "" || m.Holder || m.Codec == "cel" || m.Codec == "split" {
			continue
		}
		observed = append(observed, observation{
			name: otherRule, route: r, signal: signal{subject: want.From}, tally: tally{detail: suggestion},
			Problem: schemas.Problem{
				Field:   cmp.Or(m.At, r.at()),
				Message: fmt.Sprintf("for %s the schemas suggest `{detail}` (%s)", want.From, guess.Evidence),
				Fix:     "use that, unless you know better",
			},
		})
	}
	return observed
}

// guesses are scaffold's. It weighs each open field against all others, so it is given the moves that are beyond doubt.
func (r *route) guesses() []scaffold.Guess {
	step, target := v1alpha1.Step{From: r.from.Name, To: r.to.Name}, traitsOf(r.to)
	written := r.Conversion.Spec.Steps[r.step].Rules
	for _, rule := range written {
		m := r.forth[rule.From]
		if isMove(rule) && len(m.To) == 1 && m.To[0].String() == rule.To && r.unbeatable(m.Field, m.To[0], target) {
			step.Rules = append(step.Rules, rule)
		}
	}
	guesses, problems := scaffold.Guesses(r.CRD, step)
	if problems.Fatal() { // some of them need the rules that were left out
		step.Rules = nil
		guesses, _ = scaffold.Guesses(r.CRD, step) // a step with no rules has no mistakes
	}
	return guesses
}

func isMove(rule v1alpha1.Rule) bool {
	return reflect.DeepEqual(rule, v1alpha1.Rule{From: rule.From, To: rule.To, Todo: rule.Todo})
}

// fitsBetter reports whether a field and a guessed target fit each other better than the counterparts that the author
// has given either. A tie goes to the author, who knows more than the schemas say.
func (r *route) fitsBetter(m convert.Mapping, target schemas.Path, hasCodec bool) bool {
	guessed, taken := r.fitOf(m.Field, target, hasCodec), r.back[target.String()]
	return (len(m.To) == 0 || guessed.beats(r.fitOf(m.Field, m.To[0], m.Codec != ""))) &&
		(len(taken.To) == 0 || guessed.beats(r.fitOf(taken.To[0], target, taken.Codec != "")))
}

// otherCodec returns the first setting in which a guess contradicts a rule for the same two fields, or nothing.
func otherCodec(got *v1alpha1.Rule, want v1alpha1.Rule) string {
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case differs(got.Duration, want.Duration):
		return "duration: " + want.Duration
	case differs(got.KeyBy, want.KeyBy):
		return "keyBy: " + want.KeyBy
	case differs(got.Wrap, want.Wrap):
		return "wrap: " + want.Wrap
	}
	for _, pair := range want.Values {
		i := slices.IndexFunc(got.Values, sameFrom(pair))
		if i >= 0 && !bytes.Equal(got.Values[i].To.Raw, pair.To.Raw) {
			return fmt.Sprintf("{from: %s, to: %s}", pair.From.Raw, pair.To.Raw)
		}
	}
	return ""
}
