package lawtest

import (
	"iter"
	"slices"
)

// Trials yields those of all laws but ApplySafe, for a number of objects.
func (l *Loaded) Trials(seed uint64, objects int) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		m, versions := newValueMaker(newDice(seed, 1<<32)), l.VersionNames()
		for i := range objects {
			from := pick(m.dice, versions...)
			others := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return v == from })
			o, to := m.object(l.Problem, from), pick(m.dice, others...)
			route := []string{to}
			for range m.IntN(4) {
				route = append(route, pick(m.dice, versions...))
			}
			trials := []Trial{
				{Law: Lossless, Object: o, Route: route},
				{Law: LiveDataWins, Object: o, Route: route[:1], Edit: l.drawEdit(m, o, to)},
				{Law: Minimal, Object: o, Route: route[:1]},
				{Law: Pure, Object: o, Route: route[:1]},
				{Law: Total, Object: o, Route: route[:1], Other: m.object(l.Problem, to)},
			}
			if i%2 == 0 {
				trials[4].Object = m.spoil(clone(o)).(object)
			}
			if slices.ContainsFunc(trials, func(trial Trial) bool { return !yield(trial) }) {
				return
			}
		}
	}
}
