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
	score float64
	// sure says that the evidence is enough, if no other pair has as much.
	sure    bool
	reasons []string
}

// How far two names agree.
const (
	unrelated = iota
	shareAWord
	contained // one has all the words of the other
	same      // but for filler, units, and words that moved to a parent
)

func compareNames(from, to *field) (level int, differing words) {
	shared := 0
	for shared < min(len(from.path), len(to.path))-1 && from.path[shared] == to.path[shared] {
		shared++
	}
	a, b := split(from.path[shared:].String()), split(to.path[shared:].String())
	missing, added := from.name.Difference(b), to.name.Difference(a)
	differing = missing.Union(added)
	telling := func(w words) bool {
		return slices.ContainsFunc(w.UnsortedList(), func(word string) bool {
			return !filler.Has(word) && units[word] == ""
		})
	}
	switch common := from.name.Intersection(b).Union(to.name.Intersection(a)); {
	case !telling(common) && differing.Len() > 0:
		return unrelated, differing
	case !telling(differing):
		return same, differing
	case !telling(missing) || !telling(added):
		return contained, differing
	}
	return shareAWord, differing
}

// weigh gathers the evidence for a pair.
// related says that their parents are counterparts, or that other fields go between them.
func weigh(from, to *field, related bool) pair {
	p := pair{from: from, to: to, fit: fitOf(from, to)}
	names, differing := compareNames(from, to)
	described := from.prose.Len() > 0 && to.prose.Len() > 0
	alike, within := likeness(from.prose, to.prose), overlap(from.prose, to.prose)
	shape := likeness(from.shape, to.shape)
	ownProse := from.hasOwnDescription() && to.hasOwnDescription()
	ownShape := shape >= 0.8 && from.hasOwnShape() && to.hasOwnShape()
	// A copied description, which still speaks of the old name alone, says nothing of the new field.
	stale := to.prose.IsSuperset(from.name) && !to.prose.HasAny(to.name.UnsortedList()...)
	fromPattern, fromFormat := from.form()
	toPattern, toFormat := to.form()

	switch {
	case described && within < 0.3 && !ownShape:
	case names == same:
		p.sure = related || ownShape || within >= 0.6 && ownProse ||
			!from.hasCommonName() && !to.hasCommonName() && (from.outermost || to.outermost)
	case from.Type == schemas.Boolean:
		p.sure = related && ownProse && alike == 1 && !stale
	case names == contained:
		p.sure = ownShape || ownProse && alike >= 0.7
	default:
		p.sure = related &&
			(ownShape && (names == shareAWord || shape == 1) ||
				ownProse && alike >= 0.85 && !stale && fromPattern == toPattern)
	}
	negated := from.Type == schemas.Boolean &&
		from.prose.SymmetricDifference(to.prose).HasAny("not", "no", "disable", "disabled", "skip") &&
		differing.Len() > 0
	switch {
	case differing.Intersection(polar).Len() > 0 || negated || !related && changesSides(from, to):
		p.doubt = cmp.Or(p.doubt, "the names may mean opposites")
	case from.refers() != to.refers() && differing.HasAny("name", "ref", "reference") && alike < 0.7 && !ownShape &&
		!from.prose.Intersection(to.prose).Has("name"):
		p.doubt = cmp.Or(p.doubt, "one may hold a value, and the other only name it")
	case from.path[0] != to.path[0]:
		p.doubt = cmp.Or(p.doubt, fmt.Sprintf("it would leave %s for %s", from.path[0].Name, to.path[0].Name))
	case from.Type == to.Type && fromFormat != toFormat && fromFormat != "" && toFormat != "" && !from.isNumber():
		p.doubt = cmp.Or(p.doubt, "the formats differ")
	}

	p.score = float64(names) + 2*alike + shape*min(2, float64(from.shape.Len()))
	p.reasons = []string{[]string{"", "the names share a word", "one name holds the other", "the names match"}[names]}
	if related {
		p.score += 0.5
	}
	if from.Type == to.Type {
		p.score += 0.25
	}
	if alike >= 0.3 {
		p.reasons = append(p.reasons, fmt.Sprintf("the descriptions are %.0f%% alike", 100*alike))
	}
	if shape >= 0.5 && from.shape.Len() > 1 {
		p.reasons = append(p.reasons, fmt.Sprintf("%.0f%% of their fields are the same", 100*shape))
	} else if from.Type == to.Type {
		p.reasons = append(p.reasons, "both are of type "+string(from.Type))
	}
	return p
}

// changesSides reports whether a field leaves one parent for another that may be its opposite.
func changesSides(from, to *field) bool {
	a, b := split(from.parent().String()), split(to.parent().String())
	return !a.IsSuperset(b) && !b.IsSuperset(a) && a.SymmetricDifference(b).Intersection(polar).Len() > 0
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

func overlaps(a, b *field) bool { return a.path.Covers(b.path) || b.path.Covers(a.path) }

func (p pair) excludes(other pair) bool {
	return overlaps(p.from, other.from) || overlaps(p.to, other.to)
}

// margin is the lead by which a pair must beat another that wants one of its fields.
const margin = 0.3

// choose returns the best pairs that take each field once, without those that have a close rival.
func choose(pairs []pair) (chosen []pair) {
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	for len(pairs) > 0 {
		best, tied := pairs[0], false
		pairs = slices.DeleteFunc(pairs[1:], func(other pair) bool {
			// A field inside the best pair's is another way to say the same.
			rival := other.from == best.from && !overlaps(other.to, best.to) ||
				other.to == best.to && !overlaps(other.from, best.from)
			tied = tied || rival && other.score > best.score-margin
			return best.excludes(other)
		})
		if !tied {
			chosen = append(chosen, best)
		}
	}
	return chosen
}
