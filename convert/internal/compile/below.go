package compile

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// markOpened finds the rules that other rules go on below. It returns those of them below which there are only cases
// that a pattern has followed there, which leave the other differences as they are without them: in need of no rule.
func markOpened(rules []*rule) (lenient []*rule) {
	// The value is false where all rules below a path are such cases.
	strict := [2]map[string]bool{{}, {}}
	for _, r := range rules {
		for side, path := range r.paths() {
			for n := 1; n < len(path) && !r.broken; n++ {
				key := reuse.Key(path[:n])
				strict[side][key] = strict[side][key] || !r.followed
			}
		}
	}
	for _, r := range rules {
		if r.broken || r.namesMetadata() || !codec.MayOpen(&r.Rule.Rule) {
			continue
		}
		strictFrom, belowFrom := strict[0][reuse.Key(r.fromPath)]
		strictTo, belowTo := strict[1][reuse.Key(r.toPath)]
		byItself := codec.MustOpen(&r.Rule.Rule) || isOpenEnded(r.pattern) && r.List != ""
		r.opened = belowFrom || belowTo && !r.Alias || byItself
		if r.opened && !strictFrom && !strictTo && !byItself {
			lenient = append(lenient, r)
		}
	}
	return lenient
}

// open gives the fields of those rules their inner scopes, the outermost first.
func (l *linker) open(rules []*rule) {
	rules = slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool { return !r.opened })
	slices.SortStableFunc(rules, func(a, b *rule) int {
		return len(a.fromPath) + len(a.toPath) - len(b.fromPath) - len(b.toPath)
	})
	for _, r := range rules {
		if from, to := l.fieldsOf(r); from != nil && to != nil {
			l.OpenBelow(r.Rule, from, to, r.spelt)
		}
	}
}

// outsideAliases leaves out the aliases and the rules inside them, which get a plan of their own.
func outsideAliases(rules []*rule) []*rule {
	aliases := slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool { return !r.Alias || r.broken })
	return slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool {
		return slices.ContainsFunc(aliases, func(alias *rule) bool {
			return r == alias || reuse.Inside(r.fromPath, alias.fromPath)
		})
	})
}

// checkScopes reports whether the two fields of a rule lie in as many scopes, and in the same of those that are
// converted as a whole.
func (l *linker) checkScopes(r *rule, from, to *plan.Field) bool {
	sources, targets := collectionsAround(from), collectionsAround(to)
	for _, holder := range slices.Concat(sources, targets) {
		inBoth := slices.Contains(sources, holder.Counterpart) || slices.Contains(targets, holder.Counterpart)
		if holder.Inner != nil && !inBoth {
			l.Problems.Add(r.At, fmt.Sprintf("the rule leads into or out of %s, which is converted as a whole", holder),
				fmt.Sprintf("keep its other path inside %s", holder.Counterpart))
			return false
		}
	}
	if len(sources) == len(targets) {
		return true
	}
	l.Problems.Add(r.At.Child("to"), fmt.Sprintf("%s and %s have different numbers of [*]", r.fromPath, r.toPath),
		"an item maps to an item, so give both the same number")
	return false
}

// markUnchecked marks the fields for which a version has no schema of its own. own may be nil.
func markUnchecked(f *plan.Field, own *schemas.Node) {
	f.Unchecked = own == nil || own.Type != f.Node.Type
	if f.Unchecked {
		own = new(schemas.Node)
	}
	for name, child := range f.Children {
		markUnchecked(child, own.Fields[name])
	}
	if f.Items != nil {
		markUnchecked(f.Items, own.Items)
	}
}
