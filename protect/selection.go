// Package protect decides whether a deletion, or an update of a CRD, may go ahead.
package protect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// Selection is the set of CRDs that a Protection covers.
type Selection struct {
	names, excluded *regexp.Regexp
	labels          labels.Selector // nil for none
}

var (
	validGlob   = regexp.MustCompile(`^[a-z0-9.*?-]{1,253}$`)
	globToRegex = strings.NewReplacer(".", "[.]", "*", ".*", "?", ".")
)

// Compile checks a Protection. The Selection is nil if there are problems.
func Compile(doc *v1alpha1.Protection) (*Selection, schemas.Problems) {
	var problems schemas.Problems
	spec := field.NewPath("spec")
	s := &Selection{
		names:    compileGlobs(doc.Spec.CRDs, spec.Child("crds"), &problems),
		excluded: compileGlobs(doc.Spec.Exclude, spec.Child("exclude"), &problems),
	}
	if doc.Spec.Selector != nil {
		var err error
		s.labels, err = metav1.LabelSelectorAsSelector(doc.Spec.Selector)
		if err != nil {
			problems.Add(spec.Child("selector"), err.Error(),
				"write it as any label selector, with matchLabels or matchExpressions")
		}
	} else if len(doc.Spec.CRDs) == 0 {
		problems.Add(spec.Child("crds"), "the Protection names no CRD",
			`list names or globs, such as "*.example.com", or give a selector`)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return s, nil
}

// compileGlobs matches, without any globs, only the empty name that no CRD has.
func compileGlobs(globs []string, at *field.Path, problems *schemas.Problems) *regexp.Regexp {
	var patterns []string
	for i, glob := range globs {
		if validGlob.MatchString(glob) && strings.ContainsAny(glob, ".*") {
			patterns = append(patterns, globToRegex.Replace(glob))
		} else {
			problems.Add(at.Index(i), fmt.Sprintf("%q can't match the name of a CRD", glob),
				`write PLURAL.GROUP in lower case, with * or ? as wildcards, such as "*.example.com"`)
		}
	}
	return regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
}

// Has reports whether a CRD is covered.
func (s *Selection) Has(crd metav1.Object) bool {
	selected := s.names.MatchString(crd.GetName()) || s.labels != nil && s.labels.Matches(labels.Set(crd.GetLabels()))
	return selected && !s.excluded.MatchString(crd.GetName())
}

// Condition is Has, for oldObject, as the CEL of a webhook's matchCondition.
//
// Deprecated: It is for Ferry's own use.
func (s *Selection) Condition() string {
	selected := fmt.Sprintf("oldObject.metadata.name.matches(%q)", s.names)
	if s.labels != nil {
		selected += " || " + labelCondition(s.labels)
	}
	return fmt.Sprintf("(%s) && !oldObject.metadata.name.matches(%q)", selected, s.excluded)
}

func labelCondition(selector labels.Selector) string {
	terms := []string{"true"}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		term := fmt.Sprintf("has(oldObject.metadata.labels) && %q in oldObject.metadata.labels", r.Key())
		if values := r.ValuesUnsorted(); len(values) > 0 {
			for i := range values {
				values[i] = strconv.Quote(values[i])
			}
			term += fmt.Sprintf(" && oldObject.metadata.labels[%q] in [%s]", r.Key(), strings.Join(values, ", "))
		}
		if r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist {
			term = "!(" + term + ")"
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " && ")
}
