package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/schemas"
)

// pair is two fields that may be one.
type pair struct {
	from, to *field
	fit
	clues
	score float64
	// sure says that the evidence is enough, if no other pair has as much.
	sure    bool
	reasons []string
}

// clues are what two fields have in common.
type clues struct {
	names agreement
	// differing are the words of either name that the other's path lacks.
	differing words
	// prose and shape are likenesses, from 0 to 1.
	prose, shape float64
	// related says that their parents are counterparts, or that other fields go between them.
	related bool
	// mention is a word of one's name that only the description of the other has.
	mention string
	// onlyChange says that nothing else differs in their parents.
	onlyChange bool
	// stray says that they may be alike only as two uses of one type are.
	stray bool
}

// weigh gathers the evidence for a pair.
func weigh(from, to *field, related bool) pair {
	p := pair{from: from, to: to, fit: fitOf(from, to)}
	p.names, p.differing = compareNames(from, to)
	p.prose, p.shape, p.related = likeness(from.prose, to.prose), likeness(from.shape, to.shape), related
	p.mention = cmp.Or(mentionOf(to, from), mentionOf(from, to))
	if p.doubt == fewFieldsInCommon && p.names >= contained && p.hasOwnProse() && p.prose >= 0.85 {
		p.doubt = "" // the fields inside are questions of their own
	}
	p.sure = p.isEnough()
	p.doubt = cmp.Or(p.doubt, p.objection())
	p.rate()
	return p
}

func (p pair) hasOwnProse() bool { return p.from.hasOwnDescription() && p.to.hasOwnDescription() }

func (p pair) hasOwnShape() bool { return p.shape >= 0.8 && p.from.hasOwnShape() && p.to.hasOwnShape() }

// largeShape is a number of values from which an equal shape is no coincidence, even if other fields have it too.
const largeShape = 10

func (p pair) isEnough() bool {
	from, to := p.from, p.to
	ownProse, ownShape := p.hasOwnProse(), p.hasOwnShape()
	// A copied description, which still speaks of the old name alone, says nothing of the new field.
	stale := to.prose.IsSuperset(from.name) && !to.prose.HasAny(to.name.UnsortedList()...)
	fromPattern, _ := from.form()
	toPattern, _ := to.form()
	switch {
	case contradict(from, to) && (!ownShape || p.names < contained):
		return false
	case p.names == same:
		return p.related || ownShape || overlap(from.prose, to.prose) >= 0.6 && ownProse ||
			!from.hasCommonName() && !to.hasCommonName() && (from.outermost || to.outermost)
	case from.Type == schemas.Boolean:
		return p.related && ownProse && p.prose == 1 && !stale
	case from.hasOwnEnum() && to.hasOwnEnum() && enumOf(from.Node) == enumOf(to.Node) && p.prose >= 0.5:
		return true
	case p.names == contained:
		return ownShape || ownProse && p.prose >= 0.7 || p.related && p.shape == 1 && from.shape.Len() >= largeShape
	}
	return p.related && (ownShape && (p.names == shareAWord || p.shape == 1) ||
		ownProse && p.prose >= 0.85 && !stale && fromPattern == toPattern)
}

// objection returns what speaks against a pair, however alike the two are.
func (p pair) objection() string {
	from, to := p.from, p.to
	_, fromFormat := from.form()
	_, toFormat := to.form()
	negated := from.Type == schemas.Boolean && p.differing.Len() > 0 &&
		from.prose.SymmetricDifference(to.prose).HasAny("not", "no", "disable", "skip")
	switch {
	case p.differing.Intersection(polar).Len() > 0 || negated || !p.related && changesSides(from, to):
		return "the names may mean opposites"
	case from.refers() != to.refers() && p.differing.HasAny("name", "ref", "reference") && p.prose < 0.7 &&
		!p.hasOwnShape() && !from.prose.Intersection(to.prose).Has("name"):
		return "one may hold a value, and the other only name it"
	case from.path[0] != to.path[0]:
		return fmt.Sprintf("it would leave %s for %s", from.path[0].Name, to.path[0].Name)
	case from.Type == to.Type && fromFormat != toFormat && fromFormat != "" && toFormat != "" && !from.isNumber():
		return "the formats differ"
	}
	return ""
}

// rate gives the pair its score, and the reasons for that.
func (p *pair) rate() {
	p.score = float64(p.names) + 2*p.prose + p.shape*min(2, float64(p.from.shape.Len()))
	p.reasons = []string{p.names.String()}
	if p.related {
		p.score += 0.5
	}
	if p.from.Type == p.to.Type {
		p.score += 0.25
	}
	if p.prose >= 0.3 {
		p.reasons = append(p.reasons, fmt.Sprintf("the descriptions are %.0f%% alike", 100*p.prose))
	}
	if p.names == unrelated && p.mention != "" {
		p.score += 0.25
		p.reasons = append(p.reasons, fmt.Sprintf("%q is in one's name and the other's description", p.mention))
	}
	if p.sharesValues {
		p.score++
		p.evidence = cmp.Or(p.evidence, "the enums have the same members")
	}
	if p.sharesFields() {
		p.reasons = append(p.reasons, fmt.Sprintf("%.0f%% of their fields are the same", 100*p.shape))
	} else if p.from.Type == p.to.Type {
		p.reasons = append(p.reasons, "both are of type "+string(p.from.Type))
	}
}

func (p pair) sharesFields() bool { return p.shape >= 0.5 && p.from.shape.Len() > 1 }

// contradict reports whether two fields are described as different things.
func contradict(a, b *field) bool {
	return a.prose.Len() > 0 && b.prose.Len() > 0 && overlap(a.prose, b.prose) < 0.3
}

// guesses gives the pair's rules, undecided if there is a doubt.
func (p pair) guesses(doubt string) (guesses []Guess) {
	evidence := slices.DeleteFunc(append(slices.Clip(p.reasons), p.evidence), func(reason string) bool {
		return reason == ""
	})
	for _, rule := range p.rules {
		rule.Todo = doubt
		guesses = append(guesses, Guess{rule, strings.Join(evidence, "; ")})
	}
	return guesses
}
