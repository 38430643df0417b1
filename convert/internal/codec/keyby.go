package codec

import (
	"fmt"
	"maps"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

var keyBy = Codec{
	Name:    "keyBy",
	Extent:  Items,
	given:   func(r *v1alpha1.Rule) bool { return r.KeyBy != "" },
	link:    linkKeyBy,
	implies: keyByImplies,
}

func keyByImplies(r *v1alpha1.Rule, other Schema) Schema {
	switch each := structural.Each(&other); {
	case each == nil:
		return structural.Anything
	case other.Items == nil:
		return structural.ListOf(structural.WithField(*each, r.KeyBy, structural.OfType("string")))
	default:
		values := *each
		values.Properties = maps.Clone(values.Properties)
		delete(values.Properties, r.KeyBy)
		return structural.MapOf(values)
	}
}

func linkKeyBy(s site) bool {
	list, byKey := s.ordered(schemas.List)
	if !list.Is(schemas.List) || !list.Items.Is(schemas.Object) || !byKey.Is(schemas.Map) {
		return s.misfit("keyBy needs a list of objects on one side and a map on the other")
	}
	if list.Items.Inner != nil {
		s.Problems.Add(s.rule.At.Child("keyBy"),
			fmt.Sprintf("keyBy can't take the key out of %s, which is converted as a whole", list.Items),
			"remove the rules below the items, or the rule for the items themselves")
		return false
	}
	name, at := s.rule.KeyBy, s.rule.At.Child("keyBy")
	k := &plan.Keying{Key: list.Items.Children[name], Echo: byKey.Items.Children[name]}
	if k.Key == nil {
		return s.lacks(at, list.Items, name)
	}
	keys := []*plan.Field{k.Key}
	if k.Echo != nil {
		keys = append(keys, k.Echo)
	}
	for _, f := range keys {
		if !f.HoldsText() {
			s.Problems.AddDrift(at, fmt.Sprintf("keyBy doesn't fit %s, of type %s", f, f.Node.Type),
				"a key is a string or an integer")
			return false
		}
	}
	if !s.Claim(s.rule, append([]*plan.Field{s.from, s.to}, keys...)...) {
		return false
	}
	for _, f := range keys {
		f.Role = plan.Part
	}
	Connect(list, byKey, plan.Collection)
	list.Keying, byKey.Keying = k, k
	s.Open = append(s.Open, Pair{s.from, s.to, true})
	return true
}
