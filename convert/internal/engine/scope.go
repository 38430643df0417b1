package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// scope is the conversion of a resource or of one item.
type scope struct {
	*Run
	root, target *plan.Field
	in, out      *rawjson.Value
	given        *rawjson.Value // in, with the empty values that mean absence
	pending      pending        // the target version's kept values within it
	blanks       []*plan.Field  // parents that were empty, null or of the wrong type
	pinned       []*plan.Field  // parents whose presence is kept
	skip         []*plan.Field  // settled by an alias
	unshown      []*plan.Group  // that had values, and gave none
	amended      []*plan.Field  // parents that have an entry of their own
	// original, in a replay, is what the way back should give. Values that were checked by themselves are
	// taken from it.
	original *rawjson.Value
	// ruled is what the rules alone make of the scope, once somebody has needed that.
	ruled *rawjson.Value
}

// convert returns nil if the target can express none of the scope.
func (s *scope) convert() *rawjson.Value {
	first := len(s.made)
	s.given = s.in
	if s.root.EmptiesBelow {
		s.in = s.Arena.Snapshot(s.withoutEmpties(s.root, s.in, false))
	}
	dropped := s.droppedParts()
	for _, a := range s.root.Aliases {
		s.convertAliased(a)
	}
	s.convertField(s.root, s.in)
	for _, g := range s.root.Groups {
		s.convertGroup(g)
	}
	s.restoreHidden()
	s.keepUnwritten()
	if !s.rulesOnly {
		s.keepRest(first)
	}
	s.takeGuards(s.made[first:])
	for _, part := range dropped { // after the guards, to which it is an edit
		s.removePart(part)
	}
	return s.out
}

// keepRest keeps what only the whole output of a scope can tell the need for.
func (s *scope) keepRest(first int) {
	for _, g := range s.root.Groups {
		s.keepGroup(g)
	}
	for _, f := range s.target.Emptiable {
		s.keepEmptied(f, first)
	}
	for unsettled := s.inDoubt(); unsettled; {
		unsettled = s.checkParents(first)
	}
	for _, f := range s.pinned {
		s.pin(f)
	}
	for _, m := range s.root.Marked {
		s.markParts(m)
	}
}

// takeGuards comes last, as a guard describes the output as it ends up.
func (s *scope) takeGuards(entries []entry) {
	for i := range entries {
		if e := &entries[i]; e.guardedBy != nil {
			e.Guard, e.guardedBy = s.digests.Guard(e.guardedBy, s.out), nil
		}
	}
}

func (s *scope) convertField(f *plan.Field, v *rawjson.Value) {
	switch {
	case f.Role == plan.Part || f.Group != nil || s.skips(f):
	case f.Role == plan.Hidden:
		s.keepUnitsAt(f, v, s.holdAnchor(f.Anchor), f.Path...)
	case f.Parts != nil:
		s.convertWhole(f.Parts, v)
	case f.Role == plan.Parent:
		s.convertParent(f, v)
	default:
		s.convertValue(f, v)
	}
}

func (s *scope) skips(f *plan.Field) bool { return f.Aliased != nil && slices.Contains(s.skip, f) }

// put sets a field of the output, unless v is nil.
func (s *scope) put(f *plan.Field, v *rawjson.Value) {
	if v != nil {
		s.out = s.Arena.Set(s.out, f.Path, v)
	}
}

// open returns the output's object for f, and makes it if need be.
func (s *scope) open(f *plan.Field) *rawjson.Value {
	object := s.Arena.Editable(s.out.At(f.Path))
	s.put(f, object)
	return object
}

// written returns what the output has for f's counterpart so far.
func (s *scope) written(f *plan.Field) *rawjson.Value {
	if f.Counterpart == nil {
		return nil
	}
	return s.out.At(f.Counterpart.Path)
}
