// Package validate decides whether an object meets the validations of a Policy.
package validate

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/expr"
	"github.com/crdferry/ferry/schemas"
)

// Validator holds the validations of one Policy. It is safe for concurrent use.
type Validator struct{ rules []rule }

type rule struct {
	path    schemas.Path
	program *expr.Program
	message string
}

// Compile checks a policy's validations against the version that it names.
// The Validator holds those that have no problem.
func Compile(version *schemas.Version, policy *v1alpha1.Policy) (*Validator, schemas.Problems) {
	var problems schemas.Problems
	validator := &Validator{}
	for i, v := range policy.Spec.Validations {
		at := field.NewPath("spec", "validations").Index(i)
		r, node := rule{message: cmp.Or(v.Message, "failed rule: "+v.Rule)}, version.Root
		if v.Path != "" {
			if r.path, node = version.Resolve(v.Path, at.Child("path"), &problems); node == nil {
				continue
			}
		}
		if r.program = expr.Compile(v.Rule, node, at.Child("rule"), &problems); r.program == nil {
			continue
		}
		if result := r.program.Result; !result.IsAssignableType(types.BoolType) {
			problems.AddDrift(at.Child("rule"), fmt.Sprintf("the rule gives %s, not a bool", result), "write a condition, such as self <= 365")
			continue
		}
		validator.rules = append(validator.rules, r)
	}
	return validator, problems
}

// Empty reports whether there is nothing to check.
func (v *Validator) Empty() bool { return len(v.rules) == 0 }

// Validate returns every violation in object, but for values that old, which is nil
// in a create, held already. So a tightened policy doesn't block unrelated updates.
func (v *Validator) Validate(object, old map[string]any) (violations field.ErrorList) {
	for _, r := range v.rules {
		var before []any
		for _, value := range r.path.Select(old) {
			before = append(before, value)
		}
		for at, value := range r.path.Select(object) {
			detail := r.check(value)
			if detail == "" {
				continue
			}
			if i := slices.IndexFunc(before, func(was any) bool { return r.same(was, value) }); i >= 0 && old != nil {
				before = slices.Delete(before, i, i+1)
				continue
			}
			violation := field.Invalid(at, shown(value), detail)
			if at == nil {
				violation.Field = "<root>"
			}
			violations = append(violations, violation)
		}
	}
	return violations
}

// check returns what is wrong with a value, if anything.
func (r rule) check(value any) string {
	switch result, err := r.program.Eval(value); {
	case err != nil:
		return fmt.Sprintf("%s (the rule could not be evaluated: %v)", r.message, err)
	case result != types.True:
		return r.message
	}
	return ""
}

// same looks past the metadata and status of a whole object, which change in most updates.
func (r rule) same(a, b any) bool {
	if len(r.path) > 0 {
		return reflect.DeepEqual(a, b)
	}
	content := func(v any) map[string]any {
		object, _ := v.(map[string]any)
		object = maps.Clone(object)
		delete(object, "metadata")
		delete(object, "status")
		return object
	}
	return reflect.DeepEqual(content(a), content(b)) && r.check(a) != ""
}

// shown keeps whole subtrees out of a message.
func shown(value any) any {
	switch value.(type) {
	case map[string]any, []any:
		return field.OmitValueType{}
	}
	return value
}
