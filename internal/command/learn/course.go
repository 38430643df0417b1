package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// course is the learning of one CRD. With three or more versions, it must also find which of them a step should join.
type course struct {
	Subject
	*project
	// pairs has one for any two versions, and steps are those that form the tree.
	pairs, steps []*learner
}

// mostTrees bounds the search among the trees of many versions.
const mostTrees = 64

func (c *course) chooseSteps() {
	c.findPairs()
	trees := spanningTrees(c.pairs, len(c.CRD.Versions)-1)
	c.steps = trees[0]
	least := c.cost(c.steps)
	for _, tree := range trees[1:] {
		if least == 0 || c.Box.Stopped != nil {
			break
		}
		if cost := c.cost(tree); cost < least {
			c.steps, least = tree, cost
		}
	}
}

// findPairs puts the written steps first, and then the versions whose schemas differ least.
func (c *course) findPairs() {
	for _, step := range cmp.Or(c.Written, &v1alpha1.Conversion{}).Spec.Steps {
		if c.CRD.Version(step.From) != nil && c.CRD.Version(step.To) != nil {
			empty := v1alpha1.Step{From: step.From, To: step.To}
			c.pairs = append(c.pairs, &learner{course: c, step: empty, written: &step})
		}
	}
	distances, versions, written := map[*learner]int{}, c.CRD.OldestFirst(), len(c.pairs)
	for i, to := range versions {
		for _, from := range slices.Backward(versions[:i]) {
			l := &learner{course: c, step: v1alpha1.Step{From: from.Name, To: to.Name}}
			if !slices.ContainsFunc(c.pairs, func(other *learner) bool { return other.joins(from.Name, to.Name) }) {
				c.pairs, distances[l] = append(c.pairs, l), distance(from, to)
			}
		}
	}
	slices.SortStableFunc(c.pairs[written:], func(a, b *learner) int { return distances[a] - distances[b] })
}

func (l *learner) joins(a, b string) bool {
	return l.step.From == a && l.step.To == b || l.step.From == b && l.step.To == a
}

// distance is the number of fields that only one of two versions has.
func distance(a, b *schemas.Version) int {
	differing := map[string]bool{}
	for _, version := range []*schemas.Version{a, b} {
		for path, node := range version.Fields() {
			key := path.String() + " " + string(node.Type)
			differing[key] = !differing[key]
		}
	}
	maps.DeleteFunc(differing, func(_ string, differs bool) bool { return !differs })
	return len(differing)
}

// spanningTrees returns those that have the written steps, with the earliest pairs first.
func spanningTrees(pairs []*learner, size int) (trees [][]*learner) {
	var extend func(tree, rest []*learner)
	extend = func(tree, rest []*learner) {
		switch {
		case len(trees) == mostTrees || len(tree)+len(rest) < size:
		case len(tree) == size:
			trees = append(trees, tree)
		case connects(tree, rest[0].step.From, rest[0].step.To):
			extend(tree, rest[1:])
		default:
			extend(append(slices.Clip(tree), rest[0]), rest[1:])
			if rest[0].written == nil {
				extend(tree, rest[1:])
			}
		}
	}
	extend(nil, pairs)
	return trees
}

func connects(tree []*learner, from, to string) bool {
	for i, l := range tree {
		next := map[string]string{l.step.From: l.step.To, l.step.To: l.step.From}[from]
		if next != "" && connects(slices.Delete(slices.Clone(tree), i, i+1), next, to) {
			return true
		}
	}
	return from == to
}

// cost is the number of fields that a tree's rules don't explain.
func (c *course) cost(tree []*learner) (fields int) {
	for _, l := range tree {
		if l.converter == nil {
			l.learn()
		}
		fields += l.doubts()
	}
	const routeMayExplain = 1000
	if fields > 0 {
		return fields + routeMayExplain
	}
	return len(c.detours(tree))
}

// detours compares the webhook with the routes that take several steps of a tree.
func (c *course) detours(tree []*learner) (groups []probe.Group) {
	var converter *convert.Converter
	for _, l := range c.pairs {
		if slices.Contains(tree, l) {
			continue
		}
		if converter == nil {
			converter, _ = convert.Compile(c.CRD, c.resolved(conversionOf(tree)))
		}
		l.survey()
		for side, s := range l.sides {
			if l.fresh[side] == nil {
				l.fresh[side] = s.Fresh(c.Count/2, nil)
			}
			own := s.Back.Ignored
			for _, step := range tree {
				s.Back.Ignored = slices.Concat(s.Back.Ignored, step.sides[0].Ignored, step.sides[1].Ignored)
			}
			groups = append(groups, probe.Grouped(s.Mismatches(converter, l.trials(side)))...)
			s.Back.Ignored = own
		}
	}
	return groups
}

func (c *course) question() {
	doubts := 0
	// What one step says of a version's empty values holds for the others too.
	together, _ := convert.Compile(c.CRD, c.resolved(conversionOf(c.steps)))
	for _, l := range c.steps {
		for side := 0; side < 2 && len(c.steps) > 1; side++ {
			for _, g := range probe.Grouped(l.sides[side].Mismatches(together, l.trials(side))) {
				if !g.Partial {
					l.unexplained = append(l.unexplained, g.Mismatch)
				}
			}
		}
		l.tryEdges()
		doubts += l.doubts()
	}
	var detours []probe.Group
	if doubts == 0 { // or they would only repeat those
		detours = c.detours(c.steps)
	}
	for _, l := range c.steps {
		l.question()
	}
	for _, g := range detours[:min(1, len(detours))] {
		c.steps[0].remark("by way of several steps, the rules give something else than the webhook", &g.Mismatch)
	}
}
