package e2e

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// apps is a CRD whose policies are written for v2, and tried through v1.
type apps struct {
	*resource
	conversion string
}

func installApps(t *testing.T) *apps { return installAppsFrom(t, read("testdata/apps.yaml")) }

func installAppsFrom(t *testing.T, text string) *apps {
	ownGroup("example.org", &text)
	crd, conversion, _ := strings.Cut(text, "---\n")
	return &apps{install(t, crd), conversion}
}

// enforce serves the conversion with other documents.
func (a *apps) enforce(documents string) {
	a.ferry = startFerry(a.t, a.conversion+documents)
	a.awaitConversion("v1")
}

func appsWith(t *testing.T, spec string) *apps {
	a := installApps(t)
	a.enforce(a.policy("v2", "", spec))
	return a
}

func TestRulesAndSchemas(t *testing.T) {
	a := appsWith(t, `validations: [
{path: spec.timeoutSeconds, rule: self <= 60,
  messageExpression: '"%d is too long for %s".format([self, request.userInfo.username])'},
{path: spec.replicas, rule: self >= oldSelf, message: only grows, when: '!has(oldObject.spec.managedBy)'},
{path: spec.options, schema: {dependentRequired: {user: [password]}, properties: {hosts: {items: {format: ipv4}}}}},
{path: spec.config, text: yaml, schema: {properties: {level: {enum: [info, debug]}}}}]`)
	err := a.as("ann").tryDry("v1", `{timeout: 2m, opts: {user: a, hosts: [192.0.2.1, x]}, conf: "level: loud"}`)
	check(t, refusal(err, "120 is too long for ann", "at level in the text", "named as in v2"))
	equal(t, "the fields",
		[]string{"spec.timeoutSeconds", "spec.options", "spec.options.hosts[1]", "spec.config"}, causes(err))
	check(t,
		refusal(kubectlCreate(t, "default",
			string(must(a.object("v1", "b", `{timeout: 2m, conf: "{"}`).MarshalJSON()))),
			"\n* spec.timeoutSeconds: Invalid value: 120", "\n* spec.config: Invalid value: not valid YAML"))

	a.create("v1", "a", `{size: 2, timeout: 1m, conf: "level: info"}`)
	check(t, refusal(a.tryPatch("v1", "a", `spec: {size: 1}`), "only grows"))
	check(t, refusal(a.tryPatch("v1", "a", `spec: {replicas: 1}`, "scale"), "only grows"))
	a.patch("v1", "a", `spec: {owner: me}`)
	a.patch("v1", "a", `spec: {size: 1}`)
	// v2 shows no timeout for this, which must be no way around the rule.
	check(t, refusal(a.tryDry("v1", `{timeout: 2m0.5s}`), "can't be checked"))
}

func TestAValueThatThePolicyCantSeeIsNoWayAroundIt(t *testing.T) {
	a := installApps(t)
	a.enforce(a.policy("v2", "objectSelector: {matchLabels: {by: when}}",
		`validations: [{rule: has(self.spec.managedBy), when: 'object.spec.?timeoutSeconds.orValue(0) > 60'}]`) +
		a.policy("v2", "objectSelector: {matchLabels: {by: value}}",
			`mutations: [{path: spec.timeoutSeconds, value: "60", when: self > 60}]`))
	check(t, refusal(a.tryCreateWhole("v1", `{metadata: {name: a, labels: {by: when}}, spec: {timeout: 2m0.5s}}`),
		"can't be checked"))
	check(t, refusal(a.tryCreateWhole("v1", `{metadata: {name: a, labels: {by: value}}, spec: {timeout: 2m0.5s}}`),
		"can't be mutated"))
}

func TestAnotherVersionsDefaultIsNobodysChange(t *testing.T) {
	text := strings.Replace(read("testdata/apps.yaml"), "maxLength: 8", "default: x", 1)
	a := installAppsFrom(t, text)
	a.enforce(a.policy("v2", "", `validations: [{path: spec, immutable: true}]`))
	check(t, a.tryCreateWhole("v2", `{metadata: {name: a, finalizers: [example.org/hold]}, spec: {replicas: 1}}`))
	a.patch("v1", "a", `metadata: {finalizers: null}`)
	check(t, refusal(a.tryPatch("v1", "a", `spec: {legacy: other}`), "immutable"))
}

func TestScaleIsRefusedWhileAPolicyHasAnError(t *testing.T) {
	a := installApps(t)
	a.create("v2", "a", `{replicas: 1}`)
	startFerry(t, a.conversion+a.policy("v2", "", `validations: [{path: spec.replicas, rule: "self <"}]`))
	eventually(t, func() error { return refusal(a.tryPatch("v1", "a", `spec: {replicas: 9}`, "scale"), "didn't load") })
}

func TestImmutableFields(t *testing.T) {
	a := appsWith(t,
		`validations: [{path: spec.managedBy, immutable: true}, `+
			`{path: spec.storeName, setOnce: true}, {path: "spec.ports[*].port", immutable: true}]`)
	a.create("v1", "a", `{owner: me, listeners: [{name: a, port: 1}, {name: b, port: 2}]}`)
	a.patch("v1", "a", `spec: {store: s, listeners: [{name: c, port: 3}, {name: b, port: 2}]}`)
	for patch, field := range map[string]string{
		`owner: you`:                      "spec.managedBy",
		`owner: null`:                     "spec.managedBy",
		`store: t`:                        "spec.storeName",
		`store: null`:                     "spec.storeName",
		`listeners: [{name: b, port: 3}]`: "spec.ports[0].port",
	} {
		equal(t, patch, []string{field}, causes(a.tryPatch("v1", "a", "spec: {"+patch+"}")))
	}
}

func TestWriters(t *testing.T) {
	a := appsWith(t,
		`validations: [{path: spec.replicas, writers: {users: [scaler], groups: [sre]}}, `+
			`{path: status, writers: {serviceAccounts: ["ops/*"]}}]`)
	check(t, refusal(a.tryDry("v1", `{size: 1}`), "only scaler or the group sre"))
	a.as("scaler").create("v1", "a", `{size: 1}`)
	a.patch("v1", "a", `spec: {owner: me}`)
	check(t, refusal(a.tryPatch("v1", "a", `spec: {size: null}`), "only scaler"))
	for _, replicas := range []string{"2", "0"} {
		check(t,
			refusal(a.tryPatch("v1", "a", `spec: {replicas: `+replicas+`}`, "scale"), "spec.replicas", "only scaler"))
		a.as("ann", "sre", "system:masters").patch("v1", "a", `spec: {replicas: `+replicas+`}`, "scale")
	}
	check(t, refusal(a.tryPatch("v1", "a", `status: {state: Up}`, "status"), "only the service account ops/*"))
	check(t, refusal(a.tryPatch("v1", "a", `status: {note: hidden in v2}`, "status"), "only the service account ops/*"))
	a.as("system:serviceaccount:ops:operator").patch("v1", "a", `status: {state: Up}`, "status")
	a.expect("v2", "a", "status.phase", "Up")
}

func TestActionsAndMatches(t *testing.T) {
	a := installApps(t)
	a.enforce(a.policy("v2", "", `action: Warn, validations: [
{path: spec.replicas, rule: self < 3, message: many}, {path: spec.replicas, rule: self < 9, action: Deny},
  {path: spec.managedBy, rule: "false", action: Audit, message: owned}]`) +
		a.policy("v2", "namespaceSelector: {matchLabels: {stage: prod}}",
			`validations: [{path: spec.replicas, rule: self > 1, message: too few}]`) +
		a.policy("v2", "objectSelector: {matchLabels: {strict: 'yes'}}",
			`validations: [{rule: has(self.spec.storeName), message: no store}]`) +
		a.policy("v2", "operations: [DELETE]",
			`validations: [{path: spec.replicas, rule: self == 0, message: scale down first}]`))
	equal(t, "the warning", "spec.replicas: Invalid value: 3: many (the field is named as in v2)",
		a.warnings(func(r *resource) error { return r.tryDry("v1", `{size: 3, owner: me}`) }))
	eventually(t, func() error {
		return refusal(errors.New(read(plane.AuditLog)), `/violations":"p`, "spec.managedBy: owned")
	})
	check(t, refusal(a.tryDry("v1", `{size: 9}`), "self < 9"))

	a.create("v1", "a", `{size: 1}`)
	check(t, refusal(a.within(newNamespace(t, "stage: prod")).tryDry("v1", `{size: 1}`), "too few"))
	check(t, refusal(a.tryPatch("v1", "a", `metadata: {labels: {strict: "yes"}}`), "no store"))
	check(t, refusal(a.tryDelete("v1", "a"), "scale down first"))
	a.patch("v1", "a", `spec: {size: 0}`)
	check(t, a.tryDelete("v1", "a"))
}

// Field reports: ome 846, dynamo 13254.
func TestATightenedPolicyRefusesOnlyWhatAnUpdateIntroduces(t *testing.T) {
	a := installApps(t)
	check(t,
		a.tryCreateWhole("v2",
			`{metadata: {name: a, finalizers: [example.org/hold]}, `+
				`spec: {replicas: 9, managedBy: me, storeName: gone, config: "{"}}`))
	a.enforce(a.policy("v2", "", `mutations: [{path: metadata.finalizers, append: example.org/hold}], validations: [
{path: spec.replicas, rule: self < 5}, {path: spec, rule: '!has(self.replicas) || has(self.timeoutSeconds)'},
  {path: spec.managedBy, immutable: true},
{path: spec.config, text: json, schema: {}}, {path: spec.storeName, reference: {version: v1, resource: configmaps}}]`))
	check(t, a.tryReplace("v1", "a", func(*unstructured.Unstructured) {})) // as a storage migration does
	a.patch("v1", "a", `status: {state: Up}`, "status")
	a.patch("v1", "a", `spec: {opts: {a: b}}`)
	check(t, refusal(a.tryPatch("v1", "a", `spec: {size: 8}`), "self < 5"))

	check(t, a.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
	check(t, refusal(a.tryPatch("v1", "a", `{metadata: {finalizers: null}, spec: {owner: you}}`), "immutable"))
	a.patch("v1", "a", `metadata: {finalizers: null}`)
	awaitGone(t, a.in("v1"), "a")
}

// Field reports: windows-testing 576, azure-workload-identity 1744.
func TestMutations(t *testing.T) {
	a := installApps(t)
	owner := builtIn(t, "ConfigMap", "configmaps", "default")
	check(t, owner.tryCreateWhole("v1", `metadata: {name: `+a.group+`}`))
	a.enforce(a.policy("v2", "", `mutations: [
{path: spec.timeoutSeconds, default: 90},
{path: spec.tier, default: plain},
{path: 'metadata.labels["example.org/by"]', value: request.userInfo.username, when: request.operation == "CREATE"},
{path: spec.options.debug, remove: true},
{path: "spec.ports[*].port", default: 80},
{path: spec.ports, append: {name: metrics, port: 9090}},
{path: metadata.finalizers, append: example.org/hold, when: has(object.spec.managedBy)},
{path: metadata.ownerReferences,
  reference: {version: v1, resource: configmaps, name: 'object.spec.?storeName.orValue("")'},
 appendExpression: '{"apiVersion": "v1", "kind": "ConfigMap",
  "name": referent.metadata.name, "uid": referent.metadata.uid}'},
{path: status.phase, default: Pending}]`))
	a.as("ann").create("v1", "a", `{owner: me, legacy: x, store: `+a.group+
		`, opts: {debug: true, unknown: [1, {a: null}]}, listeners: [{name: web}]}`)
	want := `{owner: me, legacy: x, store: ` + a.group +
		`, timeout: 90s, opts: {unknown: [1, {a: null}]}, ` +
		`listeners: [{name: web, port: 80}, {name: metrics, port: 9090}]}`
	a.expect("v1", "a", "spec", want)
	a.expect("v2", "a", "spec.tier", "plain")
	a.expect("v1", "a", "metadata.labels", `{example.org/by: ann}`)
	a.expect("v1", "a", "metadata.ownerReferences", `[{apiVersion: v1, kind: ConfigMap, name: `+
		a.group+`, uid: `+at(owner.get("v1", a.group), "metadata.uid").(string)+`}]`)
	a.expect("v1", "a", "metadata.finalizers", `[example.org/hold]`)

	before := a.get("v1", "a")
	check(t, a.tryReplace("v1", "a", func(*unstructured.Unstructured) {}))
	equal(t, "the object after a second pass", before, a.get("v1", "a"))
	a.patch("v1", "a", `status: {size: 1}`, "status")
	a.expect("v1", "a", "status", `{size: 1, state: Pending}`)
	a.patch("v1", "a", `{metadata: {finalizers: null}, spec: {owner: null}}`)
}
