// Package scaffold guesses the rules of a Conversion from the schemas, and leaves undecided what they don't tell.
package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// Guess is a rule with the evidence for it. One that the author must decide has a Todo.
type Guess struct {
	Rule     v1alpha1.Rule
	Evidence string
}

type guesser struct {
	crd      *schemas.CRD
	step     v1alpha1.Step
	from, to *version
	guesses  []Guess
	survey
}

// Guesses returns the rules that a step lacks, each for one place, with no pattern and no reuse. The step's versions
// must be the CRD's. The problems are those that keep its own rules from loading.
func Guesses(crd *schemas.CRD, step v1alpha1.Step) ([]Guess, schemas.Problems) {
	g := &guesser{crd: crd, step: step, from: newVersion(crd.Version(step.From)), to: newVersion(crd.Version(step.To))}
	return g.run()
}

func (g *guesser) run() ([]Guess, schemas.Problems) {
	if problems := g.look(); problems.Fatal() {
		return nil, problems
	}
	// Each rule opens the fields below its two, and is evidence for their neighbours.
	for g.displace() || g.accept(g.differing) || g.accept(certain(g.pairs())) || g.joinParents() ||
		g.accept(g.aliases()) {
		g.look()
	}
	g.ask()
	g.goBelowLists()
	slices.SortStableFunc(g.guesses, inReadingOrder)
	return g.guesses, nil
}

func inReadingOrder(a, b Guess) int {
	place := func(r v1alpha1.Rule) string { return fmt.Sprint(r.Todo != "", r.From == "", r.From, " ", r.To) }
	return cmp.Compare(place(a.Rule), place(b.Rule))
}

func (g *guesser) compile(more []Guess) (*convert.Converter, schemas.Problems) {
	step := g.step
	step.Rules = slices.Clone(step.Rules)
	for _, guess := range slices.Concat(g.guesses, more) {
		step.Rules = append(step.Rules, guess.Rule)
	}
	return compileStep(g.crd, step, asMentions)
}

func compileStep(crd *schemas.CRD, step v1alpha1.Step, as form) (*convert.Converter, schemas.Problems) {
	steps := []v1alpha1.Step{as.of(step)}
	return convert.Compile(crd, &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: steps}})
}

// pairs returns all the ways in which a codec could join two open fields.
func (g *guesser) pairs() (pairs []pair) {
	for _, from := range g.gone {
		for _, to := range g.added {
			if !g.inOneScope(from, to) {
				continue
			}
			p := weigh(from, to, g.related(from, to))
			p.stray = g.isStray(from, to)
			p.sure = p.sure && !p.stray
			p.doubt = cmp.Or(p.doubt, g.mayCross(p))
			if !p.alien {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}

// accept adds the pairs that leave no doubt and that load, and reports whether there were any.
func (g *guesser) accept(pairs []pair) bool {
	pairs = where(pairs, func(p pair) bool { return p.doubt == "" })
	var more []Guess
	for _, p := range pairs {
		more = append(more, p.guesses("")...)
	}
	switch {
	case len(pairs) == 0:
		return false
	case g.add(more):
		return true
	case len(pairs) == 1:
		return false
	}
	first, second := g.accept(pairs[:len(pairs)/2]), g.accept(pairs[len(pairs)/2:])
	return first || second
}

// add adds guesses if they load.
func (g *guesser) add(more []Guess) bool {
	loads := g.loads(more)
	if loads {
		g.guesses = append(g.guesses, more...)
	}
	return loads
}

func (g *guesser) loads(more []Guess) bool {
	_, problems := g.compile(more)
	rules := validation.NewPath("spec", "steps").Index(0).Child("rules")
	for i := range more { // drift in the author's own is no guess's fault
		at := rules.Index(len(g.step.Rules) + len(g.guesses) + i)
		if slices.ContainsFunc(problems, func(p schemas.Problem) bool { return p.Within(at) }) {
			return false
		}
	}
	return !problems.Fatal()
}
