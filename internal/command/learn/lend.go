package learn

import (
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// A field with no schema may hold a type that has one elsewhere: the object around it, as in a tree, or the spec of
// another CRD. Each such type is put in the field, with values that its rules would change.

// model is a pair of objects that have rules in them.
type model struct {
	*learner
	link
	// singles are, for each side, a value for each of some rules. witnesses have all of those in one, or are nil.
	singles   [2][]any
	witnesses [2]any
}

const mostModels, mostWitnessed = 24, 12

// showcase returns a trial for each rule that has a field on one side.
func (l *learner) showcase(side int) (trials []*probe.Trial) {
	for _, r := range l.rules {
		f := r.fields[side]
		if f == nil {
			continue
		}
		var best *probe.Trial
		for _, leaf := range leavesOf(f) {
			if other := l.partner[leaf]; other != nil && effective(leaf, other) != nil {
				best = effective(leaf, other)
				break
			}
			if best == nil && len(leaf.Trials) > 0 {
				best = leaf.Trials[0]
			}
		}
		if best != nil {
			trials = append(trials, best)
		}
	}
	return append(trials, l.shown[side]...)
}

// models returns those that are no deeper than some depth, the outermost first.
func (l *learner) models(depth int) (models []model) {
	showcases := [2][]*probe.Trial{l.showcase(0), l.showcase(1)}
	for _, f := range l.sides[0].Root.All()[1:] {
		m := model{learner: l, link: link{f, l.partner[f]}}
		if len(f.Path) > depth || !f.Is(schemas.Object) || !m.link[1].Is(schemas.Object) || f.Guessed {
			continue
		}
		for side, own := range m.link {
			inside := slices.DeleteFunc(slices.Clone(showcases[side]), func(t *probe.Trial) bool {
				return t.Field == own || !t.Field.Within(own)
			})
			count := min(len(inside), mostWitnessed)
			for i := range count {
				value := own.In(inside[i*len(inside)/count].In)
				m.singles[side], m.witnesses[side] = append(m.singles[side], value), merged(m.witnesses[side], value)
			}
			if own.Empty != nil && count == 0 && !probe.IsEmpty(m.link[1-side].In(own.Empty.Out)) {
				m.witnesses[side] = own.Empty.Value
			}
		}
		mayRecur := depth > 1 && slices.ContainsFunc(f.Children, func(child *field) bool {
			return child.IsOpaque() || child.Items != nil && child.Items.IsOpaque()
		})
		if m.witnesses[0] != nil || m.witnesses[1] != nil || mayRecur {
			models = append(models, m)
		}
	}
	slices.SortStableFunc(models, func(a, b model) int { return len(a.link[0].Path) - len(b.link[0].Path) })
	return models[:min(len(models), mostModels)]
}

// merged returns a value with the fields of both, and with one item in each list.
func merged(a, b any) any {
	x, aIsObject := a.(object)
	y, bIsObject := b.(object)
	first, _ := a.([]any)
	second, _ := b.([]any)
	switch {
	case aIsObject && bIsObject:
		both := object{}
		for _, members := range []object{x, y} {
			for name := range members {
				both[name] = merged(x[name], y[name])
			}
		}
		return both
	case len(first) > 0 && len(second) > 0:
		return []any{merged(first[0], second[0])}
	case a == nil:
		return b
	}
	return a
}

// lend tries the models of some other CRDs, or with none, the step's own. It reports whether one has fitted.
func (l *learner) lend(peers []*learner) (lent bool) {
	var models []model
	for _, peer := range peers {
		models = append(models, peer.models(1)...)
	}
	var schemaless []link
	for _, f := range l.sides[0].Root.All() {
		other := l.partner[f]
		if other != nil && (f.IsOpaque() || other.IsOpaque()) && f.Like == nil && other.Like == nil && !f.InMetadata() {
			schemaless = append(schemaless, link{f, other})
		}
	}
	if peers == nil && schemaless != nil {
		models = l.models(len(l.sides[0].Root.All()))
	}
	trials := map[link][2][]*probe.Trial{}
	var all [2][]*probe.Trial
	for _, k := range schemaless {
		var own [2][]*probe.Trial
		for side, f := range k {
			for _, m := range models {
				values := []any{m.witnesses[side]}
				if f.Within(m.link[side]) { // one field may hide another's effect, and a tree has few models
					values = append(values, m.singles[side]...)
				}
				for i := 0; i < len(values) && values[i] != nil && f.IsOpaque() && f.TakesObjects(); i++ {
					own[side] = append(own[side], f.Holding(f.Shaped(values[i])))
				}
			}
			all[side] = append(all[side], own[side]...)
		}
		trials[k] = own
	}
	for side, s := range l.sides {
		s.Ask(all[side]...)
	}
	for _, k := range schemaless {
		lent = l.lendTo(k, models, trials[k]) || lent
	}
	return lent
}

// lendTo takes the model that explains the most, and reports whether one has.
func (l *learner) lendTo(k link, models []model, trials [2][]*probe.Trial) bool {
	for side, f := range k {
		trials[side] = slices.DeleteFunc(trials[side], func(t *probe.Trial) bool { return t.Out == nil })
		for _, leaf := range leavesOf(f) {
			trials[side] = append(trials[side], leaf.Trials...)
		}
	}
	for _, m := range l.unexplained {
		if side := l.sideOf(m.Target); m.Target.Within(k[side]) || k[side].IsItem() && m.Target == k[side].Parent {
			trials[1-side] = append(trials[1-side], m.Trial)
		}
	}
	before := l.faults(l.converter, trials)
	var best model
	var rules []rule
	var converter *convert.Converter
	fewest := len(before)
	for i := 0; i < len(models) && fewest > 0; i++ {
		proposed := l.borrowing(k, models[i])
		compiled, problems := l.compile(proposed)
		if len(problems) > 0 {
			continue
		}
		if after := l.faults(compiled, trials); len(after) < fewest {
			best, rules, converter, fewest = models[i], proposed, compiled, len(after)
		}
	}
	for f := range before {
		side := 1 - l.sideOf(f.target)
		if f.Field == k[side] && !slices.Contains(l.examples[side], f.Trial) {
			l.examples[side] = append(l.examples[side], f.Trial)
		}
	}
	if converter == nil {
		return false
	}
	l.rules, l.converter = rules, converter
	for side, f := range k {
		if f.IsOpaque() {
			f.Like = best.link[side]
		}
		if f.IsOpaque() && best.witnesses[side] != nil {
			l.shown[side] = append(l.shown[side], l.sides[side].Ask(f.Holding(f.Shaped(best.witnesses[side])))...)
		}
	}
	return true
}

// borrowing returns the rules with one that gives two fields those of a model.
func (l *learner) borrowing(k link, m model) []rule {
	if m.learner == l && k[0].Within(m.link[0]) {
		children := k[0]
		if children.IsItem() {
			children = children.Parent
		}
		return l.changed(l.rules, children, func(r *rule) { r.Recur = m.link[0].String() })
	}
	return l.changed(l.rules, k[0], func(r *rule) {
		r.As = l.as(m.learner, m.link)
		if _, isList := k[0].Shaped(object{}).([]any); isList {
			r.From, r.To = k[0].Path.Each().String(), k[1].Path.Each().String()
		}
	})
}

func (l *learner) as(source *learner, k link) *v1alpha1.As {
	as := &v1alpha1.As{Path: k[0].String()}
	if source != l {
		as.CRD = source.CRD.Name
	}
	return as
}
