package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// What the tests of protection share.

var (
	namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	leases     = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

func newGroup() string { return fmt.Sprintf("g%d.example.org", serial.Add(1)) }

// simpleCRD has one version, whose spec may hold anything.
func simpleCRD(group, plural, scope string) string {
	return fmt.Sprintf(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.%[1]s},
spec: {group: %[1]s, scope: %[3]s, names: {kind: K%[2]s, plural: %[2]s}, versions: [
{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, plural, scope)
}

// protection returns a document with the given spec, in flow style without its braces.
func protection(spec string) string {
	return fmt.Sprintf(
		"\n---\n{apiVersion: crdferry.io/v1alpha1, kind: Protection, metadata: {name: p%d}, spec: {%s}}\n",
		serial.Add(1), spec)
}

func allOf(group string) string { return `crds: ["*.` + group + `"]` }

// occupy creates an instance, and waits until that keeps the CRD from being deleted.
func (r *resource) occupy() {
	r.t.Helper()
	r.create("v1", "a", `{}`)
	eventually(r.t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), "1 instance") })
}

func (r *resource) count() int {
	return len(must(r.in("v1").List(ctx, metav1.ListOptions{})).Items)
}

func (r *resource) deleteCRD(dryRun ...string) error {
	return client.Resource(crds).Delete(ctx, r.name, metav1.DeleteOptions{DryRun: dryRun})
}

func (r *resource) patchCRD(patch string) {
	must(client.Resource(crds).Patch(ctx, r.name, types.MergePatchType, toJSON(patch), metav1.PatchOptions{}))
}

func awaitGone(t testing.TB, resource dynamic.ResourceInterface, name string) {
	t.Helper()
	eventually(t, func() error {
		_, err := resource.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New(name+" is still there"), err)
	})
}

func (r *resource) awaitGone() {
	r.t.Helper()
	awaitGone(r.t, client.Resource(crds), r.name)
}

// command runs a program against the control plane. Its output is part of the error.
func command(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// follow runs the command that a refusal gives.
func follow(t testing.TB, refused error) {
	t.Helper()
	check(t, refusal(refused, "run `kubectl "))
	_, text, _ := strings.Cut(refused.Error(), "`kubectl ")
	text, _, _ = strings.Cut(text, "`")
	check(t, command(plane.Kubectl, strings.Fields(text)...))
}

type warnings struct {
	sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeader(_ int, _, text string) {
	w.Lock()
	defer w.Unlock()
	w.texts = append(w.texts, text)
}

// warningsOf returns Ferry's and the API server's warnings on the calls of a client.
func warningsOf(calls func(dynamic.Interface) error) (string, error) {
	config, heard := rest.CopyConfig(plane.Config), &warnings{}
	config.WarningHandler = heard
	err := calls(dynamic.NewForConfigOrDie(config))
	return strings.Join(heard.texts, "\n"), err
}

func (r *resource) decisions(guard, outcome string) int {
	return r.series(fmt.Sprintf(`ferry_protection_decisions_total{guard=%q,outcome=%q}`, guard, outcome))
}
