package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Each of these is a way in which hand-written conversion webhooks have failed in the field.

func TestALiveEditBeatsASavedCopy(t *testing.T) {
	r := serveJobs(t, "v2")
	r.create("v1", "j", `{timeout: 1m30s, mode: legacy, sizeMiB: 1, schedule: "@hourly"}`)
	r.patch("v2", "j", `spec: {timeoutSeconds: 5, strategy: Snapshot, sizeBytes: null}`)
	r.expect("v1", "j", "spec", `{timeout: 5s, schedule: "@hourly"}`)
	r.patch("v2", "j", `spec: {timeoutSeconds: null}`)
	r.expect("v1", "j", "spec", `{schedule: "@hourly"}`)
}

func TestListItemsKeepTheirOwnValues(t *testing.T) {
	r := serveJobs(t, "v2")
	r.create("v1", "j",
		`{targets: [{dir: a, weight: 1}, {dir: b, weight: 2}], ports: [{name: a, note: one}, {name: b, note: two}]}`)
	r.patch("v2", "j", `spec: {targets: [{path: c}, {path: b}], ports: [{name: c}, {name: b}]}`)
	r.expect("v1", "j", "spec.targets", `[{dir: c}, {dir: b, weight: 2}]`)
	r.expect("v1", "j", "spec.ports", `[{name: c}, {name: b, note: two}]`)
	if r.metric("ferry_conversion_values_dropped_total") == 0 {
		t.Error("the value whose item couldn't be told wasn't counted")
	}
}

func incompressible(n int) string {
	raw := make([]byte, n*3/4)
	must(rand.NewChaCha8([32]byte{}).Read(raw))
	return base64.StdEncoding.EncodeToString(raw)
}

func TestKeptValuesPastTheAnnotationLimit(t *testing.T) {
	huge := fmt.Sprintf(`{retries: 1, legacyFlags: {big: %q, small: x}}`, incompressible(400<<10))

	t.Run("a write that can't fit is refused", func(t *testing.T) {
		r := serveJobs(t, "v2")
		_, err := r.tryCreate("v1", "huge", huge)
		check(t, refusal(err, "256 KiB"))

		large := fmt.Sprintf(`{big: %q}`, strings.Repeat("compressible ", 50<<10))
		r.create("v1", "large", `{legacyFlags: `+large+`}`)
		r.patch("v2", "large", `spec: {retries: 2}`)
		r.expect("v1", "large", "spec.legacyFlags", large)
	})

	t.Run("one that is stored is listed, and not written back", func(t *testing.T) {
		r := serveJobs(t, "v1")
		r.create("v1", "huge", huge)
		r.create("v1", "ordinary", `{retries: 1}`)
		for _, version := range []string{"v2", "v3"} {
			equal(t, "objects listed in "+version, 2, len(must(r.in(version).List(ctx, metav1.ListOptions{})).Items))
			check(t, refusal(r.tryPatch(version, "huge", `spec: {retries: 2}`), "256 KiB", "write it through v1"))
			check(t, refusal(r.tryPatch(version, "huge", `status: {phase: Done}`, "status"), "256 KiB"))
		}
		r.patch("v1", "huge", `spec: {retries: 3}`)
		r.expect("v2", "huge", "spec.retries", "3")
		equal(t, "the flags", parse(huge)["legacyFlags"], at(r.get("v1", "huge"), "spec.legacyFlags"))
	})
}

func TestUnrelatedPatchesKeepEverything(t *testing.T) {
	for _, stored := range []string{"v1", "v2"} {
		t.Run("stored in "+stored, func(t *testing.T) {
			r := serveJobs(t, stored)
			r.create("v1", "j", `{mode: fast, legacyFlags: {a: b}}`)
			r.patch("v1", "j", `status: {phase: Failed, lastError: no space}`, "status")
			for _, version := range []string{"v1", "v2", "v3"} {
				r.patch(version, "j", `metadata: {annotations: {`+version+`: x}, labels: {`+version+`: x}}`)
				r.expect("v1", "j", "status", `{phase: Failed, lastError: no space}`)
				r.expect("v1", "j", "spec.legacyFlags", `{a: b}`)
				r.expect("v1", "j", "spec.mode", `fast`)
			}
		})
	}
}

func TestZeroValuesStayAndGitOpsSettles(t *testing.T) {
	r := serveJobs(t, "v2")
	const spec = `{paused: false, retries: 0, image: "", tags: [], env: [], ` +
		`legacyFlags: {}, comment: null, tuning: {turbo: false}, mode: full, sizeMiB: 0}`
	r.apply("gitops", "v1", "j", spec)
	r.expect("v1", "j", "spec", spec)
	settled := at(r.get("v1", "j"), "metadata.resourceVersion")
	r.apply("gitops", "v1", "j", spec)
	equal(t, "the resourceVersion after the same apply", settled, at(r.get("v1", "j"), "metadata.resourceVersion"))
}

func TestPartialAppliesConvertAndInventNothing(t *testing.T) {
	r := serveJobs(t, "v1")
	bare := r.object("v2", "j", "{}")
	delete(bare.Object, "spec")
	bare.SetLabels(map[string]string{"a": "b"})
	check(t, r.tryApply("new", bare))
	r.expect("v1", "j", "spec", "null")
	r.apply("old", "v1", "j", `{hooks: [{name: a}]}`)
	r.expect("v2", "j", "spec", `{hooks: {a: {}}}`)
}

func TestAnUnparsableValueIsKeptAndCounted(t *testing.T) {
	r := serveJobs(t, "v1")
	watcher := must(r.in("v2").Watch(ctx, metav1.ListOptions{ResourceVersion: "0"}))
	defer watcher.Stop()
	equal(t, "values left out", 0, r.metric("ferry_conversion_values_left_out_total"))
	r.create("v1", "j", `{timeout: a-secret-fortnight, retries: 1}`)

	seen := nextEvent(t, watcher)
	equal(t, "the spec that the watch saw", any(parse(`{retries: 1}`)), seen.Object["spec"])
	must(r.in("v2").Update(ctx, seen, metav1.UpdateOptions{}))
	r.expect("v1", "j", "spec.timeout", "a-secret-fortnight")
	if r.metric("ferry_conversion_values_left_out_total") == 0 {
		t.Error("the value wasn't counted")
	}
	if log := r.ferry.Log(); strings.Contains(log, "fortnight") {
		t.Errorf("the log holds an object's content:\n%s", log)
	}
}
