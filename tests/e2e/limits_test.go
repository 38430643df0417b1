package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These pin what Kubernetes doesn't let any webhook do. The limits of apply are with its tests.

func TestLimitAnEditToTheDefaultLooksLikeNoEdit(t *testing.T) {
	r := serveJobs(t, "v2")
	r.create("v1", "j", `{mode: legacy}`)
	r.patch("v2", "j", `spec: {strategy: Full, retries: 1}`)
	r.expect("v1", "j", "spec", `{mode: legacy, retries: 1}`)
}

func TestLimitAKeptStatusValueGoesStale(t *testing.T) {
	r := serveJobs(t, "v2")
	r.create("v1", "j", `{}`)
	r.patch("v1", "j", `status: {phase: Failed, lastError: no space, queueDepth: 3}`, "status")
	// The controller moves to v2, and sends a whole new status with no annotations.
	fresh := r.object("v2", "j", `{}`)
	fresh.SetResourceVersion(at(r.get("v2", "j"), "metadata.resourceVersion").(string))
	fresh.Object["status"] = object{"phase": "Done"}
	must(r.in("v2").UpdateStatus(ctx, fresh, metav1.UpdateOptions{}))
	// queueDepth has keep: false.
	r.expect("v1", "j", "status", `{phase: Done, lastError: no space}`)
}

func TestLimitRemovingAHiddenFieldKeepsTheGeneration(t *testing.T) {
	r := serveJobs(t, "v2")
	r.create("v1", "j", `{mode: full, legacyFlags: {a: b}}`)
	r.patch("v2", "j", `metadata: {annotations: null}`)
	r.expect("v1", "j", "spec", `{mode: full}`)
	r.expect("v1", "j", "metadata.generation", "1")
}
