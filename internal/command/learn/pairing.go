package learn

import (
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// pairing works out, from some links, which of the containers around them stand for each other.
type pairing struct {
	*trace
	// partner and firsts hold each pair under both of its fields. A first is a list with the value of its first item.
	partner, firsts map[*field]*field
	// count is the number of links at a field or in it, and shared that of those between two fields, in either order.
	count  map[*field]int
	shared map[link]int
	// images are the fields with which one shares a link.
	images map[*field][]*field
}

func (t *trace) pairing(links []link) *pairing {
	p := &pairing{
		trace: t, partner: map[*field]*field{}, firsts: map[*field]*field{},
		count: map[*field]int{}, shared: map[link]int{}, images: map[*field][]*field{},
	}
	for _, k := range links {
		p.tally(k)
	}
	singles := p.pairCollections(links)
	for _, s := range t.sides {
		for _, f := range s.Root.All() { // the outer ones first
			switch {
			case singles[f] && p.partner[f] == nil:
				if other := p.counterpart(f, f.Items); other != nil {
					p.firsts[f], p.firsts[other] = other, f
				}
			case f.Text != "" && f.Is(schemas.Object):
				p.join(f, p.counterpart(f, f))
			}
		}
	}
	return p
}

func (p *pairing) tally(k link) {
	for side, f := range k {
		for _, outer := range outward(f) {
			p.count[outer]++
			for _, image := range outward(k[1-side]) {
				if p.shared[link{outer, image}]++; p.shared[link{outer, image}] == 1 {
					p.images[outer] = append(p.images[outer], image)
				}
			}
		}
	}
}

// join does nothing if b is nil.
func (p *pairing) join(a, b *field) {
	if b != nil {
		p.partner[a], p.partner[b] = b, a
	}
}

// pairCollections pairs the lists and maps along each link, and returns the lists of which only one item shows.
func (p *pairing) pairCollections(links []link) (singles map[*field]bool) {
	singles = map[*field]bool{}
	var pairs []link
	votes := map[link]int{}
	for _, k := range links {
		around := [2][]*field{collectionsAround(k[0]), collectionsAround(k[1])}
		for side := range around {
			if len(around[side]) > len(around[1-side]) {
				around[side] = slices.DeleteFunc(around[side], func(list *field) bool {
					singles[list] = p.showsOneItem(list, k[side], k[1-side])
					return singles[list]
				})
			}
		}
		for i := 0; len(around[0]) == len(around[1]) && i < len(around[0]); i++ {
			pair := link{around[0][i], around[1][i]}
			if votes[pair]++; votes[pair] == 1 {
				pairs = append(pairs, pair)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b link) int { return votes[b] - votes[a] })
	for _, k := range pairs {
		if p.partner[k[0]] == nil && p.partner[k[1]] == nil {
			p.join(k[0], k[1])
		}
	}
	return singles
}

func (p *pairing) showsOneItem(list, f, target *field) bool {
	if !list.Is(schemas.List) || p.keys[list] != nil {
		return false
	}
	out := p.withTwoItems(list, f, target).Out
	return !slices.ContainsFunc(collectionsAround(target), func(other *field) bool {
		items, _ := other.In(out).([]any)
		members, _ := other.In(out).(object)
		return len(items)+len(members) > 1
	})
}

// counterpart returns the field that holds all that is in a list's item or in a text, or nil.
func (p *pairing) counterpart(unit, content *field) (best *field) {
	var most float64
	for _, image := range p.images[unit] {
		if p.shared[link{unit, image}] < p.count[unit] || !p.inOneScope(unit, image) {
			continue
		}
		score := 1 + p.likeness(content, image) + weight(2, content.Node.Type.Overlaps(image.Node.Type)) +
			weight(3, p.count[image] == p.count[unit]) + weight(0.5, unit.Name() == image.Name())
		if score > most {
			best, most = image, score
		}
	}
	return best
}

func weight(w float64, holds bool) float64 {
	if holds {
		return w
	}
	return 0
}

// likeness is the number of an object's fields that go to their namesakes in another, and a little more if the other
// appears with it.
func (p *pairing) likeness(f, image *field) (score float64) {
	for _, child := range f.Children {
		namesake := image.Child(child.Name())
		shared := p.shared[link{child, namesake}]
		alike := shared > 0 && (child.IsLeaf() == namesake.IsLeaf() || p.partner[child] == namesake)
		score += weight(1, alike && 2*shared > p.count[child] && 2*shared >= p.count[namesake])
	}
	if f.IsLeaf() {
		return score
	}
	// What appears with an object is its counterpart, that one's parents, and whatever the webhook adds inside it.
	appearing := f.Appearing()
	isOwn := p.count[image] == p.shared[link{f, image}] && (p.count[image] > 0 || p.count[f] == 0)
	isInnermost := !slices.ContainsFunc(appearing, func(other *field) bool { return other.Parent == image })
	if slices.Contains(appearing, image) && (isOwn || isInnermost || f.Name() == image.Name()) {
		score += 1.1 + float64(len(image.Path))/100
	}
	return score
}

// holdsMostOf reports whether an object is the innermost to get nearly all the values of another, and few others.
func (p *pairing) holdsMostOf(image, f *field) bool {
	holds := func(g *field) bool {
		shared := p.shared[link{f, g}]
		return shared > 2 && 5*shared >= 4*max(p.count[f], p.count[g])
	}
	return holds(image) && !slices.ContainsFunc(image.Children, holds) &&
		!slices.ContainsFunc(f.Children, func(g *field) bool {
			return p.count[g] == p.count[f]
		})
}

// holder returns the innermost field around f that no rule may lead into or out of, or nil.
func (p *pairing) holder(f *field) *field {
	for f = f.Parent; f != nil; f = f.Parent {
		other := p.partner[f]
		if f.Items != nil || p.firsts[f] != nil || f.Text != "" || other != nil && other.Text != "" {
			break
		}
	}
	return f
}

func (p *pairing) inOneScope(a, b *field) bool {
	x, y := p.holder(a), p.holder(b)
	return x == nil && y == nil || x != nil && y != nil && (p.partner[x] == y || p.firsts[x] == y)
}
