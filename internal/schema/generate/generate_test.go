package generate

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

var crd = schematest.Parse(schematest.CRD(`
days: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 20, multipleOf: 5},
name: {type: string, minLength: 3, maxLength: 8}, id: {type: string, pattern: "^[a-f]{2,4}-[0-9]+$"},
mode: {type: string, enum: [fast, slow]}, at: {type: string, format: date-time},
ports: {type: array, minItems: 1, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, required: [name], properties: {name: {type: string, enum: [a, b]}, port: {type: integer}}}}`))

func TestObjectsAreValidAndFollowFromTheirSeed(t *testing.T) {
	version, reseeded := crd.Versions[0], New(0)
	path, _ := schemas.ParsePath("spec.ports[*].port")
	for seed := range uint64(100) {
		object := New(seed).Object(crd, version, path)
		if violations := version.Violations(t.Context(), object, nil); len(violations) > 0 {
			t.Errorf("seed %d: %v", seed, violations)
		}
		if len(version.Root.Places(path, object, nil)) == 0 {
			t.Errorf("seed %d: %v lacks %s", seed, object, path)
		}
		reseeded.Reseed(seed)
		if diff := cmp.Diff(object, reseeded.Object(crd, version, path)); diff != "" {
			t.Errorf("seed %d gives two objects:\n%s", seed, diff)
		}
	}
}

func TestShrinkLeavesWhatFails(t *testing.T) {
	decode := schematest.Decode[map[string]any]
	path, _ := schemas.ParsePath("spec.ports[*].port")
	object := decode("{apiVersion: v1, kind: K, spec: {days: 5, ports: [{name: a}, {name: b, port: 8080}]}}")
	got := Shrink(object, func(o map[string]any) bool { return len(crd.Versions[0].Root.Places(path, o, nil)) > 0 })
	if diff := cmp.Diff(decode("{apiVersion: v1, kind: K, spec: {ports: [{port: 1}]}}"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
