package schemas_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestTheImitationsAgreeWithTheAPIServer(t *testing.T) {
	decode := schematest.Decode[map[string]any]
	version := schematest.Version(`mode: {type: string, default: fast},
note: {type: string, nullable: true, default: a},
limits: {type: object, default: {}, properties: {cpu: {type: integer, default: 1}}},
ports: {type: array, items: {type: object, properties: {port: {type: integer, default: 80}}}},
pools: {type: object, additionalProperties: {type: object, properties: {size: {type: integer, default: 2}}}},
free: {type: object, x-kubernetes-preserve-unknown-fields: true}`)
	for _, text := range []string{
		"{}", "spec: {}", "spec: {mode: null, note: null}", "spec: {ports: [{}, {port: 1}], pools: {a: {}}}",
		"other: 1", "spec: {ports: [{other: 1}]}", "spec: {pools: {a: {other: 1}}}", "spec: {free: {a: [{b: 1}]}}",
	} {
		object, defaulted := decode(text), decode(text)
		version.Default(defaulted)
		if diff := cmp.Diff(defaulted, version.WithDefaults(object)); diff != "" {
			t.Errorf("%s (-Default +WithDefaults):\n%s", text, diff)
		}
		if diff := cmp.Diff(decode(text), object); diff != "" {
			t.Errorf("WithDefaults has changed %s:\n%s", text, diff)
		}
		if unknown := version.Prune(decode(text)); version.Declares(object) != (len(unknown) == 0) {
			t.Errorf("%s: Declares disagrees with Prune, which removes %v", text, unknown)
		}
	}
}
