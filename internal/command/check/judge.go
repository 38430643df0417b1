package check

import (
	"bytes"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// judge turns the tallies of a route into observations.
func (r *run) judge(route *route) (observed []observation) {
	if route.step < 0 {
		return nil
	}
	for _, k := range []kind{misconverted, missing, refused} {
		for _, subject := range r.subjects(route, k) {
			path, _ := schemas.ParsePath(subject) // the object itself has none
			observed = append(observed, r.observe(route, signal{k, subject}, invalidities[k], route.ruleFor(path),
				fmt.Sprintf("what is valid in %s can be invalid in %s: {detail}", route.from.Name, route.to.Name),
				fixesOfInvalid[k]))
		}
	}
	for _, subject := range r.subjects(route, notInLegacy) {
		path, _ := schemas.ParsePath(subject) // it was written from one
		legacy := route.scriptedFor(path)
		observed = append(observed, r.observe(route, signal{notInLegacy, subject}, legacyLoses, legacy.at,
			fmt.Sprintf("the annotation %s alone doesn't bring back %s: {detail}", legacy.annotation, subject),
			"correct write or read, or narrow paths"))
	}
	for _, m := range route.ruled {
		observed = append(observed, r.judgeRule(route, m)...)
	}
	return observed
}

var fixesOfInvalid = map[kind]string{
	misconverted: "correct the rule, or make the two schemas agree",
	missing:      "give the field a value with absent, or make the two schemas agree",
	refused:      "make the two schemas agree, unless a rule has the wrong target",
}

func (r *run) observe(route *route, s signal, name Name, at *field.Path, message, fix string) observation {
	return observation{
		name: name, route: route, Problem: schemas.Problem{Field: at, Message: message, Fix: fix},
		signal: s, tally: r.tallies[route][s],
	}
}

func (r *run) judgeRule(there *route, m ruledField) (observed []observation) {
	up, back := there.goesUp(), r.wayBack(there)
	times := func(k kind) int { return r.tallies[there][signal{k, m.path}].count }
	report := func(k kind, name Name, message, fix string) {
		observed = append(observed, r.observe(there, signal{k, m.path}, name, m.At, message, fix))
	}
	switch {
	case times(fired) == 0 && times(leftOut) > 0 && r.neverFires(there, m.Field):
		report(leftOut, neverFires, fmt.Sprintf("the rule never fires from %s to %s: it left out each %s, "+
			"such as {detail}", there.from.Name, there.to.Name, m.path), "correct its codec")
	case up && m.Codec == "cel" && times(inexact) > 0 &&
		r.mostlyInexact(there, m.Field) && r.mostlyInexact(back, m.To[0]):
		report(inexact, upDownDisagree, "up and down disagree, so that most values of "+m.path+
			" must be kept in both directions: {detail}, which comes back as another", "make one undo the other")
	case up && times(leftOut) > 0 && r.tallies[back][signal{leftOut, m.To[0].String()}].count > 0 &&
		there.from.Root.Find(m.Field).Enum() != nil && there.to.Root.Find(m.To[0]).Enum() != nil:
		report(leftOut, unpairedValues, "each version has a value of "+m.path+
			" that the other can't show, such as {detail}", "if two of them mean the same, add that pair to values")
	}
	if times(changesDefault) > 0 && up {
		report(changesDefault, otherDefault, "in "+m.path+", the default {detail}",
			"correct the codec, unless the default is meant to change")
	}
	if times(letGo) > 0 {
		report(letGo, erases, fmt.Sprintf("a write through %s erases %s", there.to.Name, m.path),
			"remove keep: false, unless nobody needs that value")
		observed[len(observed)-1].quiet = m.Field[0].Name == "status"
	}
	if times(leftOut) > 0 {
		observed = append(observed, observation{name: valueLeftOut, signal: signal{leftOut, m.path}, quiet: true})
	}
	return observed
}

// unusedPairs names the pairs of values that earlier ones hide.
func (r *route) unusedPairs() (observed []observation) {
	if !r.goesUp() {
		return nil
	}
	for _, m := range r.ruled {
		for i, pair := range m.Rule.Values {
			earlier := m.Rule.Values[:i]
			sameTo := func(other v1alpha1.ValuePair) bool { return bytes.Equal(other.To.Raw, pair.To.Raw) }
			if !slices.ContainsFunc(earlier, sameFrom(pair)) || !slices.ContainsFunc(earlier, sameTo) {
				continue
			}
			observed = append(observed, observation{
				name: unusedPair, route: r, signal: signal{subject: m.path}, Problem: schemas.Problem{
					Field:   m.At.Child("values").Index(i),
					Message: "the pair never fires for " + m.path + ": earlier ones match both its values",
					Fix:     "correct it, or remove it",
				},
			})
		}
	}
	return observed
}

func sameFrom(pair v1alpha1.ValuePair) func(v1alpha1.ValuePair) bool {
	return func(other v1alpha1.ValuePair) bool { return bytes.Equal(other.From.Raw, pair.From.Raw) }
}
