package probe

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// A webhook may refuse an object that lacks some field, or take only certain values together, such as the kind and
// the group of a type that exists. Each trial of the object's fields then needs those around it.

// refusesItsFields reports whether the webhook has refused each scalar of an object that it takes when empty.
func (f *Field) refusesItsFields() bool {
	scalars := slices.DeleteFunc(slices.Clone(f.Children), func(child *Field) bool { return !child.IsLeaf() })
	taken := slices.ContainsFunc(scalars, func(child *Field) bool { return child.example(0) != nil })
	return f.Empty != nil && f.needs == nil && len(scalars) > 0 && !taken
}

// findNeeds reports whether it has found members with which the webhook takes an object.
func (s *Survey) findNeeds(f *Field) bool {
	candidates := slices.Concat(f.samples, s.alike[f.shape()])
	candidates = append(candidates[:min(len(candidates), 8)], f.required(), f.emptyMembers())
	var trials []*Trial
	for _, members := range candidates {
		if !IsEmpty(members) || len(members.(object)) > 0 {
			trials = append(trials, f.Holding(members))
		}
	}
	taken := s.Ask(trials...)
	if len(taken) == 0 {
		return false
	}
	best := taken[0]
	// Fewer members hide less.
	for _, name := range slices.Sorted(maps.Keys(best.Value.(object))) {
		fewer := maps.Clone(best.Value.(object))
		delete(fewer, name)
		if t := f.Holding(fewer); len(fewer) > 0 && len(s.Ask(t)) > 0 {
			best = t
		}
	}
	f.needs, f.Empty, f.Refusal, s.Trials = best.Value.(object), best, "", append(s.Trials, best)
	for _, child := range f.Children {
		if child.Empty != nil { // it was tried without them
			child.Empty = nil
			s.exploreContainers([]*Field{child})
		}
	}
	return true
}

// required returns an object with the fields that its schema requires or defaults.
func (f *Field) required() object {
	members := object{}
	for _, child := range f.Children {
		switch standard := child.Node.Structural.Default.Object; {
		case standard != nil:
			members[child.Name()] = standard
		case !f.Node.Requires(child.Name()):
		case child.IsLeaf():
			members[child.Name()] = child.spell(append(slices.Concat(child.forms()...), nil)[0])
		case child.Is(schemas.List):
			members[child.Name()] = []any{}
		default:
			members[child.Name()] = child.required()
		}
	}
	return members
}

// emptyMembers is for a webhook that follows a pointer without looking.
func (f *Field) emptyMembers() object {
	members := f.required()
	for _, child := range f.Children {
		if child.Is(schemas.Object) {
			members[child.Name()] = child.required()
		}
	}
	return members
}
