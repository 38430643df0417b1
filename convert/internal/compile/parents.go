package compile

import "github.com/crdferry/ferry/convert/internal/plan"

// Whether a parent comes back depends on all that moves into it and out of it, in this step and in later ones.

// findUnproven marks the scope of f if a parent may come back that wasn't there, or one that was may not.
func findUnproven(f *plan.Field) {
	scope, doubtful := f.Scope, f.Aliased != nil
	switch {
	case f.Group != nil:
		// Such a rule writes where it read nothing, which is harmless only inside the counterpart of its own object.
		own, other := f.Group.Holder, f.Group.Counterpart.Holder
		if own.Counterpart != other || other.Role != plan.Parent {
			scope.Unproven = true
			other.Scope.Unproven = other.Scope.Unproven || f.Group.Counterpart.Named == 0
		}
	case mirrored(f):
		doubtful = doubtful || f.Vacates || f.Counterpart.Vacates
	case f.Role == plan.Parent && f != scope:
		// A parent with no counterpart is made by the fields that return to it, so these must never be blank.
		scope.Unproven = scope.Unproven || f.Joins != nil
		doubtful = doubtful || f.FindBelow(hasCounterpart) != nil
	}
	if !doubtful || scope.Doubts != nil {
		return
	}
	scope.Walk(func(g *plan.Field) {
		if g.Scope == scope && hasCounterpart(g) && !g.Verbatim {
			scope.Doubts = append(scope.Doubts, g)
		}
	})
}

// findDependents tells each parent that h may not bring back which anchors of the steps behind depend on it.
func (c *compiler) findDependents(h *plan.Hop) {
	h.From.Root.Walk(func(f *plan.Field) {
		mayGo := f.Counterpart == nil || f.Vacates || f.Counterpart.Vacates
		if f.Role == plan.Parent && !f.IsScope() && f.OwnedBy() == nil && mayGo {
			f.Dependents = c.anchorsBehind(h, f)
		}
	})
}

func (c *compiler) anchorsBehind(h *plan.Hop, f *plan.Field) (anchors []*plan.Field) {
	for _, earlier := range c.Hops {
		if !h.Follows(earlier) {
			continue
		}
		if same := earlier.To.Find(f.FullPath()); same != nil && hasCounterpart(same) {
			same.Counterpart.Depends = true
			anchors = append(append(anchors, same.Counterpart), c.anchorsBehind(earlier, same.Counterpart)...)
		}
	}
	return anchors
}
