package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// awaitServed returns once the API server has taken up a change of whether a version is served.
func (r *resource) awaitServed(version string, served bool) {
	r.t.Helper()
	eventually(r.t, func() error {
		_, err := r.in(version).List(ctx, metav1.ListOptions{})
		return differs("whether "+version+" is served", served, !apierrors.IsNotFound(err))
	})
}

func (r *resource) managers(version, name string) (names []string) {
	for _, entry := range (&unstructured.Unstructured{Object: r.get(version, name)}).GetManagedFields() {
		names = append(names, entry.Manager)
	}
	slices.Sort(names)
	return names
}

// withV1Unserved returns a CRD with no converter, and an object that was applied through v1, which is no longer served.
func withV1Unserved(t *testing.T, storedInV1 bool) (r *resource, rules func(steps string) string) {
	last := schematest.CRD("size: {type: integer}", "size: {type: integer}")
	ownGroup("example.com", &last)
	first := last
	if storedInV1 {
		first = strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").Replace(last)
	}
	r = install(t, first)
	r.apply("first", "v1", "a", `{size: 5}`)
	check(t, kubectlOn(t, strings.Replace(last, "served: true", "served: false", 1), "replace"))
	r.awaitServed("v1", false)
	return r, func(steps string) string {
		return fmt.Sprintf(`{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: %s},
spec: {steps: [%s]}}`, r.name, steps)
	}
}

func (r *resource) expectWhole(label string) {
	r.t.Helper()
	eventually(r.t, func() error { return command(plane.Kubectl, "label", "--overwrite", r.name, "a", "round="+label) })
	equal(r.t, "the objects", 1, len(must(r.in("v2").List(ctx, metav1.ListOptions{})).Items))
	r.expect("v2", "a", "spec", `{size: 5}`)
	equal(r.t, "the managers", []string{"first", "kubectl-label"}, r.managers("v2", "a"))
}

// Field report: external-secrets 4901.
func TestACRDIsLeftAloneUntilItsUnservedVersionHasAStep(t *testing.T) {
	for name, stored := range map[string]bool{"stored": true, "in managedFields": false} {
		t.Run(name, func(t *testing.T) {
			r, rules := withV1Unserved(t, stored)
			r.ferry = startFerry(t, rules(""))
			awaitCondition(t, "Conversion", r.name, "Ready", "False NoRoute", "its version v1")
			equal(t, "the conversion block", any(object{"strategy": "None"}), at(r.definition(), "spec.conversion"))
			check(t, refusal(inCluster("doctor", r.name), "exit 1", "name v1, which isn't served, for first"))
			r.expectWhole("before")

			check(t, applyDocuments(rules("{from: v1, to: v2}")))
			awaitCondition(t, "Conversion", r.name, "Ready", "True")
			r.awaitCalled()
			r.expectWhole("after")
		})
	}
}

// awaitCalled needs no second version that is served.
func (r *resource) awaitCalled() {
	r.t.Helper()
	eventually(r.t, func() error {
		err := command(plane.Kubectl, "label", "--dry-run=server", r.name, "a", "dry=run")
		if err != nil {
			return err
		}
		return differs("whether Ferry is called", true, r.metric("ferry_conversion_objects_total") > 0)
	})
}

func TestACRDThatCallsFerryIsConvertedToItsUnservedVersionWithNoStep(t *testing.T) {
	r, rules := withV1Unserved(t, false)
	ferry, _ := startByHand(t, rules(""), "--register=false")
	r.ferry = ferry
	r.patchCRD(fmt.Sprintf(`spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
clientConfig: {url: %s/convert, caBundle: %s}}}}`,
		ferry.URL, must(json.Marshal([]byte(read(ferry.CertDir+"/ca.crt"))))))
	r.awaitCalled()
	r.expectWhole("converted")
	check(t, refusal(errors.New(ferry.Log()), "no step reaches version v1, which isn't served"))

	check(t, ferry.Stop())
	check(t, refusal(inCluster("doctor", r.name, "--timeout=3s"), "exit 1", "doesn't answer"))
}
