package structural

import (
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdferry/ferry/internal/json/jsondiff"
)

// RefusesEmpty reports whether the OpenAPI constraints of a schema refuse "", 0, false, {} or [], as decoded JSON.
func RefusesEmpty(s *schema.Structural, empty any) bool {
	c := Constraints(s)
	isIt := func(member schema.JSON) bool { return jsondiff.Equal(member.Object, empty) }
	if c.Enum != nil && !slices.ContainsFunc(c.Enum, isIt) {
		return true
	}
	switch empty.(type) {
	case string:
		matches, _ := regexp.MatchString(c.Pattern, "") // the API server accepts no pattern that fails here
		misformed := strfmt.Default.ContainsName(c.Format) && !strfmt.Default.Validates(c.Format, "")
		return exceeds(c.MinLength, 0) || !matches || misformed
	case int64:
		low, high := c.Minimum, c.Maximum
		return low != nil && (*low > 0 || *low == 0 && c.ExclusiveMinimum) ||
			high != nil && (*high < 0 || *high == 0 && c.ExclusiveMaximum)
	case []any:
		return exceeds(c.MinItems, 0)
	case map[string]any:
		filled := map[string]any{}
		Default(filled, s)
		return exceeds(c.MinProperties, len(filled)) ||
			slices.ContainsFunc(c.Required, func(name string) bool { return filled[name] == nil })
	}
	return false
}

func exceeds(least *int64, size int) bool { return least != nil && *least > int64(size) }
