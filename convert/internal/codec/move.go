package codec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// move is the rule with no codec. It takes a field to another path, or confirms it as it is.
var move = Codec{link: linkMove, implies: func(_ *v1alpha1.Rule, other Schema) Schema { return other }}

// Examples names some codecs, for a message.
const Examples = "such as values, duration, text, split, keyBy, wrap or cel"

func linkMove(s site) bool {
	from, to := s.from, s.to
	if !from.Node.Type.Overlaps(to.Node.Type) {
		s.Problems.AddDrift(s.rule.At, "a rule with no codec doesn't fit the types: "+s.Types(from, to),
			"add a codec ("+Examples+"), or give each field a rule of its own")
		return false
	}
	inBoth := func(member string) bool { return to.Enum[member] }
	if from.Enum != nil && to.Enum != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(from.Enum)), inBoth) {
		s.Problems.AddDrift(s.rule.At,
			fmt.Sprintf("%s and %s have no value in common: %s, against %s", from, to, from.EnumText(), to.EnumText()),
			"map them with values")
		return false
	}
	if inner := nested(from, to); inner != nil && !s.rule.Alias {
		// The outer object keeps its own counterpart, and only the fields move.
		s.Open = append(s.Open, Pair{from, to, true})
		return s.Claim(s.rule, inner)
	}
	return s.Claim(s.rule, from, to) && s.Join(Pair{from, to, true})
}

// nested returns the deeper of two objects if one's path leads through the other's.
func nested(a, b *plan.Field) *plan.Field {
	if len(a.Path) < len(b.Path) {
		a, b = b, a
	}
	long, short := a.FullPath(), b.FullPath()
	leadsThrough := len(long) > len(short) && slices.Equal(long[:len(short)], short)
	if a.Is(schemas.Object) && b.Is(schemas.Object) && leadsThrough {
		return a
	}
	return nil
}
