package compile

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// complete works out, once all fields are linked, what the engine needs to know of each.
func (l *linker) complete() {
	for _, g := range l.Groups {
		l.completeGroup(g)
	}
	for _, root := range l.roots() {
		l.assignRoles(root, true)
	}
	for _, root := range l.roots() {
		root.Walk(giveObjectToParts)
	}
	for _, root := range l.roots() {
		root.Walk(func(f *plan.Field) {
			f.Anchor, f.Writes, f.Vacates = findAnchor(f), findWrites(f), vacates(f)
			findIdentity(f)
		})
		markVerbatim(root)
		root.Verbatim = false
	}
	l.FromSide.Root.Walk(func(f *plan.Field) {
		if hasCounterpart(f) && (f.Verbatim || bothKeepUnknown(f, f.Counterpart)) {
			passUnknown(f, f.Counterpart)
		}
	})
}

// hasCounterpart reports whether f is a parent that has one.
func hasCounterpart(f *plan.Field) bool { return f.Role == plan.Parent && f.Counterpart != nil }

// mirrored reports whether f and its counterpart are both parents.
func mirrored(f *plan.Field) bool { return hasCounterpart(f) && f.Counterpart.Role == plan.Parent }

func (l *linker) completeGroup(g *plan.Group) {
	if g.Named == 0 { // it gives a value to a field of the other version that has no counterpart
		l.completeGiver(g)
		return
	}
	for _, f := range append(l.shadows(g), g.Reads...) {
		if f.Role == plan.Hidden && f.Aliased == nil && freeBelow(f) {
			g.Fields = append(g.Fields, f)
			g.Adopt(f)
		}
	}
	others := slices.DeleteFunc(slices.Clone(g.Reads), func(f *plan.Field) bool { return f.Group == g })
	g.Guards = slices.Concat(g.Fields, others)
	l.addGroup(g, g.Guards)
}

func (l *linker) addGroup(g *plan.Group, inputs []*plan.Field) {
	g.Inputs = inputs
	g.Holder.Scope.Groups = append(g.Holder.Scope.Groups, g)
	l.plan.Groups = append(l.plan.Groups, g)
}

// shadows are the labels and annotations that a group writes, in the version that it reads. What a user has put there
// would be overwritten.
func (l *linker) shadows(g *plan.Group) (fields []*plan.Field) {
	own := l.FromSide
	if g.Holder.Within(l.ToSide.Root) {
		own = l.ToSide
	}
	for _, f := range g.Counterpart.Fields[:g.Counterpart.Named] {
		if f.InMetadata {
			fields = append(fields, own.Find(f.FullPath()))
		}
	}
	return fields
}

// assignRoles settles Keep, and opens each object with no counterpart that something leaves from.
func (l *linker) assignRoles(f *plan.Field, keep bool) {
	f.Keep = keep
	if f.Rule != nil {
		f.Keep = f.Rule.Keep == nil || *f.Rule.Keep
	}
	if isLeaf(f) {
		if inner := f.FindBelow(func(g *plan.Field) bool { return g.Rule != nil }); inner != nil {
			l.Problems.Add(inner.Rule.At, fmt.Sprintf("%s lies inside %s, which is converted as a whole", inner, f),
				"remove one of the two rules")
		}
	}
	for _, child := range f.Below() {
		l.assignRoles(child, f.Keep)
		f.MixedKeep = f.MixedKeep || child.MixedKeep || child.Keep != f.Keep
		if f.Role == plan.Hidden && f.Is(schemas.Object) && (child.Role != plan.Hidden || child.Aliased != nil) {
			f.Role = plan.Parent
		}
	}
}

// giveObjectToParts does so if nothing else is converted into the object.
func giveObjectToParts(f *plan.Field) {
	if len(f.Joins) != 1 || f.Counterpart != nil {
		return
	}
	parts := f.Joins[0]
	other := f.FindBelow(func(g *plan.Field) bool {
		return g.Aliased != nil || g.Group != nil || g.Counterpart != nil && g.Counterpart != parts.Whole
	})
	if other == nil {
		parts.Owned, f.Counterpart = true, parts.Whole
	}
}

func vacates(f *plan.Field) bool {
	return mirrored(f) && f.FindBelow(func(g *plan.Field) bool { return g.Leaves(f) }) != nil
}

// findAnchor returns the nearest parent with a counterpart that f doesn't move out of.
func findAnchor(f *plan.Field) *plan.Field {
	for above := f; above != f.Scope; {
		above = above.Parent
		isItsWhole := f.Role == plan.Part && above.OwnedBy() != nil
		if above.Counterpart != nil && !isItsWhole && !f.Leaves(above) {
			return above
		}
	}
	return nil
}

func findWrites(f *plan.Field) []*plan.Field {
	switch {
	case f.Group != nil:
		return f.Group.Counterpart.Fields
	case f.Parts != nil && !f.Parts.Owned:
		return f.Parts.Fields
	case f.Counterpart != nil:
		return []*plan.Field{f.Counterpart}
	}
	return nil
}
