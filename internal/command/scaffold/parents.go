package scaffold

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
)

// joinParents pairs the objects that sure guesses go between, and reports whether there were any. The rule for two
// parents takes the place of those for their namesakes.
func (g *guesser) joinParents() (joined bool) {
	var pairs []pair
	for _, from := range g.oldHolders {
		for _, to := range g.newHolders {
			if p, found := g.parents(link{from, to}); found {
				pairs = append(pairs, p)
			}
		}
		// All its fields have moved up.
		up := link{from, parentOf(from)}
		moved := len(where(g.guesses, up.implies))
		if len(up.to) > 0 && g.goesTo.join(up.to, up.to) && moved > 1 && moved == len(g.from.Root.Find(from).Fields) {
			joined = g.join(up, "all its fields have moved up") || joined
		}
	}
	if joined {
		return true
	}
	for _, p := range choose(pairs) {
		joined = g.join(link{p.from.path, p.to.path}, p.guesses("")[0].Evidence) || joined
	}
	return joined
}

// parents returns two objects as a pair, if most moves out of the one and into the other are between them.
func (g *guesser) parents(l link) (p pair, found bool) {
	guessed := func(guess Guess) bool {
		return guess.Rule.Todo == "" && l.holds(link{pathOf(guess.Rule.From), pathOf(guess.Rule.To)})
	}
	between := len(where(g.byRule, l.holds))
	if between == 0 || !slices.ContainsFunc(g.guesses, guessed) {
		return p, false
	}
	leaving := len(where(g.byRule, func(move link) bool { return reuse.Inside(move.from, l.from) })) - between
	entering := len(where(g.byRule, func(move link) bool { return reuse.Inside(move.to, l.to) })) - between
	p = pair{from: g.from.field(l.from), to: g.to.field(l.to)}
	p.names, _ = compareNames(p.from, p.to)
	implied := len(where(g.guesses, l.implies))
	p.rules, p.score = []v1alpha1.Rule{l.rule()}, float64(2*between+int(p.names))+float64(implied)/2
	p.reasons = []string{p.names.String(), fmt.Sprintf("%d of its fields go there", between)}
	alike := implied > 1 || namedAlike(p.from, p.to) && implied+between > 1
	mostly := leaving < between || leaving == between && p.names == same
	return p, alike && mostly && entering < between && g.inOneScope(p.from, p.to)
}

func (l link) rule() v1alpha1.Rule { return v1alpha1.Rule{From: l.from.String(), To: l.to.String()} }

// implies reports whether a guess only says what the names of the fields below l do.
func (l link) implies(guess Guess) bool {
	rest, _ := reuse.Below(pathOf(guess.Rule.From), l.from)
	return len(rest) == 1 &&
		reflect.DeepEqual(guess.Rule, link{slices.Concat(l.from, rest), slices.Concat(l.to, rest)}.rule())
}

func (g *guesser) join(l link, evidence string) bool {
	before := g.guesses
	g.guesses = slices.DeleteFunc(slices.Clone(before), l.implies)
	joined := g.add([]Guess{{l.rule(), evidence}})
	if !joined {
		g.guesses = before
	}
	return joined
}
