package engine

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// convertAliased settles a target that an alias wins. Otherwise its fields convert like any other.
func (s *scope) convertAliased(a *plan.Aliased) {
	if s.root == a.Target.Scope {
		s.restoreSources(a)
		return
	}
	out := s.winningAlias(a, s.in)
	if out == nil {
		return
	}
	p := s.pending.at(a.Target.Path)
	if was, found := s.replacement(p, a.Sources); found {
		out = was
	}
	p.discard()
	s.put(a.Target, out)
	// An absent source gets no entry, so that dropping one from an apply removes an annotation.
	for _, source := range a.Sources {
		if v := s.in.At(source.Path); v != nil {
			s.keep(source, v, []*plan.Field{a.Target})
		}
	}
	s.skip = append(s.skip, a.Sources...)
}

// restoreSources gives them back as they were, while the target is unchanged.
func (s *scope) restoreSources(a *plan.Aliased) {
	guardedBy := []*plan.Field{a.Target}
	won := slices.ContainsFunc(a.Aliases, func(alias plan.Alias) bool {
		return slices.ContainsFunc(s.pending.at(alias.Source.Path).here(), func(e entry) bool {
			return e.Guard != "" && !plan.IsEmpty(e.Value) && s.digests.Holds(e.Guard, guardedBy, s.in)
		})
	})
	if !won {
		return
	}
	for _, source := range a.Sources {
		p := s.pending.at(source.Path)
		was, _ := s.replacement(p, guardedBy)
		p.discard()
		s.put(source, was)
	}
	if v := s.in.At(a.Target.Path); !s.rulesOnly && !rawjson.Equal(s.winningAlias(a, s.out), v) {
		// It has no anchor, as the target's parent needn't be there while an alias stands for it.
		s.record(a.Target, kept.Entry{Value: v, Anchor: len(s.path)}, a.Sources)
	}
	s.skip = append(s.skip, a.Target)
}

// winningAlias returns what the first source with a value makes of the target. It is nil if no alias has one.
func (r *Run) winningAlias(a *plan.Aliased, scope *rawjson.Value) *rawjson.Value {
	var byDefault *rawjson.Value
	for i, alias := range a.Aliases {
		switch out := r.alone(alias.From, alias.To, scope); {
		case out == nil:
		// A further version's default must not win over a write.
		case alias.Source.Fills != nil && r.digests.Holds("", a.Sources[i:i+1], scope):
			byDefault = cmp.Or(byDefault, out)
		// A fallback that loses still ends with an edit of the target, or it would take the place of a removed value.
		case alias.Fallback && r.firstSourceIsSet(a, scope):
			return cmp.Or(r.alone(a.Target.Counterpart, a.Target, scope), out)
		default:
			return out
		}
	}
	if byDefault != nil && r.firstSourceIsSet(a, scope) {
		return nil
	}
	return byDefault
}

// firstSourceIsSet is false for a default, which the API server may fill in at any time.
func (r *Run) firstSourceIsSet(a *plan.Aliased, scope *rawjson.Value) bool {
	return !r.digests.Holds("", a.Sources[len(a.Aliases):], scope)
}

// alone returns what one source makes of the target, or nil if it is empty or can't be expressed.
func (r *Run) alone(source, target *plan.Field, scope *rawjson.Value) *rawjson.Value {
	v := scope.At(source.Path)
	if plan.IsEmpty(v) {
		return nil
	}
	out := r.byRules(source.Scope, target.Scope, r.Arena.Set(nil, source.Path, v)).At(target.Path)
	if out.Kind() >= rawjson.Object && out.Len() == 0 {
		return nil
	}
	return out
}
