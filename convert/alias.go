package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// aliasGroup is a target with its second sources.
type aliasGroup struct {
	target  *field
	aliases []alias
	// sources are the aliases' fields, and last the target's peer if it has one.
	sources []*field
}

type alias struct {
	source *field
	// from and to are the source and the target again, in a plan that links only those.
	from, to *field
}

// takeAliases sets aside each alias rule, followed by the rules for fields inside its source.
func (l *linker) takeAliases(rules []*rule) (others []*rule, aliases [][]*rule) {
	for _, r := range rules {
		if r.Alias && !r.broken && l.claim(r, l.from.find(r.fromPath)) {
			aliases = append(aliases, []*rule{r})
		} else if r.Alias {
			r.broken = true
		}
	}
	slices.SortFunc(aliases, func(a, b []*rule) int { return cmp.Compare(a[0].fromPath.String(), b[0].fromPath.String()) })
	for _, r := range rules {
		from := l.from.find(r.fromPath)
		i := slices.IndexFunc(aliases, func(a []*rule) bool { return from.within(l.from.find(a[0].fromPath)) })
		switch {
		case i < 0 || r.broken || from == l.from.find(aliases[i][0].fromPath) && r != aliases[i][0]:
			others = append(others, r)
		case r == aliases[i][0]:
		case r.Alias || r.twoSided() && !l.to.find(r.toPath).within(l.to.find(aliases[i][0].toPath)):
			l.problems.Add(r.at, fmt.Sprintf("%s lies inside the alias of %s, which is converted as a whole", from, aliases[i][0].label()),
				"keep the field inside that rule's target")
		default:
			aliases[i] = append(aliases[i], r)
		}
	}
	return others, aliases
}

func (l *linker) linkAliases(aliases [][]*rule) {
	for _, rules := range aliases {
		r := rules[0]
		source, target := l.from.find(r.fromPath), l.to.find(r.toPath)
		own := &linker{from: l.from.fresh(), to: l.to.fresh(), at: l.at, problems: l.problems, funcs: l.funcs}
		own.linkRules(rules)
		if r.broken || !l.checkAlias(r, source, target) {
			mention(source, target)
			continue
		}
		a := alias{source, own.from.find(r.fromPath), own.to.find(r.toPath)}
		own.completeGroups()
		own.complete()
		own.reportUnmentioned(a.from, nil)

		if target.alias == nil {
			target.alias = &aliasGroup{target: target}
			source.scope.aliases = append(source.scope.aliases, target.alias)
			target.scope.aliases = append(target.scope.aliases, target.alias)
			if target.peer != nil {
				target.peer.alias, target.alias.sources = target.alias, []*field{target.peer}
			} else if target.rule == nil {
				target.rule = r
			}
		}
		group := target.alias
		source.alias = group
		group.sources = slices.Insert(group.sources, len(group.aliases), source)
		group.aliases = append(group.aliases, a)
	}
}

func (l *linker) checkAlias(r *rule, source, target *field) bool {
	escapes := func(f *field) bool {
		return f.findBelow(func(g *field) bool {
			return g.alias != nil || g.group != nil || g.peer != nil && !g.peer.within(f.peer)
		}) != nil
	}
	insideAnother := false
	for above := target.parent; above != nil; above = above.parent {
		insideAnother = insideAnother || above.role == leaf || above.alias != nil
	}
	switch at := r.at.Child("alias"); {
	case source.scope == source || target.scope == target || source.counterpartScope(l.to.root) != target.scope:
		l.problems.Add(at, "an alias is a field beside the target's first source, in the same list item if it is in one", "name such a field")
	case target.role == part || target.group != nil || target.joins != nil || target.split != nil || insideAnother || escapes(target) || target.peer != nil && escapes(target.peer):
		l.problems.Add(at, fmt.Sprintf("an alias replaces %s as a whole, but other rules take that apart or contain it", target),
			"alias a field that has one source")
	case !isEmpty(constant(source.node.Structural.Default.Object)):
		l.problems.AddDrift(at, fmt.Sprintf("%s has a default, which would win over every write of %s", source, target),
			"remove the default from the CRD")
	default:
		return true
	}
	return false
}

func isEmpty(v *rawjson.Value) bool {
	return v.Kind() <= rawjson.Null || v.Literal() == `""` || v.Kind() >= rawjson.Object && v.Len() == 0
}

// aliasValue returns what an alias would make of the target, or nil if it is empty or inexpressible.
func (r *run) aliasValue(a alias, v *rawjson.Value) *rawjson.Value {
	if isEmpty(v) {
		return nil
	}
	out := r.convertPlain(a.from.scope, a.to.scope, r.arena.Set(nil, a.from.path, v)).At(a.to.path)
	if out.Kind() >= rawjson.Object && out.Len() == 0 {
		return nil
	}
	return out
}

func (r *run) winningAlias(group *aliasGroup, scope *rawjson.Value) *rawjson.Value {
	var byDefault *rawjson.Value
	for i, a := range group.aliases {
		switch out := r.aliasValue(a, scope.At(a.source.path)); {
		case out == nil:
		// A further version's default must not win over a write.
		case a.source.fills != nil && r.holds("", group.sources[i:i+1], scope):
			byDefault = cmp.Or(byDefault, out)
		default:
			return out
		}
	}
	if byDefault != nil && !r.holds("", group.sources[len(group.aliases):], scope) {
		return nil
	}
	return byDefault
}

// convertAliases settles a target that an alias wins. Otherwise its fields convert like any other.
func (r *run) convertAliases(s *scope, group *aliasGroup) {
	if s.root == group.target.scope {
		r.restoreAliases(s, group)
		return
	}
	out := r.winningAlias(group, s.in)
	if out == nil {
		return
	}
	p := s.pending.at(group.target.path)
	if kept, found := r.replacement(s, p, group.sources); found {
		out = kept
	}
	p.discard()
	r.put(s, group.target, out)
	// An absent source gets no entry, so that dropping one from an apply removes an annotation.
	for _, source := range group.sources {
		if v := s.in.At(source.path); v != nil {
			r.keep(s, source, v, []*field{group.target})
		}
	}
	s.skip = append(s.skip, group.sources...)
}

// restoreAliases gives the sources back as they were, while the target is unchanged.
func (r *run) restoreAliases(s *scope, group *aliasGroup) {
	guardedBy := []*field{group.target}
	won := slices.ContainsFunc(group.aliases, func(a alias) bool {
		return slices.ContainsFunc(s.pending.at(a.source.path).here(), func(e entry) bool {
			return e.guard != "" && !isEmpty(e.value) && r.holds(e.guard, guardedBy, s.in)
		})
	})
	if !won {
		return
	}
	for _, source := range group.sources {
		p := s.pending.at(source.path)
		kept, _ := r.replacement(s, p, guardedBy)
		p.discard()
		r.put(s, source, kept)
	}
	if v := s.in.At(group.target.path); group.target.keep && !r.plain && !rawjson.Equal(r.winningAlias(group, s.out), v) {
		// It has no anchor, as the target's parent needn't be there while an alias stands for it.
		r.record(entry{value: v, anchor: len(r.path), guardedBy: group.sources}, group.target.path...)
	}
	s.skip = append(s.skip, group.target)
}
