// Package mutate applies the mutations of a Policy, and says what they changed as a JSON patch.
package mutate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// Mutator holds the mutations of one Policy. It is safe for concurrent use.
type Mutator struct {
	root     *schemas.Node
	defaults []fieldDefault
}

type fieldDefault struct {
	path  schemas.Path
	value any
}

// Compile checks a policy's mutations against the version that it names.
// The Mutator holds those that have no problem.
func Compile(version *schemas.Version, policy *v1alpha1.Policy) (*Mutator, schemas.Problems) {
	var problems schemas.Problems
	mutator := &Mutator{root: version.Root}
	for i, m := range policy.Spec.Mutations {
		at := field.NewPath("spec", "mutations").Index(i)
		path, node := version.Resolve(m.Path, at.Child("path"), &problems)
		var value any
		switch {
		case m.Default == nil || utiljson.Unmarshal(m.Default.Raw, &value) != nil:
			problems.Add(at.Child("default"), "the mutation has no value", "give it a default")
		case node == nil:
		case path[len(path)-1].Each:
			problems.Add(at.Child("path"), "an item is never absent, so it takes no default", "name a field of the item")
		default:
			if reason := misfit(value, node); reason != "" {
				problems.AddDrift(at.Child("default"), fmt.Sprintf("the default doesn't fit %s: %s", path, reason), "give a value that the schema accepts")
				continue
			}
			mutator.defaults = append(mutator.defaults, fieldDefault{path, value})
		}
	}
	// Parents first, so that a second pass finds nothing left to do.
	slices.SortStableFunc(mutator.defaults, func(a, b fieldDefault) int { return len(a.path) - len(b.path) })
	return mutator, problems
}

func misfit(value any, node *schemas.Node) string {
	validator := validation.NewSchemaValidatorFromOpenAPI(node.Structural.ToKubeOpenAPI())
	if errs := validation.ValidateCustomResource(field.NewPath("default"), value, validator); len(errs) > 0 {
		return strings.TrimSpace(strings.Replace(errs[0].Detail, " in body", "", 1))
	}
	pruned := runtime.DeepCopyJSONValue(value)
	pruning.Prune(pruned, node.Structural, false)
	if changes := jsondiff.Changes(value, pruned); len(changes) > 0 {
		return "the schema has no field " + changes[0].Path[len(changes[0].Path)-1]
	}
	return ""
}

// Empty reports whether there is nothing to apply.
func (m *Mutator) Empty() bool { return len(m.defaults) == 0 }

// Each returns a Mutator for each mutation, in the order in which they apply.
func (m *Mutator) Each() (mutators []*Mutator) {
	for i := range m.defaults {
		mutators = append(mutators, &Mutator{m.root, m.defaults[i : i+1]})
	}
	return mutators
}

// Mutate changes object in place, and reports whether it did.
func (m *Mutator) Mutate(object map[string]any) (changed bool) {
	for _, d := range m.defaults {
		changed = fill(object, m.root, d.path, d.value) || changed
	}
	return changed
}

// fill sets value wherever path is absent below container.
func fill(container any, node *schemas.Node, path schemas.Path, value any) (changed bool) {
	child := node.Find(path[:1])
	if path[0].Each {
		for _, item := range path[:1].Select(container) {
			changed = fill(item, child, path[1:], value) || changed
		}
		return changed
	}
	object, ok := container.(map[string]any)
	if !ok {
		return false
	}
	name := path[0].Name
	if current, present := object[name]; current != nil || present && child.Structural.Nullable {
		return len(path) > 1 && fill(current, child, path[1:], value)
	}
	if len(path) == 1 {
		object[name] = runtime.DeepCopyJSONValue(value)
		return true
	}
	parent := map[string]any{}
	if changed = fill(parent, child, path[1:], value) && complete(parent, child); changed {
		object[name] = parent
	}
	return changed
}

// complete reports whether a new parent has its required fields. One that hasn't would make the object invalid.
func complete(parent map[string]any, node *schemas.Node) bool {
	rules := node.Structural.ValueValidation
	return rules == nil || !slices.ContainsFunc(rules.Required, func(name string) bool {
		return parent[name] == nil && node.Structural.Properties[name].Default.Object == nil
	})
}
