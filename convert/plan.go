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
			findIdentity(f)
		})
		markVerbatim(root)
		root.verbatim = false
	}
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
	case f.split != nil && !f.split.owned:
		return f.split.parts
	case f.peer != nil:
		return []*field{f.peer}
	}
	return nil
}

// markVerbatim finds the subtrees that can't lose anything, and so are copied unread.
func markVerbatim(f *field) bool {
	same := f.peer != nil && sameValues(f, f.peer) && f.codec == nil && f.keyBy == nil && f.joins == nil && f.alias == nil &&
		len(f.children) == len(f.peer.children) && f.node.KeepsUnknown() == f.peer.node.KeepsUnknown()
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
