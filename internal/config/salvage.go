package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/protect"
	"github.com/crdferry/ferry/schemas"
)

// salvage compiles a Conversion without the rules and steps that have errors, whose fields are then kept. A mistake
// in a rule that waited for its fields shows only when the CRD gains them, and must not stop that CRD's reads.
func salvage(crd *schemas.CRD, doc *v1alpha1.Conversion) (*convert.Converter, *v1alpha1.Conversion) {
	rest := *doc
	rest.Spec.Steps = slices.Clone(doc.Spec.Steps)
	for {
		converter, problems := convert.Compile(crd, &rest)
		first := slices.IndexFunc(problems, func(p schemas.Problem) bool { return !p.Drift })
		if first < 0 {
			return converter, &rest
		}
		steps, faulty := field.NewPath("spec", "steps"), problems[first]
		i := indexOf(faulty, steps, len(rest.Spec.Steps))
		if i < 0 {
			return nil, nil
		}
		step := &rest.Spec.Steps[i]
		if k := indexOf(faulty, steps.Index(i).Child("rules"), len(step.Rules)); k >= 0 {
			step.Rules = slices.Delete(slices.Clone(step.Rules), k, k+1)
		} else {
			rest.Spec.Steps = slices.Delete(rest.Spec.Steps, i, i+1)
		}
	}
}

// indexOf returns the item of a list that a problem lies in, or -1.
func indexOf(problem schemas.Problem, list *field.Path, length int) int {
	for i := range length {
		if problem.Within(list.Index(i)) {
			return i
		}
	}
	return -1
}

// salvageSelection compiles that of a Protection without the globs, or the selector, that have errors. It may be nil.
func salvageSelection(spec v1alpha1.ProtectionSpec) *protect.Selection {
	compile := func(spec v1alpha1.ProtectionSpec) *protect.Selection {
		selection, _ := protect.Compile(&v1alpha1.Protection{Spec: spec}) // the problems are reported of the whole
		return selection
	}
	invalid := func(glob string) bool { return compile(v1alpha1.ProtectionSpec{CRDs: []string{glob}}) == nil }
	spec.CRDs = slices.DeleteFunc(slices.Clone(spec.CRDs), invalid)
	spec.Exclude = slices.DeleteFunc(slices.Clone(spec.Exclude), invalid)
	if compile(v1alpha1.ProtectionSpec{Selector: spec.Selector}) == nil {
		spec.Selector = nil
	}
	return compile(spec)
}
