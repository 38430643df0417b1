package scaffold

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/internal/language/reuse"
)

func overlaps(a, b *field) bool { return a.path.Covers(b.path) || b.path.Covers(a.path) }

func (p pair) excludes(other pair) bool {
	return overlaps(p.from, other.from) || overlaps(p.to, other.to)
}

// margin is the lead by which a pair must beat another that wants one of its fields.
const margin = 0.3

// vies reports whether another pair wants one of p's fields. A field inside p's is another way to say the same.
func (p pair) vies(other pair) bool {
	return other.from == p.from && !overlaps(other.to, p.to) || other.to == p.to && !overlaps(other.from, p.from)
}

func (p pair) yieldsTo(other pair) bool { return p.vies(other) && other.score > p.score-margin }

// implies reports whether the fields of another pair would meet by their names below those of p.
func (p pair) implies(other pair) bool {
	from, _ := reuse.Below(other.from.path, p.from.path)
	to, _ := reuse.Below(other.to.path, p.to.path)
	return len(from) > 0 && slices.Equal(from, to)
}

// choose returns the best pairs that take each field once, without those that have a close rival.
func choose(pairs []pair) (chosen []pair) {
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	for len(pairs) > 0 {
		best := pairs[0]
		if !slices.ContainsFunc(pairs[1:], best.yieldsTo) {
			chosen = append(chosen, best)
		}
		pairs = slices.DeleteFunc(pairs[1:], best.excludes)
	}
	return chosen
}

func where[T any](all []T, wanted func(T) bool) (found []T) {
	for _, one := range all {
		if wanted(one) {
			found = append(found, one)
		}
	}
	return found
}

// outermostOf leaves out the pairs that one of some parents implies.
func outermostOf(pairs, parents []pair) []pair {
	return where(pairs, func(p pair) bool {
		return !slices.ContainsFunc(parents, func(parent pair) bool { return parent.implies(p) })
	})
}

// certain returns the pairs that have enough evidence, and no rival among all.
func certain(all []pair) []pair {
	sure := where(all, func(p pair) bool { return p.sure })
	unrivalled := where(sure, func(p pair) bool {
		return !slices.ContainsFunc(all, func(other pair) bool {
			// A description can't decide alone where another differs from it in just a few words.
			return !other.sure && p.yieldsTo(other) || p.names < contained && other.prose >= 0.7 && p.vies(other)
		})
	})
	return choose(outermostOf(unrivalled, where(unrivalled, func(p pair) bool { return p.doubt == "" })))
}
