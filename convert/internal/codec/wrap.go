package codec

import (
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// wrap is only the move from P[*] to Q[*].field, or the other way.
var wrap = Codec{
	Name:    "wrap",
	Extent:  Fields,
	given:   func(r *v1alpha1.Rule) bool { return r.Wrap != "" },
	link:    linkWrap,
	implies: wrapImplies,
}

func wrapImplies(r *v1alpha1.Rule, other Schema) Schema {
	flip := func(_ string, s Schema) Schema {
		if wrapped, found := s.Properties[r.Wrap]; found {
			return wrapped
		}
		return structural.WithField(structural.OfType("object"), r.Wrap, s)
	}
	if structural.Each(&other) != nil {
		other.XListType, other.XListMapKeys = nil, nil
		return structural.WithMembers(other, flip)
	}
	return flip("", other)
}

func linkWrap(s site) bool {
	name, inner := s.rule.Wrap, Pair{s.from, s.to, true}
	many := s.from.Items != nil && s.from.Node.Type == s.to.Node.Type
	if many {
		inner.From, inner.To = s.from.Items, s.to.Items
	}
	wrapper := &inner.To
	if inner.To.Children[name] == nil && inner.From.Is(schemas.Object) {
		wrapper = &inner.From
	}
	object := *wrapper
	*wrapper = object.Children[name]
	switch {
	case !object.Is(schemas.Object):
		return s.misfit("wrap needs values on one side, and on the other objects to hold them")
	case *wrapper == nil:
		return s.lacks(s.rule.At.Child("wrap"), object, name)
	case !inner.From.Node.Type.Overlaps(inner.To.Node.Type):
		return s.Misfit(s.rule, "wrap", inner.From, inner.To,
			"wrap doesn't change a value; name the two fields in a rule with another codec")
	case !many:
		return s.Claim(s.rule, object, inner.From, inner.To) && s.Join(inner)
	case !s.Claim(s.rule, s.from, s.to, inner.From, inner.To):
		return false
	}
	Connect(s.from, s.to, plan.Collection)
	return s.Join(inner)
}
