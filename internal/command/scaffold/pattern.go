package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// occurrence is a rule cut in two: a parent with its counterpart, and what the rule says from there on.
type occurrence struct {
	*proposal
	parent, tail link
}

// groupBy returns the groups in the order of their first members.
func groupBy[T any](all []T, key func(T) string) (groups [][]T) {
	positions := map[string]int{}
	for _, one := range all {
		k := key(one)
		if _, known := positions[k]; !known {
			positions[k], groups = len(groups), append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], one)
	}
	return groups
}

func ruleKey(rule v1alpha1.Rule) string {
	text, _ := json.Marshal(rule) // a rule always encodes
	return string(text)
}

func withPaths(rule v1alpha1.Rule, from, to string) v1alpha1.Rule {
	rule.From, rule.To = from, to
	return rule
}

// single returns the proposals that could be cases of a pattern.
func (f *folding) single() []*proposal {
	return where(f.proposals, func(p *proposal) bool {
		return p.cases == nil && p.Rule.As == nil && p.Rule.Recur == ""
	})
}

// foldNamesakes makes one pattern of the rules that say the same of like fields in different parents.
func (f *folding) foldNamesakes() {
	goesTo := counterpartsIn(f.forth)
	var all []occurrence
	for _, p := range f.single() {
		all = append(all, occurrenceOf(p, goesTo))
	}
	for _, group := range groupBy(all, func(o occurrence) string {
		paths := o.paths()
		return fmt.Sprint(ruleKey(withPaths(o.Rule, o.tail.from.String(), o.tail.to.String())),
			f.from().Root.Find(paths.from).Type, f.to().Root.Find(paths.to).Type)
	}) {
		f.foldGroup(group)
	}
}

func occurrenceOf(p *proposal, goesTo counterparts) occurrence {
	from, to := p.paths().from, p.paths().to
	switch {
	case to == nil:
		return occurrence{p, link{from: parentOf(from)}, link{from: from[len(from)-1:]}}
	case from == nil:
		return occurrence{p, link{to: parentOf(to)}, link{to: to[len(to)-1:]}}
	}
	for n := len(from) - 1; n > 0; n-- {
		image := goesTo.of(from[:n])
		if !from[n].Each && reuse.Inside(to, image) && !to[len(image)].Each {
			return occurrence{p, link{from[:n], image}, link{from[n:], to[len(image):]}}
		}
	}
	return occurrence{p, link{}, link{from, to}}
}

// foldGroup tries one pattern for all, and failing that, one for each branch below what their parents share.
func (f *folding) foldGroup(group []occurrence) {
	if len(group) < 2 {
		return
	}
	head, tail := group[0].parent, group[0].tail
	var members []*proposal
	for _, o := range group {
		head = link{commonStart(head.from, o.parent.from), commonStart(head.to, o.parent.to)}
		members = append(members, o.proposal)
	}
	rule := withPaths(group[0].Rule, "", "")
	if tail.from != nil {
		rule.From = spellPattern(head.from, tail.from)
	}
	if tail.to != nil {
		rule.To = spellPattern(head.to, tail.to)
	}
	if !f.reachesUnexplained(head.from, tail, members) && f.replace(members, patternFor(rule, members, fewCases)) {
		return
	}
	for _, branch := range groupBy(group, func(o occurrence) string {
		return reuse.Key(o.parent.from[:min(len(o.parent.from), len(head.from)+1)]) +
			reuse.Key(o.parent.to[:min(len(o.parent.to), len(head.to)+1)])
	}) {
		if len(branch) < len(group) {
			f.foldGroup(branch)
		}
	}
}

// reachesUnexplained reports whether a pattern with two paths could move a further field where no Mapping shows it.
func (f *folding) reachesUnexplained(head schemas.Path, tail link, members []*proposal) bool {
	if tail.from == nil || tail.to == nil {
		return false
	}
	known := map[string]bool{}
	for _, m := range f.forth {
		known[reuse.Key(m.Field)] = true
	}
	for _, p := range members {
		known[reuse.Key(p.paths().from)] = true
	}
	for path := range f.from().Fields() {
		rest, _ := reuse.Below(path, head)
		end := len(rest) - len(tail.from)
		if end >= 0 && slices.Equal(rest[end:], tail.from) && !known[reuse.Key(path)] {
			return true
		}
	}
	return false
}

func commonStart(a, b schemas.Path) schemas.Path {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

func spellPattern(head, tail schemas.Path) string {
	return strings.Trim(head.String()+"."+reuse.Anywhere+"."+tail.String(), ".")
}

// fewCases is how many of a pattern's cases its comment names, where they are all alike.
const fewCases = 3

// patternFor returns the proposal of a pattern, with a comment that names some of its cases.
func patternFor(rule v1alpha1.Rule, members []*proposal, named int) *proposal {
	pattern := &proposal{Guess: Guess{rule, members[0].Evidence}}
	for _, p := range members {
		if p.cases == nil {
			pattern.cases = append(pattern.cases, p.Rule)
		}
		pattern.cases = append(pattern.cases, p.cases...)
	}
	if rule.From == "" || rule.To == "" {
		pattern.Rule.Todo = "give each that moved a rule of its own; the others are kept"
	}
	var places []string
	for _, c := range pattern.cases[:min(named, len(pattern.cases))] {
		places = append(places, cmp.Or(c.From, c.To))
	}
	if more := len(pattern.cases) - named; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	pattern.notes = wrapped("for "+strings.Join(places, ", "), ", ")
	return pattern
}

// commentWidth leaves room for the indent of a rule in 120 columns.
const commentWidth = 110

func wrapped(text, separator string) (lines []string) {
	for part := range strings.SplitAfterSeq(text, separator) {
		if last := len(lines) - 1; last >= 0 && len(lines[last]+part) <= commentWidth {
			lines[last] += part
		} else {
			lines = append(lines, part)
		}
	}
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}
