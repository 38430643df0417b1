package scaffold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// A field that both versions have needs no rule, and yet the two may be different things: the old one has moved away,
// or another has taken its place, or both.

// contest is two fields that meet by their names, with the open field that most resembles each. Those may be nil.
type contest struct {
	from, to *field
	// refuge is where from may have gone, and successor what may have become to.
	refuge, successor *field
}

// resemblance is from 0 to 1, and is 0 where the schemas have nothing to compare.
func resemblance(from, to *field) float64 {
	var sum, count float64
	for _, traits := range [][2]words{{from.prose, to.prose}, {from.shape, to.shape}} {
		if traits[0].Len() > 0 && traits[1].Len() > 0 {
			sum, count = sum+likeness(traits[0], traits[1]), count+1
		}
	}
	return sum / max(1, count)
}

// versionInPath returns the name of the other version, if one of the two fields lies in an object of that name.
func versionInPath(from, to *field) string {
	for _, sides := range [][2]*field{{from, to}, {to, from}} {
		if name := sides[1].in.Name; slices.Contains(sides[0].parent(), schemas.Segment{Name: name}) {
			return name
		}
	}
	return ""
}

// claim is how strongly the schemas say that two fields are one.
func claim(from, to *field) float64 {
	if versionInPath(from, to) != "" {
		return resemblance(from, to) + 0.5
	}
	return resemblance(from, to)
}

// contenders returns the open fields that could take the place of a linked one in their own version. twin is the
// linked field in the other version.
func contenders(open []*field, place schemas.Path, twin *schemas.Node) []*field {
	return where(open, func(f *field) bool {
		describedSo := f.Structural.Description == twin.Structural.Description && f.hasOwnDescription()
		if f.Type != twin.Type || lastName(f.path) != lastName(place) && !describedSo {
			return false
		}
		rest, near := reuse.Below(f.path, parentOf(place))
		return near && !rest.HasEach() && !place.Covers(f.path)
	})
}

func strongest(fields []*field, strength func(*field) float64) *field {
	if fields == nil {
		return nil
	}
	return slices.MaxFunc(fields, func(a, b *field) int { return cmp.Compare(strength(a), strength(b)) })
}

// contestOf returns false if no open field contends for either of two linked ones.
func (g *guesser) contestOf(l link) (c contest, alone, found bool) {
	from, to := g.from.Root.Find(l.from), g.to.Root.Find(l.to)
	if from == nil || to == nil || l.from[len(l.from)-1].Each || lastName(l.from) != lastName(l.to) {
		return c, false, false
	}
	refuges, successors := contenders(g.added, l.to, from), contenders(g.gone, l.from, to)
	if refuges == nil && successors == nil {
		return c, false, false
	}
	c.from, c.to = g.from.field(l.from), g.to.field(l.to)
	c.refuge = strongest(refuges, func(f *field) float64 { return claim(c.from, f) })
	c.successor = strongest(successors, func(f *field) float64 { return claim(f, c.to) })
	return c, len(refuges) == 1 && len(successors) == 1, true
}

// lead is by how much the two crossing moves beat the two straight ones.
func (c contest) lead() float64 {
	return claim(c.from, c.refuge) + claim(c.successor, c.to) - resemblance(c.from, c.to) -
		resemblance(c.successor, c.refuge)
}

// clearLead is more than a reworded description or one more field gives.
const clearLead = 0.15

// moves returns the pairs that the evidence puts in place of the link, and whether it leaves no doubt.
func (c contest) moves() (moves [][2]*field, sure bool) {
	straight := resemblance(c.from, c.to)
	beats := func(move [2]*field, least float64) bool {
		exact := resemblance(move[0], move[1]) >= least || versionInPath(move[0], move[1]) != ""
		return exact && claim(move[0], move[1]) > straight
	}
	out, in := [2]*field{c.from, c.refuge}, [2]*field{c.successor, c.to}
	if c.refuge != nil && c.successor != nil {
		if c.lead() < clearLead {
			return nil, false
		}
		return [][2]*field{out, in}, beats(out, 0.95) && beats(in, 0.95)
	}
	if c.refuge == nil {
		out = in
	}
	if beats(out, 0.8) && claim(out[0], out[1])-straight >= clearLead {
		return [][2]*field{out}, false
	}
	return nil, false
}

// displace gives rules to the first two fields that meet by their names against the evidence, if there are any.
func (g *guesser) displace() bool {
	for _, l := range g.byName {
		c, alone, found := g.contestOf(l)
		if !found {
			continue
		}
		moves, sure := c.moves()
		var pairs []pair
		for _, move := range moves {
			p := weigh(move[0], move[1], true)
			p.rules, sure = p.rules[:1], sure && alone && p.doubt == ""
			if name := versionInPath(move[0], move[1]); name != "" {
				p.reasons = append(p.reasons, "a parent is named for "+name)
			}
			p.reasons = append(p.reasons, fmt.Sprintf("the two fields at %s are less alike", l.from))
			pairs = append(pairs, p)
		}
		var doubt string
		if !sure {
			doubt = fmt.Sprintf("is %s another field in %s? If it isn't, give it a rule to %s", l.from, g.to.Name, l.to)
		}
		var more []Guess
		for _, p := range pairs {
			more = append(more, p.guesses(doubt)...)
		}
		if more != nil && g.add(more) {
			return true
		}
	}
	return false
}

// mayCross returns a doubt if two namesakes could as well cross over with a third that both versions have.
func (g *guesser) mayCross(p pair) string {
	name := lastName(p.from.path)
	if !p.sure || p.related || name != lastName(p.to.path) {
		return ""
	}
	for depth := len(p.from.parent()) - 1; depth >= len(p.from.scope()); depth-- {
		from := p.from.path[:depth].Child(name)
		to := g.goesTo.of(from)
		if to == nil || g.to.Root.Find(to) == nil || !reuse.Inside(p.to.path, parentOf(to)) {
			continue
		}
		c := contest{g.from.field(from), g.to.field(to), p.to, p.from}
		if c.from.Type == p.from.Type && c.lead() > -clearLead {
			return fmt.Sprintf("are these one field? It fits as well that they cross over with %s", from)
		}
	}
	return ""
}
