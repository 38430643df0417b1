package e2e

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestAPolicysOwnMutationIsNotBlamedOnTheWriter(t *testing.T) {
	a := installApps(t)
	check(t, a.tryCreateWhole("v2", `{metadata: {name: a, finalizers: [example.org/hold]}, spec: {replicas: 1}}`))
	a.create("v2", "b", `{replicas: 1}`)
	a.create("v2", "c", `{replicas: 1}`)
	a.enforce(a.policy("v2", "", `mutations: [{path: spec.tier, default: plain},
{path: spec.storeName, default: missing}],
validations: [{path: spec, rule: self == oldSelf}, {path: spec, immutable: true},
{rule: object.spec == oldObject.spec, when: request.operation == "UPDATE"},
{path: spec.storeName, reference: {version: v1, resource: configmaps}, when: request.operation == "UPDATE"}]`) +
		a.policy("v1", "", `mutations: [{path: spec.legacy, default: hidden}]`))

	check(t, refusal(a.tryPatch("v2", "a", `spec: {replicas: 2}`), "self == oldSelf", "immutable", "oldObject.spec"))
	check(t, refusal(a.tryPatch("v2", "a", `spec: {tier: gold}`), "self == oldSelf", "immutable"))
	check(t, refusal(a.tryPatch("v1", "a", `spec: {legacy: other}`), "immutable"))
	a.patch("v2", "a", `metadata: {finalizers: null}`)
	a.patch("v1", "b", `metadata: {labels: {a: b}}`)
	check(t, refusal(inCluster("migrate", a.name), "exit 0"))
	for _, name := range []string{"a", "b", "c"} {
		a.expect("v2", name, "spec", `{replicas: 1, tier: plain, storeName: missing}`)
		a.expect("v1", name, "spec.legacy", "hidden")
	}
}

// awaitMutation returns once a create of some fields gains a value at a path.
func (r *resource) awaitMutation(fields, path string) {
	o := r.object("v1", "probe", "{}")
	delete(o.Object, "spec")
	maps.Copy(o.Object, parse(fields))
	eventually(r.t, func() error {
		created, err := r.in("v1").Create(ctx, o, metav1.CreateOptions{DryRun: dryRun})
		if err == nil && at(created.Object, path) == nil {
			return errors.New("the API server doesn't call /mutate")
		}
		return err
	})
}

func TestAMutationDoesNotTripTheCRDsOwnRules(t *testing.T) {
	const part = "{type: object, properties: {size: {type: integer}, tier: {type: string}}%s}"
	schema := func(limit int) string {
		return schematest.CRD("free: " + fmt.Sprintf(part, "") +
			", frozen: " + fmt.Sprintf(part, ", x-kubernetes-validations: [{rule: self == oldSelf}]") +
			", bounded: " +
			fmt.Sprintf(part, fmt.Sprintf(", x-kubernetes-validations: [{rule: self.size < %d}]", limit)))
	}
	loose, tight := schema(100), schema(5)
	ownGroup("example.com", &loose, &tight)
	r := install(t, loose)
	r.create("v1", "a", `{free: {size: 1}, frozen: {size: 1}, bounded: {size: 9}}`)
	install(t, tight)
	startFerry(t, r.policy("v1", "", `mutations: [{path: spec.free.tier, default: basic},
{path: spec.frozen.tier, default: basic},
{path: spec.bounded.tier, default: basic}, {path: spec.frozen.size, value: "2", when: object.spec.free.size == 2}]`))
	eventually(t, func() error {
		return refusal(r.tryDry("v1", `{free: {size: 1}, bounded: {size: 9}}`), "self.size < 5")
	})
	r.awaitMutation(`{spec: {free: {size: 1}, bounded: {size: 1}}}`, "spec.free.tier")

	r.patch("v1", "a", `metadata: {labels: {a: b}}`)
	r.expect("v1", "a", "spec", `{free: {size: 1, tier: basic}, frozen: {size: 1}, bounded: {size: 9}}`)
	r.patch("v1", "a", `spec: {bounded: {size: 3}}`)
	r.expect("v1", "a", "spec.bounded", `{size: 3, tier: basic}`)
	// A mutation that the writer's own change calls for isn't passed over.
	check(t, refusal(r.tryPatch("v1", "a", `spec: {free: {size: 2}}`), "self == oldSelf"))
}

// Field reports: gatekeeper 4121, 2196.
func TestAMutationLeavesWhatIsImmutableInAnOlderBuiltInObject(t *testing.T) {
	const pod = `{restartPolicy: Never, containers: [{name: c, image: example.org/idle}]}`
	namespace := newNamespace(t, "wedge: test")
	cases := []struct{ group, kind, plural, fields, mutations, path, wantOlder, wantNew string }{
		{"", "Pod", "pods", "spec: " + pod, `{path: spec.automountServiceAccountToken, default: false},
{path: "spec.containers[*].workingDir", default: /tmp},
{path: spec.containers, append: {name: side, image: example.org/side}},
{path: 'metadata.annotations["container.apparmor.security.beta.kubernetes.io/c"]', default: unconfined},
{path: "spec.containers[*].image", value: 'self.replace("elsewhere", "example.org")'}`,
			"spec.automountServiceAccountToken", "null", "false"},
		{"batch", "Job", "jobs", "spec: {suspend: true, template: {spec: " + pod + "}}",
			`{path: spec.template.spec.hostname, default: a}`,
			"spec.template.spec.hostname", "null", "a"},
		{"coordination.k8s.io", "Lease", "leases", "spec: {}", `{path: spec.holderIdentity, default: a}`,
			"spec.holderIdentity", "null", "a"},
		{"", "ConfigMap", "configmaps", "immutable: true", `{path: data.a, default: b}`, "data", "null", "{a: b}"},
		{"", "Secret", "secrets", "type: Opaque", `{path: data.a, default: Yg==}`, "data", "{a: Yg==}", "{a: Yg==}"},
	}
	var documents string
	resources := make([]*resource, len(cases))
	for i, c := range cases {
		resources[i] = builtIn(t, c.kind, c.plural, namespace)
		resources[i].group = c.group
		eventually(t, func() error {
			return resources[i].tryCreateWhole("v1", "{metadata: {name: older}, "+c.fields+"}")
		})
		documents += strings.Replace(resources[i].policy("v1", "namespaceSelector: {matchLabels: {wedge: test}}",
			"mutations: [{path: metadata.labels.seen, default: 'yes'}, "+c.mutations+"]"), "group: ,", "", 1)
	}
	startFerry(t, documents)
	for i, c := range cases {
		r := resources[i]
		r.awaitMutation("{"+c.fields+"}", "metadata.labels.seen")
		r.patch("v1", "older", `metadata: {labels: {colour: red}}`)
		r.expect("v1", "older", "metadata.labels.seen", `"yes"`)
		r.expect("v1", "older", c.path, c.wantOlder)
		check(t, r.tryCreateWhole("v1", "{metadata: {name: new}, "+c.fields+"}"))
		r.expect("v1", "new", c.path, c.wantNew)
	}

	// What the writer changes is mutated, and what a writer leaves out is put back.
	pods := resources[0]
	patched := must(pods.in("v1").Patch(ctx, "older", types.StrategicMergePatchType,
		toJSON(`spec: {containers: [{name: c, image: elsewhere/busy}]}`), metav1.PatchOptions{}))
	containers := at(patched.Object, "spec.containers").([]any)
	equal(t, "the containers, and the image", []any{1, "example.org/busy"},
		[]any{len(containers), containers[0].(object)["image"]})
	check(t, pods.tryReplace("v1", "new", func(o *unstructured.Unstructured) {
		unstructured.RemoveNestedField(o.Object, "spec", "automountServiceAccountToken")
	}))
	pods.expect("v1", "new", "spec.automountServiceAccountToken", "false")
}
