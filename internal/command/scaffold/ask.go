package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// ask leaves a question on each field that is still open.
func (g *guesser) ask() {
	all := g.pairs()
	for i, p := range all {
		if !p.isLikely() && g.isOnlyChange(p) {
			all[i].onlyChange = true
			all[i].reasons = append(all[i].reasons, "nothing else in their parent has changed")
		}
	}
	likely := where(all, pair.isLikely)
	parents := where(likely, func(p pair) bool { return p.names >= contained && p.sharesFields() })
	asked := slices.Concat(g.differing, choose(outermostOf(likely, parents)))
	for _, p := range g.aliases() {
		if !slices.ContainsFunc(asked, p.excludes) && g.loads(p.guesses("")) {
			asked = append(asked, p)
		}
	}
	for _, p := range asked {
		p.rules = p.rules[:1]
		g.guesses = append(g.guesses,
			p.guesses(cmp.Or(p.doubt, "are these one field? If not, give each a rule of its own"))...)
	}
	g.look()
	for _, f := range slices.Concat(g.gone, g.added) {
		rule, other, key := v1alpha1.Rule{From: f.path.String()}, g.to, "to"
		if f.in == g.to {
			rule, other, key = v1alpha1.Rule{To: f.path.String()}, g.from, "from"
		}
		rule.Todo = fmt.Sprintf("add `%s` if it moved; if not, it is kept", key)
		if f.outermost {
			g.guesses = append(g.guesses, Guess{rule, "nothing in " + other.Name + " is clearly the same"})
		}
	}
}

// isLikely reports whether a pair is worth a question. A type in common is no reason for one.
func (p pair) isLikely() bool {
	from, to := p.from, p.to
	switch {
	case p.sure || p.onlyChange:
		return true
	case from.path[0] != to.path[0] || p.stray:
		return false
	case p.names == same && !contradict(from, to) && (!from.hasCommonName() || from.outermost || to.outermost):
		return true
	case p.related && from.outermost && to.outermost:
		return p.names >= shareAWord || p.prose >= 0.5 || p.sharesFields() || p.sharesValues ||
			p.mention != "" && p.prose >= 0.2 && p.doubt == ""
	}
	describedAlike := p.prose >= 0.3 || from.Type == to.Type && overlap(from.prose, to.prose) >= 0.6
	return p.names >= shareAWord && (describedAlike || p.sharesFields() || p.sharesValues) ||
		p.prose >= 0.75 && p.hasOwnProse()
}

// isOnlyChange reports whether one field is all that a parent has lost, and the other all that it has gained.
func (g *guesser) isOnlyChange(p pair) bool {
	only := func(f *field, among []*field) bool {
		return f.outermost && !slices.ContainsFunc(among, func(other *field) bool {
			return other != f && slices.Equal(other.parent(), f.parent())
		})
	}
	return p.related && p.from.Type == p.to.Type && p.doubt == "" && !contradict(p.from, p.to) &&
		only(p.from, g.gone) && only(p.to, g.added)
}
