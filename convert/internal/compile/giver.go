package compile

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// completeGiver finds when a group with no field runs. If it can't, the field that it would give is only hidden.
func (l *linker) completeGiver(g *plan.Group) {
	f := g.Counterpart.Fields[0]
	g.Holder, g.Needs = l.holderFor(f)
	if f.Rule.Copy != "" { // its source is reason enough to make a parent
		g.Needs = nil
	}
	if g.Holder == nil {
		l.Problems.AddDrift(f.Rule.At.Child(f.Rule.Codec),
			fmt.Sprintf("%s needs an object or an item around %s that both versions have", f.Rule.Codec, f),
			"give that object the rule")
	}
	if g.Holder != nil && (g.Bind == nil || g.Bind()) {
		l.addGroup(g, g.Reads)
		return
	}
	f.Role, f.Group = plan.Hidden, nil
	isOwn := func(other *plan.Group) bool { return other == g.Counterpart }
	f.Scope.Groups, l.plan.Groups = slices.DeleteFunc(f.Scope.Groups, isOwn), slices.DeleteFunc(l.plan.Groups, isOwn)
}

// holderFor returns the counterpart of the nearest object around f that has one, or nil. If other fields convert into
// an object in between, that exists only with one of them, and needs are those.
func (l *linker) holderFor(f *plan.Field) (holder *plan.Field, needs []*plan.Field) {
	above := f.Parent
	for ; above.Counterpart == nil && !above.IsScope(); above = above.Parent {
		if needs == nil {
			needs = sourcesOf(above)
		}
	}
	switch {
	case above.Counterpart == nil:
		return above.CounterpartScope(nil), needs
	case above.Counterpart.Role == plan.Parent:
		return above.Counterpart, needs
	}
	return nil, nil
}

// sourcesOf returns the outermost fields of the other version that convert into an object with no counterpart.
func sourcesOf(object *plan.Field) (sources []*plan.Field) {
	for _, f := range object.Below() {
		switch {
		case f.Aliased != nil && f == f.Aliased.Target:
			sources = append(sources, f.Aliased.Sources...)
		case f.Group != nil:
			sources = append(sources, f.Group.Counterpart.Fields...)
		case f.Counterpart != nil:
			sources = append(sources, f.Counterpart)
		case f.Is(schemas.Object):
			sources = append(sources, sourcesOf(f)...)
		}
	}
	return sources
}
