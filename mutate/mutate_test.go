package mutate

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

var (
	decode  = schematest.Decode[map[string]any]
	version = schematest.Version(`
days: {type: integer, maximum: 10},
note: {type: string, nullable: true},
mode: {type: string, default: fast},
free: {type: object, additionalProperties: {type: string}},
limits: {type: object, properties: {cpu: {type: integer}}},
key: {type: object, required: [ref], properties: {ref: {type: string}, bits: {type: integer}}},
ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, properties: {
  name: {type: string}, port: {type: integer}, tls: {type: object, properties: {mode: {type: string}}}}}}`)
)

func compile(mutations string) (*Mutator, schemas.Problems) {
	return Compile(version, schematest.Decode[*v1alpha1.Policy]("spec: {mutations: ["+mutations+"]}"), nil)
}

func mutated(m *Mutator, object map[string]any) (map[string]any, error) {
	return m.Mutate(context.Background(), admit.Request{Review: &admissionv1.AdmissionRequest{}, Object: object})
}

func TestPatches(t *testing.T) {
	for reason, c := range map[string]struct{ mutations, object, patch string }{
		"an absent field": {
			"{path: spec.days, default: 7}", "spec: {}", `[{"op":"add","path":"/spec/days","value":7}]`,
		},
		"zero is a value":       {"{path: spec.days, default: 7}", "spec: {days: 0}", `null`},
		"so is an allowed null": {"{path: spec.note, default: x}", "spec: {note: null}", `null`},
		"missing parents": {
			"{path: spec.limits.cpu, default: 1}", "{}", `[{"op":"add","path":"/spec","value":{"limits":{"cpu":1}}}]`,
		},
		"no invalid parent":     {"{path: spec.key.bits, default: 1}", "spec: {}", `null`},
		"no list for its items": {`{path: "spec.ports[*].port", default: 80}`, "{}", `null`},
		"each item that lacks it": {
			`{path: "spec.ports[*].port", default: 80}`, "spec: {ports: [{port: 1}, {}]}",
			`[{"op":"add","path":"/spec/ports/1/port","value":80}]`,
		},
		"a key that needs escapes": {
			`{path: 'spec.free["a.io/b~"]', default: c}`, "spec: {free: {}}",
			`[{"op":"add","path":"/spec/free/a.io~1b~0","value":"c"}]`,
		},
		"a default within a default": {
			`{path: "spec.ports[*].port", default: 80}, {path: spec.ports, default: [{name: a}]}`, "spec: {}",
			`[{"op":"add","path":"/spec/ports","value":[{"name":"a","port":80}]}]`,
		},
		"a value": {
			`{path: "spec.ports[*].name", value: self.lowerAscii()}`, "spec: {ports: [{name: a}, {name: B}, {}]}",
			`[{"op":"replace","path":"/spec/ports/1/name","value":"b"}]`,
		},
		"a value in a later one": {
			"{path: spec.limits.cpu, value: object.spec.days, when: has(object.spec.days)}, " +
				"{path: spec.days, default: 2}",
			"spec: {limits: {}}",
			`[{"op":"add","path":"/spec/limits/cpu","value":2},{"op":"add","path":"/spec/days","value":2}]`,
		},
		"a removal": {
			"{path: spec.days, remove: true, when: self > 1}", "spec: {days: 2}",
			`[{"op":"remove","path":"/spec/days"}]`,
		},
		"of an item": {
			`{path: "spec.ports[*]", remove: true, when: self.name == "a"}`, "spec: {ports: [{name: a}, {name: b}]}",
			`[{"op":"remove","path":"/spec/ports/0"}]`,
		},
		"of nothing": {"{path: spec.limits.cpu, remove: true}", "{}", `null`},
		"a new list": {
			"{path: metadata.finalizers, append: a.io/b}", "metadata: {}",
			`[{"op":"add","path":"/metadata/finalizers","value":["a.io/b"]}]`,
		},
		"an item whose key is there": {
			"{path: spec.ports, append: {name: a, port: 1}}", "spec: {ports: [{name: a, port: 2}]}", `null`,
		},
		"keys of the mutation's own": {
			"{path: spec.ports, append: {name: b, port: 2}, keys: [port]}", "spec: {ports: [{name: a, port: 2}]}",
			`null`,
		},
		"the schema's defaults show": {
			"{path: spec.note, value: parent.mode}, {path: spec.mode, default: slow}", "spec: {}",
			`[{"op":"add","path":"/spec/note","value":"fast"}]`,
		},
	} {
		mutator, problems := compile(c.mutations)
		object, err := mutated(mutator, decode(c.object))
		patch, _ := json.Marshal(Patch(decode(c.object), object))
		if string(patch) != c.patch || problems != nil || err != nil {
			t.Errorf("%s: got %s, %v and %v, want %s", reason, patch, problems, err, c.patch)
		}
	}
}

func TestMutationsThatFailOnAnObject(t *testing.T) {
	for mutation, want := range map[string]string{
		"{path: spec.days, value: parent.limits.cpu + 10}":         "less than or equal to 10",
		"{path: spec.days, value: parent.key.bits}":                "no such key: key",
		"{path: spec.limits.cpu, value: self + 1, when: self > 0}": "each time that it runs",
	} {
		mutator, _ := compile(mutation)
		_, err := mutated(mutator, decode("spec: {limits: {cpu: 1}}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", mutation, err, want)
		}
	}
}

func TestOnlyAFailureThatTheStoredObjectHasIsPassedOver(t *testing.T) {
	mutator, _ := compile("{path: spec.days, value: parent.limits.cpu + 10}")
	for object, refused := range map[string]bool{
		"spec: {limits: {cpu: 1}, note: a}": false, "spec: {limits: {cpu: 2}}": true, "spec: {}": true,
	} {
		req := admit.Request{
			Review: &admissionv1.AdmissionRequest{}, Object: decode(object), Old: decode("spec: {limits: {cpu: 1}}"),
		}
		if _, err := mutator.Mutate(t.Context(), req); (err != nil) != refused {
			t.Errorf("%s: got %v", object, err)
		}
	}
}

func TestMutationsThatWouldBreakTheSchema(t *testing.T) {
	for mutation, want := range map[string]string{
		"{path: spec.days, default: seven}":               "must be of type integer",
		"{path: spec.days, default: 11}":                  "less than or equal to 10",
		"{path: spec.limits, default: {gpu: 1}}":          "no field gpu",
		"{path: spec.dais, default: 1}":                   "did you mean spec.days?",
		`{path: spec.days, value: '"a"'}`:                 "gives string",
		"{path: spec.days, value: '11'}":                  "less than or equal to 10",
		"{path: spec.days, value: self + 1}":              "would change again",
		"{path: spec.key.ref, remove: true}":              "is required",
		"{path: spec.mode, remove: true}":                 "would bring it back",
		"{path: spec.days, append: 1}":                    "not a list",
		"{path: spec.ports, append: {nom: a}}":            "no field nom",
		"{path: metadata.name, default: a}":               "can't be mutated",
		`{path: metadata.labels.a, default: "not valid"}`: "a valid label",
		"{path: spec.days}":                               "has no value",
		`{path: "spec.ports[*]", default: {}}`:            "takes no default",
		`{path: metadata.labels.tier, default: 10}`:       "must be of type string",
	} {
		mutator, problems := compile(mutation)
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) || !mutator.Empty() {
			t.Errorf("%s: got %v, want %q", mutation, problems, want)
		}
	}
}

func TestRefillEmptied(t *testing.T) {
	object := decode("spec: {limits: null, key: null, note: null, ports: [{name: b, tls: null}, {name: a, tls: null}]}")
	RefillEmptied(version, object, decode("spec: {limits: {cpu: 1}, note: x, ports: [{name: a, tls: {mode: x}}]}"))
	want := decode("spec: {limits: {}, key: null, note: null, ports: [{name: b, tls: null}, {name: a, tls: {}}]}")
	if diff := cmp.Diff(want, object); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
