package e2e

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// protected serves the example with a Protection and one instance, and waits until it is in effect.
func protected(t *testing.T) *resource {
	crd, documents := backup("conversion", "protection")
	r := serve(t, crd, strings.Replace(documents, "*.", "back*.", 1), "v1")
	r.create("v1", "b0", `{}`)
	eventually(t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), "1 instance (default/b0)") })
	return r
}

func (r *resource) deleteCRD(dryRun ...string) error {
	return client.Resource(crds).Delete(ctx, r.name, metav1.DeleteOptions{DryRun: dryRun})
}

func (r *resource) annotateCRD(name, value string) {
	patch := toJSON(fmt.Sprintf("metadata: {annotations: {%s: %q}}", name, value))
	must(client.Resource(crds).Patch(ctx, r.name, types.MergePatchType, patch, metav1.PatchOptions{}))
}

func (r *resource) awaitGone() {
	r.t.Helper()
	eventually(r.t, func() error {
		if _, err := client.Resource(crds).Get(ctx, r.name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the CRD is still there, or: %w", err)
		}
		return nil
	})
}

func TestDeletionIsRefusedUntilNoInstanceIsLeft(t *testing.T) {
	r := protected(t)
	for i := 1; i < 12; i++ {
		r.create("v2", fmt.Sprint("b", i), `{}`)
	}
	r.patch("v2", "b0", `metadata: {finalizers: [example.com/hold]}`)
	override := fmt.Sprintf("kubectl annotate --overwrite crd %s crdferry.io/allow-delete=%[1]s", r.name)
	check(t, refusal(r.deleteCRD(), "12 instances (default/b0, default/b1, ", "and 7 more", override))
	check(t, refusal(client.Resource(crds).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "metadata.name=" + r.name}), "12 instances"))
	equal(t, "instances", 12, len(must(r.in("v1").List(ctx, metav1.ListOptions{})).Items))

	check(t, r.in("v2").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	check(t, refusal(r.deleteCRD(), "1 instance (default/b0)")) // it is terminating
	r.patch("v2", "b0", `metadata: {finalizers: null}`)
	check(t, r.deleteCRD())
	r.awaitGone()
}

func TestTheAnnotationLetsADeletionThrough(t *testing.T) {
	r := protected(t)
	r.annotateCRD("crdferry.io/allow-delete", "true")
	check(t, refusal(r.deleteCRD(), "1 instance"))
	r.annotateCRD("crdferry.io/allow-delete", r.name)
	check(t, r.deleteCRD())
	r.awaitGone()
}

func TestNotKnowingIsARefusal(t *testing.T) {
	r := protected(t)
	patch := `[{"op":"replace","path":"/spec/versions/0/served","value":false},{"op":"replace","path":"/spec/versions/1/served","value":false}]`
	must(client.Resource(crds).Patch(ctx, r.name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{}))
	check(t, refusal(r.deleteCRD(), "can't tell", "no version of it is served"))
}
