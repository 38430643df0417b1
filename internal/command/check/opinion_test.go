package check

import (
	"fmt"
	"testing"
)

func TestTheSchemasOverruleOnlyARuleThatFitsWorse(t *testing.T) {
	in := func(name, properties string) string {
		return fmt.Sprintf("%s: {type: object, properties: {%s}}", name, properties)
	}
	conditions := func(last string) string {
		return "conditions: {type: array, items: {type: object, properties: {type: {type: string}, " +
			"status: {type: string}, reason: {type: string}, message: {type: string}, " + last + "}}}"
	}
	old, next := conditions("severity: {type: string}"), conditions("observedGeneration: {type: integer}")
	const ready, pods = "readyReplicas: {type: integer}", "minPods: {type: integer}, maxPods: {type: integer}"
	bounds := in("pods", "min: {type: integer}, max: {type: integer}")
	for name, c := range map[string]struct{ v1, v2, rules, want string }{
		"lists that cross over meet their shapes": {
			old + ", " + in("v2", next), next + ", " + in("deprecated", in("v1", old)),
			"{from: spec.conditions, to: spec.deprecated.v1.conditions}, " +
				"{from: spec.v2.conditions, to: spec.conditions}", "",
		},
		"a tie goes to the author": {
			ready + ", " + in("v2", ready), ready + ", " + in("deprecated", in("v1", ready)),
			"{from: spec.readyReplicas, to: spec.deprecated.v1.readyReplicas}, {from: spec.v2, to: spec}", "",
		},
		"the names tell swapped targets": {
			pods, bounds, "{from: spec.minPods, to: spec.pods.max}, {from: spec.maxPods, to: spec.pods.min}",
			"suggest `to: spec.pods.min`",
		},
	} {
		expectOne(t, name, checker(t, c.v1, c.v2, c.rules).Generated(1, 5).Findings, c.want)
	}
}
