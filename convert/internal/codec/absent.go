package codec

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// absent is no codec, as it goes with any of one value. It makes a group of the rule's fields.

// linkAbsence makes a group of two linked fields if absence means a value, or if one is in metadata.
func (s site) linkAbsence() bool {
	from, to := s.from, s.to
	if s.rule.Absent == nil && !from.InMetadata && !to.InMetadata {
		return true
	}
	if from.IsScope() || to.IsScope() || from.Counterpart != to {
		s.Problems.Add(s.rule.At.Child("absent"),
			"absent is for two fields of objects, of which neither holds the other", "name such fields")
		return false
	}
	s.Open = slices.DeleteFunc(s.Open, func(p Pair) bool { return p.From == from && from.Inner == nil })
	forFrom, forTo, fit := s.readAbsent()
	from.Role, to.Role = plan.Leaf, plan.Leaf
	return fit && s.grouped(
		s.groupOf(from, forFrom, forTo), s.groupOf(to, forTo, forFrom))
}

func (s site) groupOf(f *plan.Field, toAbsence, fromAbsence *rawjson.Value) *plan.Group {
	return &plan.Group{
		Fields: []*plan.Field{f}, Holder: f.Parent, ToAbsence: toAbsence, FromAbsence: fromAbsence,
		ReadsObject: ReadsObject(s.rule),
	}
}

// linkConstant takes a field with no counterpart, which has a value all the same.
func (s site) linkConstant(f *plan.Field) bool {
	forFrom, forTo, fit := s.readAbsent()
	constant := func(_ *plan.Work, _ *rawjson.Value, out []*rawjson.Value) { out[0] = cmp.Or(forFrom, forTo) }
	return fit && s.derived(f, "absent", &plan.Group{Compute: constant})
}

func (s site) readAbsent() (forFrom, forTo *rawjson.Value, fit bool) {
	absent, at := cmp.Or(s.rule.Absent, &v1alpha1.Absent{}), s.rule.At.Child("absent")
	if absent.From != nil {
		forFrom = s.constant(absent.From.Raw, s.from, at.Child("from"))
	}
	if absent.To != nil {
		forTo = s.constant(absent.To.Raw, s.to, at.Child("to"))
	}
	return forFrom, forTo, (absent.From == nil || forFrom != nil) && (absent.To == nil || forTo != nil)
}
