package diff

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/schemas"
)

// compareNodes compares all of two fields but what is below them.
func (c *comparer) compareNodes(at Change, before, after *schemas.Node) {
	if before.Type != after.Type {
		class := LosesData
		if after.Type.Holds(before.Type) && (after.Type != schemas.Object || after.KeepsUnknown()) {
			class = Breaking // typed clients can't read the new values
		}
		c.add(at, class, "type", "changes type from %s to %s", before.Type, after.Type)
		return
	}
	a, b := before.Structural, after.Structural
	c.compareSwitch(at, "nullable", a.Nullable, b.Nullable, Safe, "may now be null", LosesData, "can no longer be null")
	c.compareSwitch(at, "pruning", before.KeepsUnknown(), after.KeepsUnknown(),
		Safe, "now keeps undeclared fields", LosesData, "has its undeclared fields pruned")
	c.compareSwitch(at, "embedded", a.XEmbeddedResource, b.XEmbeddedResource,
		Breaking, "must now be a resource", Safe, "need no longer be a resource")
	if x, y := text(a.Default.Object), text(b.Default.Object); x != y {
		c.add(at, Breaking, "default", "its default changes from %s to %s", x, y)
	}
	if x, y := merging(before), merging(after); x != y {
		c.add(at, Breaking, "list-type", "apply merges it as %s in place of %s", y, x)
	}
	c.compareEnums(at, before.Enum(), after.Enum())
	c.compareValues(at, cmp.Or(a.ValueValidation, &schema.ValueValidation{}),
		cmp.Or(b.ValueValidation, &schema.ValueValidation{}))
	c.compareCEL(at, a.XValidations, b.XValidations)
}

func (c *comparer) compareSwitch(
	at Change, kind string, before, after bool, onClass Class, on string, offClass Class, off string,
) {
	if after && !before {
		c.add(at, onClass, kind, "%s", on)
	} else if before && !after {
		c.add(at, offClass, kind, "%s", off)
	}
}

func text(value any) string {
	if value == nil {
		return "none"
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was read from JSON
	return strings.TrimSpace(out.String())
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

func merging(n *schemas.Node) string {
	switch keys := n.Structural.XListMapKeys; {
	case n.Atomic():
		return "one value"
	case keys != nil:
		return "a map by " + strings.Join(slices.Sorted(slices.Values(keys)), ", ")
	case n.Type == schemas.List:
		return "a set"
	}
	return "separate fields"
}

func (c *comparer) compareEnums(at Change, before, after []any) {
	texts := func(members []any) (all []string) {
		for _, member := range members {
			all = append(all, text(member))
		}
		return all
	}
	a, b := texts(before), texts(after)
	switch {
	case a == nil && b != nil:
		c.add(at, Breaking, "enum", "now allows only %s", strings.Join(b, ", "))
	case a != nil && b == nil:
		c.add(at, Safe, "enum", "now allows any value")
	default:
		if gone := without(a, b); len(gone) > 0 {
			c.add(at, Breaking, "enum", "no longer allows %s", strings.Join(gone, ", "))
		}
		if added := without(b, a); len(added) > 0 {
			c.add(at, Safe, "enum", "now also allows %s", strings.Join(added, ", "))
		}
	}
}

func (c *comparer) compareValues(at Change, a, b *schema.ValueValidation) {
	const lower, upper = 1, -1
	compareBound(c, at, "minimum", lower, a.Minimum, b.Minimum)
	compareBound(c, at, "maximum", upper, a.Maximum, b.Maximum)
	for _, bound := range []struct {
		name          string
		side          int
		before, after *int64
	}{
		{"minLength", lower, a.MinLength, b.MinLength}, {"maxLength", upper, a.MaxLength, b.MaxLength},
		{"minItems", lower, a.MinItems, b.MinItems}, {"maxItems", upper, a.MaxItems, b.MaxItems},
		{"minProperties", lower, a.MinProperties, b.MinProperties},
		{"maxProperties", upper, a.MaxProperties, b.MaxProperties},
	} {
		if bound.side == lower { // no size is below 0
			bound.before, bound.after = cmp.Or(bound.before, new(int64)), cmp.Or(bound.after, new(int64))
		}
		compareBound(c, at, bound.name, bound.side, bound.before, bound.after)
	}
	if reflect.DeepEqual(a.Minimum, b.Minimum) {
		c.compareSwitch(at, "bounds", a.ExclusiveMinimum, b.ExclusiveMinimum,
			Breaking, "its minimum is now excluded", Safe, "its minimum is now allowed")
	}
	if reflect.DeepEqual(a.Maximum, b.Maximum) {
		c.compareSwitch(at, "bounds", a.ExclusiveMaximum, b.ExclusiveMaximum,
			Breaking, "its maximum is now excluded", Safe, "its maximum is now allowed")
	}
	c.compareLimit(at, "bounds", "multipleOf", a.MultipleOf, b.MultipleOf)
	c.compareLimit(at, "pattern", "pattern", a.Pattern, b.Pattern)
	if a.Format == "int32" && b.Format == "int64" {
		c.add(at, Safe, "format", "its format widens from int32 to int64")
	} else {
		c.compareLimit(at, "format", "format", a.Format, b.Format)
	}
	for _, group := range []struct {
		name          string
		before, after any
	}{{"allOf", a.AllOf, b.AllOf}, {"anyOf", a.AnyOf, b.AnyOf}, {"oneOf", a.OneOf, b.OneOf}, {"not", a.Not, b.Not}} {
		if same := reflect.DeepEqual(group.before, group.after); !same && reflect.ValueOf(group.after).IsZero() {
			c.add(at, Safe, "combination", "no longer has a %s", group.name)
		} else if !same {
			c.add(at, Breaking, "combination", "its %s changes", group.name)
		}
	}
}

// compareLimit is for a constraint of which two values can't be ranked.
func (c *comparer) compareLimit(at Change, kind, name string, before, after any) {
	switch {
	case reflect.DeepEqual(before, after):
	case reflect.ValueOf(after).IsZero():
		c.add(at, Safe, kind, "no longer has the %s %s", name, text(before))
	case reflect.ValueOf(before).IsZero():
		c.add(at, Breaking, kind, "now has the %s %s", name, text(after))
	default:
		c.add(at, Breaking, kind, "its %s changes from %s to %s", name, text(before), text(after))
	}
}

func compareBound[T int64 | float64](c *comparer, at Change, name string, tighter int, before, after *T) {
	switch {
	case before == nil || after == nil:
		c.compareLimit(at, "bounds", name, before, after)
	case cmp.Compare(*after, *before) == tighter:
		c.add(at, Breaking, "bounds", "its %s tightens from %v to %v", name, *before, *after)
	case *after != *before:
		c.add(at, Safe, "bounds", "its %s loosens from %v to %v", name, *before, *after)
	}
}
