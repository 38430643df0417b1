package mutate

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/schematest"
)

var (
	decode  = schematest.Decode[map[string]any]
	version = schematest.Version(`
days: {type: integer, maximum: 10},
note: {type: string, nullable: true},
limits: {type: object, properties: {cpu: {type: integer}}},
key: {type: object, required: [ref], properties: {ref: {type: string}, bits: {type: integer}}},
ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, properties: {
  name: {type: string}, port: {type: integer}, tls: {type: object, properties: {mode: {type: string}}}}}}`)
)

func policy(mutations string) *v1alpha1.Policy {
	return schematest.Decode[*v1alpha1.Policy]("spec: {mutations: [" + mutations + "]}")
}

func TestDefaults(t *testing.T) {
	for reason, c := range map[string]struct{ mutations, object, patch string }{
		"an absent field":          {"{path: spec.days, default: 7}", "spec: {}", `[{"op":"add","path":"/spec/days","value":7}]`},
		"zero is a value":          {"{path: spec.days, default: 7}", "spec: {days: 0}", `null`},
		"so is an allowed null":    {"{path: spec.note, default: x}", "spec: {note: null}", `null`},
		"missing parents":          {"{path: spec.limits.cpu, default: 1}", "{}", `[{"op":"add","path":"/spec","value":{"limits":{"cpu":1}}}]`},
		"no invalid parent":        {"{path: spec.key.bits, default: 1}", "spec: {}", `null`},
		"no list for its items":    {`{path: "spec.ports[*].port", default: 80}`, "{}", `null`},
		"each item that lacks it":  {`{path: "spec.ports[*].port", default: 80}`, "spec: {ports: [{port: 1}, {}]}", `[{"op":"add","path":"/spec/ports/1/port","value":80}]`},
		"a key that needs escapes": {`{path: 'metadata.labels["a.io/b~"]', default: c}`, "metadata: {labels: {}}", `[{"op":"add","path":"/metadata/labels/a.io~1b~0","value":"c"}]`},
		"a default within a default": {`{path: "spec.ports[*].port", default: 80}, {path: spec.ports, default: [{name: a}]}`, "spec: {}",
			`[{"op":"add","path":"/spec/ports","value":[{"name":"a","port":80}]}]`},
	} {
		mutator, problems := Compile(version, policy(c.mutations))
		object := decode(c.object)
		mutator.Mutate(object)
		if patch, _ := json.Marshal(Patch(decode(c.object), object)); string(patch) != c.patch || problems != nil {
			t.Errorf("%s: got %s and %v, want %s", reason, patch, problems, c.patch)
		}
		if mutator.Mutate(object) {
			t.Errorf("%s: the second time changed more", reason)
		}
	}
}

func TestDefaultsThatWouldBreakTheSchema(t *testing.T) {
	for mutation, want := range map[string]string{
		"{path: spec.days, default: seven}":         "must be of type integer",
		"{path: spec.days, default: 11}":            "less than or equal to 10",
		"{path: spec.limits, default: {gpu: 1}}":    "no field gpu",
		"{path: spec.dais, default: 1}":             "did you mean spec.days?",
		"{path: spec.days}":                         "has no value",
		`{path: "spec.ports[*]", default: {}}`:      "takes no default",
		`{path: metadata.labels.tier, default: 10}`: "must be of type string",
	} {
		if mutator, problems := Compile(version, policy(mutation)); len(problems) != 1 || !strings.Contains(problems[0].Error(), want) || !mutator.Empty() {
			t.Errorf("%s: got %v, want %q", mutation, problems, want)
		}
	}
}

func TestRefillEmptied(t *testing.T) {
	object := decode("spec: {limits: null, key: null, note: null, ports: [{name: b, tls: null}, {name: a, tls: null}]}")
	RefillEmptied(version, object, decode("spec: {limits: {cpu: 1}, note: x, ports: [{name: a, tls: {mode: x}}]}"))
	if diff := cmp.Diff(decode("spec: {limits: {}, key: null, note: null, ports: [{name: b, tls: null}, {name: a, tls: {}}]}"), object); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
