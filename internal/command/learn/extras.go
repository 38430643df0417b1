package learn

import (
	"maps"
	"slices"
)

// These rules are for the fields that have more or less than one counterpart.

func (w *writer) splitRules() (rules []rule) {
	for _, r := range w.splits {
		if !w.refused[r.fields] {
			rules = append(rules, r)
			continue
		}
		for _, f := range r.fields {
			for _, name := range r.Split.Fields {
				delete(w.settled, f.Child(name))
			}
			delete(w.settled, f)
		}
	}
	return rules
}

// outermostFree returns the outermost field around f in which nothing has a counterpart.
func (w *writer) outermostFree(f *field) *field {
	for f.Parent.Parent != nil && w.count[f.Parent] == 0 && !w.passed[f.Parent] {
		f = f.Parent
	}
	return f
}

// aliasRules writes the rules of each further source as if it were the only one.
func (w *writer) aliasRules() (rules []rule) {
	var roots []*field
	links := map[*field][]link{}
	for _, k := range w.sources[0] {
		root := w.outermostFree(k[0])
		if links[root] == nil {
			roots = append(roots, root)
		}
		links[root] = append(links[root], k)
	}
	for _, root := range roots {
		own := w.writer(links[root], w.refused)
		own.forAlias = true
		for f, other := range w.firsts {
			own.firsts[f] = other
		}
		own.field(root, nil)
		if slices.ContainsFunc(own.rules, func(r rule) bool { return r.unsaid }) {
			continue
		}
		for i, r := range own.rules {
			encloses := func(outer rule) bool { return r.fields[0].Within(outer.fields[0]) }
			own.rules[i].Alias = r.fields[1] != nil && !slices.ContainsFunc(own.rules[:i], encloses)
		}
		maps.DeleteFunc(own.partner, func(f, _ *field) bool { return !f.Within(root) })
		rules = append(rules, own.rules...)
		w.settle(root)
	}
	return rules
}

// copyRules writes one for the outermost field of each copy.
func (w *writer) copyRules() (rules []rule) {
	for side, copies := range w.copies {
		for _, k := range copies {
			root := w.outermostFree(k[1-side])
			for k[1-side] != root && k[0].Name() == k[1].Name() && k[0].Parent.Node.Type == k[1].Parent.Node.Type &&
				len(k[0].Parent.Children) == len(k[1].Parent.Children) && k[side].Parent.Parent != nil {
				k = link{k[0].Parent, k[1].Parent}
			}
			r := w.codec(k)
			if r.Copy = []string{"up", "down"}[side]; !r.unsaid && !w.refused[k] && !w.settled[k[1-side]] {
				rules = append(rules, r)
				w.settled[k[1-side]] = true
			}
		}
	}
	for _, r := range rules {
		w.settle(r.fields[map[string]int{"up": 1, "down": 0}[r.Copy]])
	}
	return rules
}
