package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// site is a field and its counterpart, with rules below them.
type site struct {
	link
	step   *folding
	kind   schemas.Type
	shapes [2]words
	// guessed has the proposals below it by what they say from there on. It is empty if the author has written all.
	guessed map[string]*proposal
}

// leastReused is the number of rules from which as is shorter to read than the rules themselves.
const leastReused = 3

func (f *folding) sites() (sites []site) {
	ruled := sets.New[string]()
	for _, m := range f.forth {
		for n := 1; m.Rule != nil && n < len(m.Field); n++ {
			ruled.Insert(reuse.Key(m.Field[:n]))
		}
	}
	paths := make([]link, len(f.proposals))
	for i, p := range f.proposals {
		paths[i] = p.paths()
	}
	for _, m := range f.forth {
		if len(m.To) != 1 || !ruled.Has(reuse.Key(m.Field)) {
			continue
		}
		from, to := f.from().Root.Find(m.Field), f.to().Root.Find(m.To[0])
		if from == nil || to == nil {
			continue
		}
		s := site{link{m.Field, m.To[0]}, f, from.Type, [2]words{shapeOf(from), shapeOf(to)}, map[string]*proposal{}}
		for i, p := range f.proposals {
			if key, inside := s.keyOf(p.Rule, paths[i]); inside {
				s.guessed[key] = p
			}
		}
		sites = append(sites, s)
	}
	return sites
}

// keyOf returns what a rule says from the site on, if it stays within the site and isn't the site's own.
func (s site) keyOf(rule v1alpha1.Rule, paths link) (key string, inside bool) {
	from, fromWithin := reuse.Below(paths.from, s.from)
	to, toWithin := reuse.Below(paths.to, s.to)
	if paths.from != nil && !fromWithin || paths.to != nil && !toWithin || len(from)+len(to) == 0 {
		return "", false
	}
	return fmt.Sprint(fromWithin, toWithin, ruleKey(withPaths(rule, from.String(), to.String()))), true
}

// likeness is that of the two sites' fields, in the version in which they differ more. It is 0 unless one site has
// nearly all the fields of the other.
func (s site) likeness(other site) float64 {
	least := 1.0
	for side, shape := range s.shapes {
		if s.kind != other.kind || overlap(shape, other.shapes[side]) < 0.9 {
			return 0
		}
		least = min(least, likeness(shape, other.shapes[side]))
	}
	return least
}

// shared returns the proposals of s that another site has too, by their keys.
func (s site) shared(other site) (keys []string) {
	for key := range s.guessed {
		if other.guessed[key] != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// borrowing is a site that could take the rules of another.
type borrowing struct {
	site, source site
	likeness     float64
	// keys are those of the proposals that it would no longer need.
	keys []string
}

// foldReuse gives as to each site that has the fields and the rules of another, in this CRD or in an earlier one.
func (f *folding) foldReuse(own []site) {
	sources := where(slices.Concat(f.project.sites, own), func(s site) bool { return s.step.joinsVersionsOf(f) })
	var all []borrowing
	for _, s := range where(own, func(s site) bool { return len(s.guessed) >= leastReused }) {
		for _, source := range sources {
			if b, found := s.borrow(source); found {
				all = append(all, b)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b borrowing) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), len(b.keys)-len(a.keys),
			len(a.source.from)-len(b.source.from))
	})
	for _, b := range all {
		b.keys = where(b.keys, func(key string) bool { return slices.Contains(f.proposals, b.site.guessed[key]) })
		places := where(own, func(other site) bool {
			return !slices.ContainsFunc(b.keys, func(key string) bool { return other.guessed[key] == nil })
		})
		// A few rules in many places are shorter as patterns.
		if len(b.keys) >= leastReused && (len(b.keys) > len(places) || b.source.isSettled()) {
			f.reuse(b)
		}
	}
}

func (s site) isSettled() bool { return len(s.guessed) == 0 }

func (s site) borrow(source site) (b borrowing, found bool) {
	b = borrowing{site: s, source: source, keys: s.shared(source)}
	least := 0.7
	if source.isSettled() {
		b.keys, least = slices.Collect(maps.Keys(s.guessed)), 1
	}
	nested := s.step == source.step && (s.from.Covers(source.from) || source.from.Covers(s.from))
	if nested || len(b.keys) < leastReused {
		return b, false
	}
	b.likeness = s.likeness(source)
	return b, b.likeness >= least
}

func (f *folding) reuse(b borrowing) {
	var old []*proposal
	for _, key := range b.keys {
		old = append(old, b.site.guessed[key])
	}
	by := &proposal{Guess: Guess{Rule: b.site.rule()}}
	for _, p := range f.proposals {
		if p.Rule.From == by.Rule.From && p.Rule.To == by.Rule.To {
			by.Guess, old = p.Guess, append(old, p)
		}
	}
	if by.Rule.As != nil {
		return
	}
	as, source := &v1alpha1.As{Path: b.source.from.String()}, b.source.from.String()
	if b.source.step != f {
		as.CRD, source = b.source.step.crd.Name, fmt.Sprintf("a %s's %s", b.source.step.crd.Kind, source)
	}
	by.Rule.As = as
	reason := fmt.Sprintf("%.0f%% of its fields are those of %s, in both versions", 100*b.likeness, source)
	by.Evidence = strings.TrimPrefix(by.Evidence+"; "+reason, "; ")
	// What the author has decided there may not hold here, and there is no guess to compare it with.
	if b.source.isSettled() {
		by.Rule.Todo = "do the rules that you have there hold here too? If not, remove `as`"
		if !slices.Equal(b.source.from, b.source.to) {
			as.To = b.source.to.String()
		}
		f.change(f.replacing(old, by), anyOutcome)
	} else if !f.replace(old, by) && !slices.Equal(b.source.from, b.source.to) {
		as.To = b.source.to.String() // a pattern may have moved the source
		f.replace(old, by)
	}
}
