package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// fit is how the values of two fields would convert, if they are one field.
type fit struct {
	rules []v1alpha1.Rule
	// evidence is for the codec, and doubt is what the schemas don't tell.
	evidence, doubt string
	// alien says that no codec but CEL could join the two.
	alien bool
	// sharesValues says that two enums have members in common, but for their spelling.
	sharesValues bool
}

const fewFieldsInCommon = "the two have few fields in common"

func fitOf(from, to *field) fit {
	rule := v1alpha1.Rule{From: from.path.String(), To: to.path.String()}
	plain := fit{rules: []v1alpha1.Rule{rule}}
	switch {
	case from.Items != nil && from.Type == to.Type:
		return fitItems(rule, from, to)
	case from.listsSuch(to):
		return fitList(rule, from, to)
	case to.listsSuch(from):
		return fitList(rule, to, from)
	case from.Items != nil && to.Items != nil:
		return fitKeyBy(rule, from, to)
	case from.maySpell(to):
		return fitText(rule, from)
	case to.maySpell(from):
		return fitText(rule, to)
	case from.Type == schemas.Map && to.Type == schemas.Object:
		return fitWrappedMap(rule, from, to)
	case to.Type == schemas.Map && from.Type == schemas.Object:
		return fitWrappedMap(rule, to, from)
	case from.isScalar() && to.Type == schemas.Object:
		return fitWrap(rule, from, to)
	case to.isScalar() && from.Type == schemas.Object:
		return fitWrap(rule, to, from)
	case from.Type == schemas.String && to.isNumber():
		return fitDuration(rule, from, to)
	case to.Type == schemas.String && from.isNumber():
		return fitDuration(rule, to, from)
	case from.Type == to.Type && (from.Enum() != nil || to.Enum() != nil):
		return fitValues(rule, from, to)
	case from.isScalar() && to.isScalar() && !from.units().Equal(to.units()) &&
		(from.isNumber() || unitsIn(from.name.Union(to.name)).Len() > 0):
		plain.doubt = "the units may differ; if so, add cel"
	case from.Type == schemas.Object && to.Type == schemas.Object && likeness(from.shape, to.shape) < 0.3 &&
		from.shape.Len()+to.shape.Len() > 0:
		plain.doubt = fewFieldsInCommon
	case from.Type == to.Type:
	case to.Type.Holds(from.Type) && to.Enum() == nil:
		plain.evidence = fmt.Sprintf("any %s is a %s", from.Type, to.Type)
	default:
		plain.doubt = fmt.Sprintf("the type changes from %s to %s, which may need values or cel", from.Type, to.Type)
		plain.alien = !from.isScalar() || !to.isScalar()
	}
	return plain
}

// fitItems names the two lists, unless the codec is for their items.
func fitItems(rule v1alpha1.Rule, from, to *field) fit {
	f := fitOf(from.items(), to.items())
	inner := &f.rules[0]
	forItems := inner.Values != nil || inner.Duration+inner.KeyBy+inner.Text+inner.List != ""
	if !forItems && inner.From == from.path.Each().String() {
		inner.From, inner.To = rule.From, rule.To
	}
	return f
}

func fitKeyBy(rule v1alpha1.Rule, from, to *field) fit {
	list, byKey := from, to
	if from.Type == schemas.Map {
		list, byKey = to, from
	}
	extra := slices.DeleteFunc(list.Items.FieldNames(), func(name string) bool {
		return byKey.Items.Fields[name] != nil
	})
	keys := slices.DeleteFunc(slices.Clone(extra), func(name string) bool {
		return list.Items.Fields[name].Type != schemas.String
	})
	evidence := "the one text field that the map's values lack is %s"
	if declared := list.Structural.XListMapKeys; declared != nil {
		keys, evidence = declared, "the list's key is %s"
	} else if len(keys) > 1 {
		keys = slices.DeleteFunc(keys, func(name string) bool { return name != "name" && name != "key" })
		evidence = "the list's items have a %s, which the map's values lack"
	}
	if len(keys) != 1 {
		return fit{
			rules: []v1alpha1.Rule{rule},
			doubt: "one is a list and one a map: add keyBy, with the field that is the key",
			alien: list.Items.Fields == nil,
		}
	}
	rule.KeyBy = keys[0]
	f := fit{rules: []v1alpha1.Rule{rule}, evidence: fmt.Sprintf(evidence, rule.KeyBy)}
	if byKey.Items.Type == schemas.Object {
		return f
	}
	rest := slices.DeleteFunc(extra, func(name string) bool {
		return name == rule.KeyBy || list.Items.Fields[name].Type != byKey.Items.Type
	})
	if len(rest) != 1 {
		f.doubt = "add a rule from the items' field that is the map's value"
		return f
	}
	value := v1alpha1.Rule{From: list.path.Each().Child(rest[0]).String(), To: byKey.path.Each().String()}
	if list == to {
		value.From, value.To = value.To, value.From
	}
	f.rules = append(f.rules, value)
	return f
}

func fitWrap(rule v1alpha1.Rule, value, object *field) fit {
	same := slices.DeleteFunc(object.FieldNames(), func(name string) bool {
		return object.Fields[name].Type != value.Type
	})
	required := slices.DeleteFunc(object.FieldNames(), func(name string) bool { return !object.Requires(name) })
	pattern, _ := value.form()
	if len(object.Fields) == 1 && len(same) == 1 {
		rule.Wrap = same[0]
		return fit{rules: []v1alpha1.Rule{rule}, evidence: "the object's one field is " + rule.Wrap}
	}
	needsOnlyThose := len(required) == 0 || slices.Equal(required, same)
	if slices.Equal(same, []string{"name"}) && needsOnlyThose && !strings.ContainsAny(pattern, "/:") {
		rule.Wrap = "name"
		return fit{rules: []v1alpha1.Rule{rule}, evidence: "the object's one field of that type is its name"}
	}
	return fit{
		rules: []v1alpha1.Rule{rule}, alien: len(same) == 0,
		doubt: "one is an object: add wrap if the value is one of its fields, or split if it is made of several",
	}
}

func fitWrappedMap(rule v1alpha1.Rule, byKey, object *field) fit {
	same := slices.DeleteFunc(object.FieldNames(), func(name string) bool {
		member := object.Fields[name]
		return member.Type != schemas.Map || member.Items.Type != byKey.Items.Type
	})
	if len(same) != 1 {
		return fit{
			rules: []v1alpha1.Rule{rule}, alien: true,
			doubt: "one is a map and one an object: are the object's fields the map's keys? If not, add cel",
		}
	}
	rule.Wrap = same[0]
	return fit{
		rules: []v1alpha1.Rule{rule}, evidence: "the object's one map is " + rule.Wrap,
		doubt: "is the map that field of the object? If its keys are the object's fields, remove wrap",
	}
}

var (
	timeUnits = wordSet("nanoseconds microseconds milliseconds seconds minutes hours")
	timeSpans = wordSet("duration timeout interval period delay ttl deadline backoff lifetime wait")
)

func fitDuration(rule v1alpha1.Rule, text, number *field) fit {
	unit := number.units()
	pattern, format := text.form()
	isSpan := format == "duration" || strings.Contains(pattern, "ms") || text.prose.Has("duration") ||
		timeSpans.Intersection(text.name).Len() > 0
	if !isSpan && text.Enum() == nil && unit.Equal(text.units()) {
		return fitNumber(rule, text)
	}
	if unit.Len() != 1 || !timeUnits.IsSuperset(unit) || text.Enum() != nil {
		return fit{
			rules: []v1alpha1.Rule{rule},
			doubt: "one is text and one a number: add duration with its unit, values or cel",
		}
	}
	rule.Duration = unit.UnsortedList()[0]
	f := fit{rules: []v1alpha1.Rule{rule}, evidence: fmt.Sprintf("%s counts %s", lastName(number.path), rule.Duration)}
	takesSpans, _ := regexp.MatchString(pattern, "90s") // one that doesn't compile takes none
	if !isSpan || !takesSpans || unitsIn(text.name).Len() > 0 ||
		text.units().Len() == 1 && !text.prose.Has("duration") || text.prose.HasAny("iso", "8601", "iso8601") {
		f.doubt = "is the text a duration such as 90s?"
	}
	return f
}
