package learn

import (
	"slices"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
)

const (
	// mostRounds bounds how often the rules change and are confirmed anew.
	mostRounds = 6
	// mostFailures is the number of fields in one round after which no more are shrunk, as that takes calls.
	mostFailures = 24
)

// repair compares the rules with the webhook and mends them, until fresh objects show nothing new.
func (l *learner) repair() {
	failed := map[*field]bool{}
	l.sides[0].LacksSource, l.sides[1].LacksSource = l.lacksSource, l.lacksSource
	for round := range mostRounds {
		mended := false
		l.unexplained = nil
		// A trial of one field needs no shrinking, so what those show is mended before any fresh object is made.
		if round > 0 {
			l.addFresh()
		}
		for side, s := range l.sides {
			for _, g := range probe.Grouped(s.Mismatches(l.converter, l.trials(side))) {
				m, shows := l.again(side, g.Mismatch)
				if !shows {
					continue
				}
				// No API server stores such an object, so it is enough to explain what is easy to.
				if m.Partial {
					mended = round == 0 && l.mend(side, m) || mended
					continue
				}
				if len(l.unexplained) < mostFailures && (!failed[m.Target] || m.Field == nil) {
					m = s.Shrink(l.converter, m)
					l.examples[side] = append(l.examples[side], m.Trial)
					if round < mostRounds-1 && !failed[m.Target] && l.mend(side, m) {
						mended = true
						continue
					}
				}
				failed[m.Target], l.unexplained = true, append(l.unexplained, m)
			}
		}
		if mended {
			clear(failed)
		} else if round > 0 {
			return
		}
	}
}

func (l *learner) lacksSource(m probe.Mismatch) bool {
	return slices.ContainsFunc(outward(m.Target), func(f *field) bool {
		source := l.partner[f]
		return source != nil && slices.ContainsFunc(outward(source), func(g *field) bool {
			return g.IsLacking(m.In, f == m.Target && g == source)
		})
	})
}

// addFresh makes all the objects at first, and later some for the rules that have changed since.
func (l *learner) addFresh() {
	for side, s := range l.sides {
		var focus []*field
		for _, r := range l.rules {
			if f := r.fields[side]; f != nil {
				leaves := f.All()
				focus = append(focus, f, leaves[len(leaves)/2], leaves[len(leaves)-1])
			}
		}
		count := l.Count
		if len(l.fresh[side]) > l.Count/2 {
			count /= 4
		}
		l.fresh[side] = append(l.fresh[side], s.Fresh(count, focus)...)
	}
}

// again reports whether a mismatch still shows, as the rules may have been mended since.
func (l *learner) again(side int, m probe.Mismatch) (probe.Mismatch, bool) {
	for _, now := range l.sides[side].Mismatches(l.converter, []*probe.Trial{m.Trial}) {
		if now.Target == m.Target && now.Partial == m.Partial {
			return now, true
		}
	}
	return m, false
}

// fault is a field that the rules get wrong in a trial.
type fault struct {
	*probe.Trial
	target *field
}

func (l *learner) faults(converter *convert.Converter, trials [2][]*probe.Trial) map[fault]bool {
	found := map[fault]bool{}
	for side, s := range l.sides {
		for _, m := range s.Mismatches(converter, trials[side]) {
			found[fault{m.Trial, m.Target}] = true
		}
	}
	return found
}

// mend takes the first proposal that explains a mismatch and breaks nothing nearby, or else the one that explains most.
func (l *learner) mend(side int, m probe.Mismatch) bool {
	text, _ := m.Webhook.(string)
	if w := (writing{m.Trial, text}); m.Target.Parent == nil && isDocument(w) && m.Place[1] == "annotations" {
		l.addLegacy(l.sides[side], m.Place[2], []writing{w})
		return true
	}
	var best proposal
	var bestConverter *convert.Converter
	var example [2][]*probe.Trial
	example[side] = []*probe.Trial{m.Trial}
	most := 0
	for _, p := range l.proposals(side, m) {
		converter, problems := l.compile(p.rules)
		if len(problems) > 0 || l.faults(converter, example)[fault{m.Trial, m.Target}] {
			continue
		}
		trials := l.near(p.about)
		before, after := l.faults(l.converter, trials), l.faults(converter, trials)
		broken := 0
		for f := range after {
			broken += int(weight(1, !before[f]))
		}
		if gain := len(before) - len(after); gain > most || broken == 0 {
			best, bestConverter, most = p, converter, gain
		}
		if broken == 0 {
			break
		}
	}
	if bestConverter != nil {
		l.rules, l.converter = best.rules, bestConverter
	}
	return bestConverter != nil
}

// near returns the trials that a change to the rule of a field is likeliest to show in.
func (l *learner) near(f *field) (trials [2][]*probe.Trial) {
	const fewEnough, mostFresh = 200, 40
	for side, s := range l.sides {
		trials[side] = slices.Concat(l.examples[side], l.fresh[side][:min(mostFresh, len(l.fresh[side]))])
		if len(s.Trials) <= fewEnough {
			trials[side] = append(trials[side], s.Trials...)
			continue
		}
		own := f
		for own.Survey != s && l.partner[own] == nil {
			own = own.Parent
		}
		if own.Survey != s {
			own = l.partner[own]
		}
		for _, t := range s.Trials {
			if t.Field != nil && (own.Within(t.Field) || t.Field.Within(own) && len(t.Field.Path) <= len(own.Path)+2) {
				trials[side] = append(trials[side], t)
			}
		}
	}
	return trials
}

// ruleAt returns the position of the rule that names a field as its own, or -1.
func (l *learner) ruleAt(rules []rule, f *field) int {
	side := l.sideOf(f)
	return slices.IndexFunc(rules, func(r rule) bool {
		borrows := side == 0 && r.Copy == "up" || side == 1 && (r.Copy == "down" || r.Alias)
		isHolder := r.Split != nil && len(f.Children) > 0 || r.fields[1-side] != nil && l.partner[f] != nil &&
			r.List+r.Copy == "" && r.fields[1-side] != l.partner[f]
		return r.fields[side] == f && !borrows && !isHolder
	})
}

// changed returns the rules with a change to that of a field, which gets one if it has none.
func (l *learner) changed(rules []rule, f *field, change func(*rule)) []rule {
	rules = slices.Clone(rules)
	i := l.ruleAt(rules, f)
	if i < 0 {
		i, rules = len(rules), append(rules, ruleFor(l.linked(f, l.partner[f])))
	}
	change(&rules[i])
	return rules
}
