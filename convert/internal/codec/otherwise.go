package codec

import "github.com/crdferry/ferry/convert/internal/plan"

// linkOtherwise gives each field what its counterpart shows for a value that the codec can't convert. The codec values
// reads the key itself, as it takes the place of more there.
func (s site) linkOtherwise() bool {
	otherwise, at, before := s.rule.Otherwise, s.rule.At.Child("otherwise"), len(*s.Problems)
	if otherwise == nil || s.rule.Values != nil {
		return true
	}
	if s.from.Role != plan.Leaf && s.rule.Absent == nil {
		return s.Misfit(s.rule, "otherwise", s.from, s.to, "otherwise is for a value that is converted as a whole")
	}
	if otherwise.From != nil {
		s.to.Otherwise = s.constant(otherwise.From.Raw, s.from, at.Child("from"))
	}
	if otherwise.To != nil {
		s.from.Otherwise = s.constant(otherwise.To.Raw, s.to, at.Child("to"))
	}
	return !(*s.Problems)[before:].Fatal()
}
