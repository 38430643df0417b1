package backfill

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestWithoutAllPaths(t *testing.T) {
	const item = "items: {type: object, properties: {name: {type: string}, a: {type: integer}}}"
	version := schematest.Version(`a: {type: integer}, b: {type: integer},
inner: {type: object, properties: {a: {type: integer}}},
plain: {type: array, ` + item + `},
keyed: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], ` + item + `}`)
	for reason, c := range map[string]struct{ old, written, mutated, want string }{
		"a field that the writer left alone": {"b: 1", "b: 2", "a: 1, b: 2", "b: 2"},
		"its removal":                        {"a: 1", "a: 1", "", "a: 1"},
		"a field that the writer changed":    {"a: 1", "a: 2", "a: 3", "a: 3"},
		"or left out":                        {"a: 1", "", "a: 1", "a: 1"},
		"a parent that the writer made":      {"", "inner: {}", "inner: {a: 1}", "inner: {a: 1}"},
		"an old item, and a new one": {"plain: [{name: p}]", "plain: [{name: q}, {name: p}]",
			"plain: [{name: q, a: 1}, {name: p, a: 1}]", "plain: [{name: q, a: 1}, {name: p}]"},
		"an item beside the writer's change": {"keyed: [{name: p}]", "keyed: [{name: p, a: 1}]",
			"keyed: [{name: p, a: 1}, {name: q}]", "keyed: [{name: p, a: 1}]"},
		"an item that the writer left out": {"keyed: [{name: p}, {name: q}]", "keyed: [{name: p}]",
			"keyed: [{name: p}, {name: q}]", "keyed: [{name: p}, {name: q}]"},
		"removed items, old and new": {"keyed: [{name: p}]", "keyed: [{name: p}, {name: q}]",
			"keyed: []", "keyed: [{name: p}]"},
		"a new item whose key is mutated": {"keyed: [{name: p}]", "keyed: [{name: Q}, {name: p}]",
			"keyed: [{name: q}, {name: p}]", "keyed: [{name: q}, {name: p}]"},
	} {
		object := func(spec string) map[string]any { return schematest.Decode[map[string]any]("spec: {" + spec + "}") }
		change := Change{version.Root, object(c.old), object(c.written), object(c.mutated)}
		diff := cmp.Diff(object(c.want), change.Without(change.Paths()))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
		diff = cmp.Diff(object(c.mutated), change.Without(nil))
		if diff != "" {
			t.Errorf("%s, with no paths (-want +got):\n%s", reason, diff)
		}
	}
}
