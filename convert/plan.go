package convert

import (
	"fmt"

	"github.com/crdferry/ferry/schemas"
)

// complete works out, once all fields are linked, what the conversion needs to know of each.
func (l *linker) complete() {
	roots := []*field{l.from.root, l.to.root}
	for _, root := range roots {
		l.assignRoles(root, true)
	}
	for _, root := range roots {
		root.walk(claimSplitObject)
	}
	for _, root := range roots {
		root.walk(func(f *field) {
			f.anchor = findAnchor(f)
			f.writes = findWrites(f)
			f.vacates = f.vacated()
			findIdentity(f)
		})
		markVerbatim(root)
		root.verbatim = false
	}
	l.from.root.walk(func(f *field) {
		if f.role == parent && f.peer != nil && (f.verbatim || bothKeepUnknown(f, f.peer)) {
			passUnknown(f, f.peer)
		}
	})
}

// assignRoles settles keep, and opens each object with no counterpart that something leaves from.
func (l *linker) assignRoles(f *field, keep bool) {
	if f.keep = keep; f.rule != nil {
		f.keep = f.rule.Keep == nil || *f.rule.Keep
	}
	if f.role == leaf {
		if inner := f.findBelow(func(g *field) bool { return g.rule != nil }); inner != nil {
			l.problems.Add(inner.rule.at, fmt.Sprintf("%s lies inside %s, which is converted as a whole", inner, f), "remove one of the two rules")
		}
	}
	for _, child := range f.below() {
		l.assignRoles(child, f.keep)
		f.mixedKeep = f.mixedKeep || child.mixedKeep || child.keep != f.keep
		if f.role == hidden && f.is(schemas.Object) && (child.role != hidden || child.alias != nil) {
			f.role = parent
		}
	}
}

// destination is where the value of f goes, or nil.
func (f *field) destination() *field {
	if f.peer == nil && f.alias != nil && f != f.alias.target {
		return f.alias.target
	}
	return f.peer
}

// vacated reports whether a field leaves the parent f for somewhere outside its counterpart.
func (f *field) vacated() bool {
	return f.role == parent && f.peer != nil && f.peer.role == parent && f.findBelow(func(g *field) bool {
		return g.destination() != nil && !g.destination().within(f.peer)
	}) != nil
}

func bothKeepUnknown(a, b *field) bool {
	return a.is(schemas.Object) && b.is(schemas.Object) && a.node.KeepsUnknown() && b.node.KeepsUnknown()
}

func passUnknown(a, b *field) {
	if a.unknownTo == nil && b.unknownTo == nil {
		a.unknownTo, b.unknownTo = b, a
	}
}

// findAnchor returns the nearest parent with a counterpart that f doesn't move out of.
func findAnchor(f *field) *field {
	destination := f.destination()
	for above := f; above != f.scope; {
		above = above.parent
		if f.role == part && above.ownedSplit() != nil {
			continue
		}
		if above.peer != nil && (destination == nil || destination.within(above.peer)) {
			return above
		}
	}
	return nil
}

func findWrites(f *field) []*field {
	switch {
	case f.group != nil:
		return f.group.peer.fields
	case f.split != nil && !f.split.owned:
		return f.split.parts
	case f.peer != nil:
		return []*field{f.peer}
	}
	return nil
}

func sameShape(a, b *field) bool {
	return sameValues(a, b) && a.node.KeepsUnknown() == b.node.KeepsUnknown() && (a.node.Structural.AdditionalProperties == nil) == (b.node.Structural.AdditionalProperties == nil)
}

// markVerbatim finds the subtrees that can't lose anything, and so are copied unread.
func markVerbatim(f *field) bool {
	same := f.peer != nil && sameShape(f, f.peer) && f.codec == nil && f.group == nil && !f.recurs && f.keyBy == nil && f.joins == nil && f.alias == nil && f.unknownTo == nil &&
		len(f.children) == len(f.peer.children)
	for _, child := range f.below() {
		if !markVerbatim(child) || !same {
			same = false
			continue
		}
		counterpart := f.peer.items
		if counterpart == nil {
			counterpart = f.peer.children[child.name()]
		}
		same = child.peer == counterpart && child.nullable() == counterpart.nullable()
	}
	f.verbatim = same
	return same
}
