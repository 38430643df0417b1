package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// edge is two fields of which one has an effect on the other.
type edge struct {
	link
	// strengths are by the side of the field that has the effect. They are 0 for none, and else above probe's.
	strengths [2]int
}

const (
	faint = 1 + int(probe.Faint)
	exact = 1 + int(probe.Exact)
)

// trace is where the webhook takes the values of the leaves.
type trace struct {
	*learner
	edges []*edge
	// links are the fields that stand for each other. sources are, by their side, further fields that write to one of
	// those, and copies further fields that one of those writes to.
	links           []link
	sources, copies [2][]link
	// whole are converted with all in them, and covered are converted along with another field.
	whole, covered map[*field]bool
	// keys are by their list, and separators by the list whose items they join.
	keys       map[*field]*field
	separators map[*field]string
	splits     []rule
	// twice has, by a list, the trial of two items.
	twice map[*field]*probe.Trial
}

func (l *learner) trace() *trace {
	t := &trace{
		learner: l, whole: map[*field]bool{}, covered: map[*field]bool{}, keys: map[*field]*field{},
		separators: map[*field]string{}, twice: map[*field]*probe.Trial{},
	}
	t.findEdges()
	t.tryFurtherValues()
	t.findEdges()
	t.findKeys()
	t.findWholes()
	t.findSplits()
	t.chooseLinks()
	t.findJoinedLists()
	t.linkEmptyItems()
	return t
}

func (t *trace) extras(side int) int { return len(t.sources[side]) }

func (t *trace) findEdges() {
	t.edges = nil
	known := map[link]*edge{}
	for side, s := range t.sides {
		for _, f := range leavesOf(s.Root) {
			for _, effect := range f.Effects() {
				k := t.linked(f, effect.Target)
				if known[k] == nil {
					known[k] = &edge{link: k}
					t.edges = append(t.edges, known[k])
				}
				known[k].strengths[side] = max(known[k].strengths[side], 1+int(effect.Strength))
			}
		}
	}
}

// each yields the edges that are more than faint, with the side of their source, unless one of their fields is covered.
func (t *trace) each(yield func(*edge, int) bool) {
	for _, e := range t.edges {
		for side, strength := range e.strengths {
			if strength > faint && !t.covered[e.link[0]] && !t.covered[e.link[1]] && !yield(e, side) {
				return
			}
		}
	}
}

// findKeys finds the fields of items that become the keys of a map.
func (t *trace) findKeys() {
	for e, side := range t.each {
		key, byKey := e.link[side], e.link[1-side]
		if !byKey.Is(schemas.Map) || !key.Parent.IsItem() || !key.Parent.Parent.Is(schemas.List) {
			continue
		}
		list := key.Parent.Parent
		t.keys[list], list.Key, t.covered[key] = key, key, true
		if echo := byKey.Items.Child(key.Name()); echo != nil {
			t.covered[echo] = true
		}
		t.links = append(t.links, t.linked(list, byKey))
	}
}

// findWholes finds the objects and the lists that are copied into a field with a looser schema.
func (t *trace) findWholes() {
	var found []link
	votes := map[link]int{}
	for e, side := range t.each {
		source, target := e.link[side], e.link[1-side]
		trial := effective(source, target)
		for _, loose := range outward(target) {
			if trial == nil || !loose.IsOpaque() && !loose.Is(schemas.Map) {
				continue
			}
			for _, f := range outward(source)[1:] {
				differs := f.Node.Type != loose.Node.Type && f.Node.Type.Overlaps(loose.Node.Type)
				if k := t.linked(f, loose); differs && probe.Same(f.In(trial.In), loose.In(trial.Out)) {
					if votes[k]++; votes[k] == 1 {
						found = append(found, k)
					}
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b link) int { return votes[b] - votes[a] })
	for _, k := range found {
		if !t.covered[k[0]] && !t.covered[k[1]] && !t.whole[k[0]] && !t.whole[k[1]] {
			t.takeWhole(k)
			t.links = append(t.links, k)
		}
	}
}

func (t *trace) takeWhole(k link) {
	for _, f := range k {
		t.whole[f] = true
		for _, inner := range f.All()[1:] {
			t.covered[inner] = true
		}
	}
}

// effectives returns the trials of a leaf in which a target has a value.
func effectives(f, target *field) []*probe.Trial {
	return slices.DeleteFunc(slices.Clone(f.Trials), func(t *probe.Trial) bool {
		return probe.IsEmpty(t.Value) && !f.Is(schemas.Boolean) || probe.IsEmpty(target.In(t.Out))
	})
}

// effective returns the first of those, or nil.
func effective(f, target *field) *probe.Trial { return append(effectives(f, target), nil)[0] }

func (e *edge) isMutual() bool { return min(e.strengths[0], e.strengths[1]) > 0 }

// rank is higher for the edge that is likelier to join two fields that stand for each other.
func (e *edge) rank() (rank int) {
	if e.isMutual() {
		rank = 100
	}
	a, b := outward(e.link[0]), outward(e.link[1])
	for i := 0; i < min(len(a), len(b), 9) && a[i].Name() == b[i].Name(); i++ {
		rank++
	}
	return rank + 10*(e.strengths[0]+e.strengths[1])
}

// chooseLinks gives each leaf at most one counterpart.
func (t *trace) chooseLinks() {
	slices.SortStableFunc(t.edges, func(a, b *edge) int { return cmp.Compare(b.rank(), a.rank()) })
	taken := maps.Clone(t.whole)
	var rest []*edge
	for _, e := range t.edges {
		a, b := e.link[0], e.link[1]
		switch {
		case t.covered[a] || t.covered[b] || !a.IsLeaf() || !b.IsLeaf():
		case max(e.strengths[0], e.strengths[1]) == faint && !e.isMutual():
		case taken[a] || taken[b]:
			rest = append(rest, e)
		default:
			taken[a], taken[b], t.links = true, true, append(t.links, e.link)
		}
	}
	for _, e := range rest {
		for side, strength := range e.strengths {
			source, target := e.link[side], e.link[1-side]
			switch {
			case strength <= faint || taken[source] && taken[target] || t.whole[source] || t.whole[target]:
			case taken[target] && source.Is(schemas.Boolean) && !target.Is(schemas.Boolean):
				// It is a flag that the target reads.
			case taken[target]:
				taken[source], t.sources[side] = true, append(t.sources[side], e.link)
			default:
				taken[target], t.copies[side] = true, append(t.copies[side], e.link)
			}
		}
	}
}

// linkEmptyItems is for the lists and maps whose items have no value that shows in the other version.
func (t *trace) linkEmptyItems() {
	traced := maps.Clone(t.covered)
	for _, k := range slices.Concat(t.links, t.sources[0], t.sources[1], t.copies[0], t.copies[1]) {
		for _, f := range slices.Concat(outward(k[0]), outward(k[1])) {
			traced[f] = true
		}
	}
	for _, s := range t.sides {
		for _, f := range s.Root.All() {
			appearing := slices.DeleteFunc(f.Appearing(), func(g *field) bool { return traced[g] })
			i := slices.IndexFunc(appearing, isText)
			if isText(f) {
				i = len(appearing) - 1
			}
			if i >= 0 && !traced[f] && f.Is(schemas.Object) {
				t.links = append(t.links, t.linked(f, appearing[i]))
				for _, g := range slices.Concat(outward(f), outward(appearing[i])) {
					traced[g] = true
				}
			}
			if !f.IsItem() || traced[f] || traced[f.Parent] {
				continue
			}
			i = slices.IndexFunc(appearing, func(g *field) bool { return g.Items != nil })
			var other *field
			switch {
			case i >= 0 && appearing[i].Node.Type == f.Parent.Node.Type:
				t.links, other = append(t.links, t.linked(f.Parent, appearing[i])), appearing[i]
			case i < 0 && len(appearing) > 0 && f.Is(schemas.Object):
				other = appearing[len(appearing)-1]
				t.links = append(t.links, t.linked(f, other))
			default:
				continue
			}
			traced[f.Parent], traced[other] = true, true
		}
	}
}
