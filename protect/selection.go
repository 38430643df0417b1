// Package protect decides whether a CRD may be deleted.
package protect

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// Selection is the set of CRDs that a Protection names.
type Selection struct{ names *regexp.Regexp }

var (
	validGlob   = regexp.MustCompile(`^[a-z0-9.*?-]{1,253}$`)
	globToRegex = strings.NewReplacer(".", "[.]", "*", ".*", "?", ".")
)

// Compile checks a Protection. The Selection is nil if there are problems.
func Compile(doc *v1alpha1.Protection) (*Selection, schemas.Problems) {
	var problems schemas.Problems
	at := field.NewPath("spec", "crds")
	if len(doc.Spec.CRDs) == 0 {
		problems.Add(at, "the Protection names no CRD", `list names or globs, such as "*.example.com"`)
	}
	patterns := make([]string, len(doc.Spec.CRDs))
	for i, glob := range doc.Spec.CRDs {
		if !validGlob.MatchString(glob) || !strings.ContainsAny(glob, ".*") {
			problems.Add(at.Index(i), fmt.Sprintf("%q can't match the name of a CRD", glob),
				`write PLURAL.GROUP in lower case, with * or ? as wildcards, such as "*.example.com"`)
		}
		patterns[i] = globToRegex.Replace(glob)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return &Selection{regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")}, nil
}

// Has reports whether the CRD of that name is protected.
func (s *Selection) Has(name string) bool { return s.names.MatchString(name) }

// Condition is Has as the CEL of a webhook's matchCondition.
func (s *Selection) Condition() string {
	return fmt.Sprintf("oldObject.metadata.name.matches(%q)", s.names)
}
