package validate

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/schematest"
)

func TestValidate(t *testing.T) {
	validator, problems := Compile(schematest.Version(`
days: {type: integer}, size: {type: string}, sizes: {type: array, items: {type: integer}},
quotas: {type: object, additionalProperties: {type: integer}}`), schematest.Decode[*v1alpha1.Policy](`
spec:
  validations:
  - {path: spec.days, rule: self <= 10, message: too long}
  - {path: spec.size, rule: 'quantity(self).isLessThan(quantity("1Gi"))', message: too large}
  - {path: "spec.sizes[*]", rule: self > 0}
  - {path: "spec.quotas[*]", rule: self > 0, message: too small}
  - {path: 'metadata.labels["a.io/tier"]', rule: self != "none", message: no tier}
  - {rule: '!has(self.spec.days) || self.metadata.name != "brief"', message: no days}`))
	if problems != nil {
		t.Fatal(problems.Err())
	}
	for reason, c := range map[string]struct {
		object, old string
		want        []string
	}{
		"absent values aren't checked": {"spec: {}", "", nil},
		"all violations at once": {"{metadata: {name: brief, labels: {a.io/tier: none}}, spec: {days: 11, size: 2Gi, sizes: [1, 0], quotas: {b: 0, a: -1}}}", "", []string{
			"spec.days: Invalid value: 11: too long", `spec.size: Invalid value: "2Gi": too large`, "spec.sizes[1]: Invalid value: 0: failed rule: self > 0",
			"spec.quotas[a]: Invalid value: -1: too small", "spec.quotas[b]: Invalid value: 0: too small",
			`metadata.labels[a.io/tier]: Invalid value: "none": no tier`, "<root>: Invalid value: no days",
		}},
		"an error is a violation": {"spec: {sizes: [x]}", "", []string{
			`spec.sizes[0]: Invalid value: "x": failed rule: self > 0 (the rule could not be evaluated: invalid data, expected int, got string)`,
		}},
		"what was there may stay": {"{metadata: {name: brief}, spec: {days: 11, sizes: [0]}}", "{metadata: {name: brief, finalizers: [a]}, spec: {days: 11, sizes: [0]}}", nil},
		"but not change or multiply": {"{metadata: {name: a}, spec: {days: 12, sizes: [0, 0]}}", "{metadata: {name: a}, spec: {days: 11, sizes: [1, 0]}}", []string{
			"spec.days: Invalid value: 12: too long", "spec.sizes[1]: Invalid value: 0: failed rule: self > 0",
		}},
	} {
		var got []string
		for _, violation := range validator.Validate(schematest.Decode[map[string]any](c.object), schematest.Decode[map[string]any](c.old)) {
			got = append(got, violation.Error())
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
