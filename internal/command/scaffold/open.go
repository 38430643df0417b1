package scaffold

import (
	"cmp"
	"math"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// A pattern that ends with ** also takes the fields that a later schema adds, so it must be worth that.
const (
	leastCodecCases    = 3
	leastOneSidedCases = 5
)

// foldCodecs makes one open pattern of the rules that give fields of many names one codec, and don't move them.
func (f *folding) foldCodecs() {
	inPlace := where(f.single(), func(p *proposal) bool {
		r, paths := p.Rule, p.paths()
		hasCodec := r.List+r.Duration+r.Text+r.KeyBy+r.Wrap != ""
		return hasCodec && slices.Equal(withoutEach(paths.from), withoutEach(paths.to))
	})
	for _, group := range groupBy(inPlace, func(p *proposal) string { return ruleKey(optionsOf(&p.Rule)) }) {
		names := groupBy(group, func(p *proposal) string { return lastName(p.paths().from) })
		if len(names) < leastCodecCases {
			continue
		}
		head := parentOf(group[0].paths().from)
		for _, p := range group {
			head = commonStart(commonStart(head, parentOf(p.paths().from)), parentOf(p.paths().to))
		}
		pattern := spellPattern(head, nil)
		f.replace(group, patternFor(withPaths(group[0].Rule, pattern, pattern), group, fewCases))
	}
}

// oneSided is the questions on the fields that only one version has.
type oneSided struct {
	// others are those of the other version.
	others []*proposal
	goesTo counterparts
	// mappings picks that version's of an outcome.
	mappings func(*outcome) *[]convert.Mapping
}

// foldOneSided asks once for all the fields that an object has gained, if it has lost few, and the other way round.
// The few keep their own questions, whose answers name any field that has moved.
func (f *folding) foldOneSided() {
	gone := where(f.proposals, func(p *proposal) bool { return p.Rule.To == "" })
	added := where(f.proposals, func(p *proposal) bool { return p.Rule.From == "" })
	forth := func(o *outcome) *[]convert.Mapping { return &o.forth }
	back := func(o *outcome) *[]convert.Mapping { return &o.back }
	f.foldBelow(nil, gone, oneSided{added, counterpartsIn(f.forth), forth})
	f.foldBelow(nil, added, oneSided{gone, counterpartsIn(f.back), back})
}

// covering returns the outcome once a pattern also covers the fields below head that have no question yet, because
// they lie in an undecided pair.
func (side oneSided) covering(head schemas.Path, o outcome) outcome {
	mappings := side.mappings(&o)
	*mappings = slices.Clone(*mappings)
	for i, m := range *mappings {
		if m.Unmentioned && m.Rival == nil && reuse.Inside(m.Field, head) {
			(*mappings)[i].Unmentioned = false
			o.problems--
		}
	}
	return o
}

// foldBelow tries one pattern for the questions below a head, and failing that, one for each of the head's fields.
func (f *folding) foldBelow(head schemas.Path, questions []*proposal, side oneSided) {
	if len(questions) < leastOneSidedCases {
		return
	}
	if len(head) > 0 {
		head = parentOfAll(questions)
		image := side.goesTo.of(head)
		others := where(side.others, func(p *proposal) bool {
			return slices.ContainsFunc(p.fields(), func(path schemas.Path) bool { return reuse.Inside(path, image) })
		})
		if image != nil && len(questions) >= leastOneSidedCases*len(others) &&
			f.change(f.replacing(questions, openQuestion(head, questions)), side.covering(head, f.outcome).equal) {
			return
		}
	}
	deeper := where(questions, func(p *proposal) bool { return len(parentOfAll([]*proposal{p})) > len(head) })
	next := func(p *proposal) schemas.Path { return p.fields()[0][:len(head)+1] }
	for _, branch := range groupBy(deeper, func(p *proposal) string { return reuse.Key(next(p)) }) {
		f.foldBelow(next(branch[0]), branch, side)
	}
}

func openQuestion(head schemas.Path, questions []*proposal) *proposal {
	rule := v1alpha1.Rule{From: spellPattern(head, nil)}
	if questions[0].Rule.From == "" {
		rule.From, rule.To = "", rule.From
	}
	pattern := patternFor(rule, questions, math.MaxInt)
	pattern.Rule.Todo += ", as is any field that later has no counterpart here"
	return pattern
}

// fields returns those that a proposal with one path is for.
func (p *proposal) fields() (paths []schemas.Path) {
	rules := p.cases
	if rules == nil {
		rules = []v1alpha1.Rule{p.Rule}
	}
	for _, rule := range rules {
		paths = append(paths, pathOf(cmp.Or(rule.From, rule.To)))
	}
	return paths
}

func parentOfAll(questions []*proposal) schemas.Path {
	parent := questions[0].fields()[0]
	for _, p := range questions {
		for _, path := range p.fields() {
			parent = commonStart(parent, parentOf(path))
		}
	}
	return parent
}
