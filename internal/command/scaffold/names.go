package scaffold

import "k8s.io/apimachinery/pkg/util/sets"

// agreement is how far two names agree.
type agreement int

const (
	unrelated agreement = iota
	shareAWord
	contained // one has all the words of the other
	same      // but for filler, units, and words that moved to a parent
)

func (a agreement) String() string {
	return []string{"", "the names share a word", "one name holds the other", "the names match"}[a]
}

func compareNames(from, to *field) (level agreement, differing words) {
	shared := 0
	for shared < min(len(from.path), len(to.path))-1 && from.path[shared] == to.path[shared] {
		shared++
	}
	a, b := from.wordsFrom(shared), to.wordsFrom(shared)
	missing, added := from.name.Difference(b), to.name.Difference(a)
	differing = missing.Union(added)
	tells := func(w words) bool { return telling(w).Len() > 0 }
	switch common := from.name.Intersection(b).Union(to.name.Intersection(a)); {
	case !tells(common) && differing.Len() > 0:
		return unrelated, differing
	case !tells(differing):
		return same, differing
	case !tells(missing) || !tells(added):
		return contained, differing
	}
	return shareAWord, differing
}

// namedAlike reports whether two objects have names that one thing could have had, as ref and templateRef are.
func namedAlike(from, to *field) bool {
	level, differing := compareNames(from, to)
	return (level >= contained || overlap(from.name, to.name) == 1) && differing.Intersection(polar).Len() == 0
}

// mentionOf returns a word of one field's name that another's description has, and its name doesn't.
func mentionOf(named, described *field) string {
	found := telling(named.name.Intersection(described.prose)).Difference(described.name).Difference(common)
	return append(sets.List(found), "")[0]
}

// changesSides reports whether a field leaves one parent for another that may be its opposite.
func changesSides(from, to *field) bool {
	a, b := from.in.field(from.parent()).wordsFrom(0), to.in.field(to.parent()).wordsFrom(0)
	return !a.IsSuperset(b) && !b.IsSuperset(a) && a.SymmetricDifference(b).Intersection(polar).Len() > 0
}
