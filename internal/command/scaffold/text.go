package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// maySpell reports whether f may be the JSON or YAML of a value: it says so, or no field of the value could hold it.
func (f *field) maySpell(value *field) bool {
	if f.Type != schemas.String || f.Enum() != nil || value.isScalar() || value.Type == schemas.Any {
		return false
	}
	if f.prose.Union(f.name).HasAny("json", "yaml") || value.Type == schemas.FreeObject {
		return true
	}
	return len(value.Fields) > 0 && !slices.ContainsFunc(value.FieldNames(), func(name string) bool {
		return (&field{Node: value.Fields[name]}).isScalar()
	})
}

// fitText is never sure, as descriptions say JSON of fields that take YAML too.
func fitText(rule v1alpha1.Rule, text *field) fit {
	said := text.prose.Union(text.name)
	rule.Text = "yaml"
	if said.Has("json") && !said.Has("yaml") {
		rule.Text = "json"
	}
	return fit{
		rules: []v1alpha1.Rule{rule}, evidence: "one is text, and the other has a structure",
		doubt: "does the text spell the other field, and in this format? It may be json, yaml or yaml-1.1",
	}
}

func fitNumber(rule v1alpha1.Rule, text *field) fit {
	rule.Text = "number"
	pattern, _ := text.form()
	allows := func(sample string) bool {
		matches, _ := regexp.MatchString(pattern, sample) // one that doesn't compile allows none
		return matches
	}
	if allows("12") && !slices.ContainsFunc(strings.Fields("a 12s 12m 12Mi 12% 0x12 1-2 1.2.3"), allows) {
		return fit{rules: []v1alpha1.Rule{rule}, evidence: "the text's pattern allows only numbers"}
	}
	return fit{
		rules: []v1alpha1.Rule{rule},
		doubt: "is the text the same number in digits? If not, use duration, values or cel",
	}
}
