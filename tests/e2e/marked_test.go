package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const mark = `metadata: {labels: {crdferry.io/protect: "true"}}`

// inNewNamespace returns r in a namespace of its own, which has the instances a and b.
func (r *resource) inNewNamespace() *resource {
	own := r.within(newNamespace(r.t, ""))
	own.create("v1", "a", `{}`)
	own.create("v1", "b", `{}`)
	return own
}

func (r *resource) deleteNamespace() error {
	return client.Resource(namespaces).Delete(ctx, r.namespace, metav1.DeleteOptions{})
}

func (r *resource) markAndAwait(name string) {
	r.t.Helper()
	r.patch("v1", name, mark)
	eventually(r.t, func() error {
		return refusal(r.in("v1").Delete(ctx, name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}),
			"has the label crdferry.io/protect=true")
	})
}

func TestAMarkedInstanceIsNotDeleted(t *testing.T) {
	group := newGroup()
	startAllowed(t, protection(`selector: {matchLabels: {guard: `+group+`}}`), group)
	for _, scope := range []string{"Namespaced", "Cluster"} {
		r := install(t, simpleCRD(group, fmt.Sprint("t", serial.Add(1), "s"), scope))
		for _, name := range []string{"a", "b", "unprotected"} {
			r.create("v1", name, `{}`)
		}
		r.patch("v1", "unprotected", mark)
		check(t, r.in("v1").Delete(ctx, "unprotected", metav1.DeleteOptions{}))

		r.patchCRD(`metadata: {labels: {guard: ` + group + `}}`)
		r.markAndAwait("a")
		check(t, r.in("v1").Delete(ctx, "b", metav1.DeleteOptions{}))
		refused := r.in("v1").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		equal(t, "instances", 1, r.count())
		follow(t, refused)
		check(t, r.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
	}
}

func TestNamespaces(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "volumes", "Namespaced"))
	install(t, simpleCRD(group, "nodes", "Cluster"))
	ferry := startAllowed(t, protection(allOf(group)), group)
	plain, marked, late := r.inNewNamespace(), r.inNewNamespace(), r.inNewNamespace()
	marked.markAndAwait("b")

	refused := marked.deleteNamespace()
	check(t, refusal(refused, "1 instance ("+marked.namespace+"/b) of "+r.name))
	equal(t, "the phase", any("Active"),
		at(must(client.Resource(namespaces).Get(ctx, marked.namespace, metav1.GetOptions{})).Object, "status.phase"))
	equal(t, "instances", 2, marked.count())
	check(t, plain.deleteNamespace())
	follow(t, refused)
	check(t, marked.deleteNamespace())

	// The controller waits 5 s before it empties a namespace, so these marks come first.
	check(t, late.deleteNamespace())
	late.patch("v1", "a", mark)
	late.patch("v1", "b", mark)
	check(t, late.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
	check(t, ferry.Stop()) // not even an outage wedges them, whichever user the controller runs as
	shared := rest.CopyConfig(plane.Config)
	shared.Impersonate = rest.ImpersonationConfig{
		UserName: "system:kube-controller-manager", Groups: []string{"system:masters"},
	}
	asController := dynamic.NewForConfigOrDie(shared).Resource(schema.GroupVersionResource{
		Group: group, Version: "v1", Resource: r.plural,
	}).Namespace(late.namespace)
	dryRun := metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}
	check(t, asController.DeleteCollection(ctx, dryRun, metav1.ListOptions{}))
	check(t, refusal(asController.Delete(ctx, "b", dryRun))) // as the garbage collector would

	for _, n := range []*resource{plain, marked, late} {
		awaitGone(t, client.Resource(namespaces), n.namespace)
		equal(t, "instances in "+n.namespace, 0, n.count())
	}
}

func TestANamespaceThatCantBeCheckedIsNotDeleted(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "volumes", "Namespaced")).inNewNamespace()
	startAllowed(t, protection(allOf(group)))
	r.markAndAwait("a")
	refused := r.deleteNamespace()
	check(t, refusal(refused, "can't tell", "is forbidden"))
	follow(t, refused)
	check(t, r.deleteNamespace())
	awaitGone(t, client.Resource(namespaces), r.namespace)
}
