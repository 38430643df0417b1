package validate

import (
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
days: {type: integer}, size: {type: string}, sizes: {type: array, items: {type: integer}},
mode: {type: string, default: fast}, quotas: {type: object, additionalProperties: {type: integer}},
free: {type: object, x-kubernetes-preserve-unknown-fields: true},
ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, properties: {name: {type: string}, port: {type: integer}}}}`)
)

func compile(validations string) (*Validator, schemas.Problems) {
	return Compile(version, schematest.Decode[*v1alpha1.Policy]("spec: {validations: ["+validations+"]}"), nil)
}

// expect judges a write by the user ann. old is empty for a create.
func expect(t *testing.T, reason, validations, object, old string, want ...string) {
	t.Helper()
	validator, problems := compile(validations)
	if problems != nil {
		t.Fatal(problems.Err())
	}
	review := &admissionv1.AdmissionRequest{}
	review.UserInfo.Username = "ann"
	var got []string
	request := admit.Request{Review: review, Object: decode(object), Old: decode(old)}
	for _, violation := range validator.Validate(t.Context(), Request{Request: request}) {
		got = append(got, violation.Error.Error())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", reason, diff)
	}
}

func TestRules(t *testing.T) {
	const rules = `
{path: spec.days, rule: self <= 10, message: too long},
{path: spec.size, rule: 'quantity(self).isLessThan(quantity("1Gi"))', messageExpression: 'self + " is too large"'},
{path: "spec.sizes[*]", rule: self > 0},
{path: "spec.quotas[*]", rule: self > 0, message: too small},
{path: 'metadata.labels["a.io/tier"]', rule: self != "none", message: no tier},
{rule: '!has(self.spec.days) || self.metadata.name != "brief"', message: no days}`
	expect(t, "absent values aren't checked", rules, "spec: {}", "")
	expect(t, "all violations at once", rules,
		"{metadata: {name: brief, labels: {a.io/tier: none}}, "+
			"spec: {days: 11, size: 2Gi, sizes: [1, 0], quotas: {b: 0, a: -1}}}", "",
		"spec.days: Invalid value: 11: too long", `spec.size: Invalid value: "2Gi": 2Gi is too large`,
		"spec.sizes[1]: Invalid value: 0: failed rule: self > 0",
		"spec.quotas[a]: Invalid value: -1: too small", "spec.quotas[b]: Invalid value: 0: too small",
		`metadata.labels[a.io/tier]: Invalid value: "none": no tier`, "<root>: Invalid value: no days")
	expect(t, "an error is a violation", `{path: spec, rule: self.days > 0, message: m}`, "spec: {}", "",
		"spec: Invalid value: m (the rule could not be evaluated: no such key: days)")
	expect(t, "defaults are seen", `{path: spec.mode, rule: self != "fast", message: m}`, "spec: {}", "",
		`spec.mode: Invalid value: "fast": m`)
	expect(t, "what was there may stay", rules, "{metadata: {name: brief}, spec: {days: 11, sizes: [0]}}",
		"{metadata: {name: brief, finalizers: [a]}, spec: {days: 11, sizes: [0]}}")
	expect(t, "but not change or multiply", rules, "{metadata: {name: a}, spec: {days: 12, sizes: [0, 0]}}",
		"{metadata: {name: a}, spec: {days: 11, sizes: [1, 0]}}",
		"spec.days: Invalid value: 12: too long", "spec.sizes[1]: Invalid value: 0: failed rule: self > 0")
	expect(t, "a change elsewhere can introduce one", `{path: spec.days, rule: '!has(parent.size)', message: m}`,
		"spec: {days: 1, size: a}", "spec: {days: 1}", "spec.days: Invalid value: 1: m")

	const few = `{path: metadata.finalizers, rule: size(self) < 2, message: m}, ` +
		`{path: metadata, schema: {properties: {finalizers: {maxItems: 1}}}}`
	expect(t, "finalizers go one by one", few, "metadata: {finalizers: [a, b]}", "metadata: {finalizers: [a, b, c]}")
	expect(t, "unless that is the violation", `{path: metadata.finalizers, rule: '"a" in self', message: m}`,
		"metadata: {finalizers: [b]}", "metadata: {finalizers: [a, b]}",
		"metadata.finalizers: Invalid value: m")

	const grows = `{path: "spec.ports[*].port", rule: self >= oldSelf, message: m}`
	expect(t, "no oldSelf in a create", grows, "spec: {ports: [{name: a, port: 1}]}", "")
	expect(t, "oldSelf is found by key", grows, "spec: {ports: [{name: b, port: 1}, {name: a, port: 4}]}",
		"spec: {ports: [{name: a, port: 5}]}", "spec.ports[1].port: Invalid value: 4: m")
}

func TestACostlyRuleIsStopped(t *testing.T) {
	validator, _ := compile(`{path: spec.sizes, rule: 'self.all(a, self.all(b, self.all(c, a + b + c >= 0)))'}`)
	object := decode("spec: {sizes: [" + strings.Repeat("1,", 2000) + "]}")
	request := admit.Request{Review: &admissionv1.AdmissionRequest{}, Object: object}
	got := validator.Validate(t.Context(), Request{Request: request})
	if len(got) != 1 || !strings.Contains(got[0].Detail, "cost") {
		t.Errorf("got %v", got)
	}
}

func TestGuards(t *testing.T) {
	const writers = `{path: "spec.sizes[*]", writers: {users: [bob]}}, {path: spec.days, writers: {users: [ann]}}, ` +
		`{path: spec.mode, writers: {users: [bob]}}`
	expect(t, "a default is nobody's write", writers, "spec: {days: 1, sizes: []}", "")
	expect(t, "a removal is a change", writers, "spec: {sizes: [1]}", "spec: {sizes: [1, 2]}",
		"spec.sizes[1]: Forbidden: only bob may change this")
	expect(t, "so is that of a parent", `{path: spec.days, immutable: true}`, "{}", "spec: {days: 1}",
		"spec.days: Invalid value: the field is immutable")
	expect(t, "immutable may not be set later", `{path: spec.days, immutable: true}`, "spec: {days: 0}", "spec: {}",
		"spec.days: Invalid value: 0: the field is immutable")
	expect(t, "setOnce may", `{path: spec.days, setOnce: true}`, "spec: {days: 0}", "spec: {}")
	expect(t, "a keyed list has no order", `{path: spec.ports, immutable: true}`,
		"spec: {ports: [{name: a}, {name: b}]}", "spec: {ports: [{name: b}, {name: a}]}")
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for validation, want := range map[string]string{
		`{path: spec.dais, rule: self > 0}`:                                  "did you mean spec.days?",
		`{path: spec, rule: self.dais > 0}`:                                  "undefined field 'dais'",
		`{path: spec.days, rule: self == "a"}`:                               "no matching overload",
		`{path: spec.days, rule: self + 1}`:                                  "not a bool",
		`{path: spec.days, rule: "true", when: request.user == "a"}`:         "undefined field 'user'",
		`{path: spec.days}`:                                                  "checks nothing",
		`{path: spec.days, rule: "true", immutable: true}`:                   "immutable and rule",
		`{path: spec.days, rule: "true", action: Block}`:                     "not an action",
		`{path: "spec.sizes[*]", immutable: true}`:                           "has no keys",
		`{path: spec.days, writers: {serviceAccounts: [operator]}}`:          "NAMESPACE/NAME",
		`{path: spec.days, reference: {version: v1, resource: secrets}}`:     "names no object",
		`{path: spec.size, reference: {resource: secrets}}`:                  "version is missing",
		`{path: spec.free, reference: {onDelete: Restrict}}`:                 "whose deletions",
		`{path: spec, schema: {properties: {dais: {}}}}`:                     "did you mean days?",
		`{path: spec, schema: {if: {}, then: {required: [dais]}}}`:           "did you mean days?",
		`{path: spec, schema: {allOf: [{properties: {dais: {}}}]}}`:          "did you mean days?",
		`{path: spec.size, schema: {type: object}}`:                          "text: json",
		`{path: spec.free, schema: {type: text}}`:                            "not a JSON Schema: at /type",
		`{path: spec.free, schema: {$ref: "#/$defs/missing"}}`:               "doesn't compile",
		`{path: spec.days, text: json, schema: {}}`:                          "holds no text",
		`{path: spec.size, reference: {version: v1, resource: a, as: self}}`: "can't name a variable",
	} {
		validator, problems := compile(validation)
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) || !validator.Empty() {
			t.Errorf("%s: got %v, want %q", validation, problems, want)
		}
	}
}
