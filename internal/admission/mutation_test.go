package admission

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/internal/kept"
)

func TestAMutationHoldsThroughAnotherVersion(t *testing.T) {
	for reason, c := range map[string]struct{ mutation, written, inV1, inV2 string }{
		"a moved field":   {"{path: spec.count, default: 3}", "{note: a}", "{note: a, size: 3}", "{count: 3}"},
		"a set one stays": {"{path: spec.count, default: 3}", "{size: 1}", "{size: 1}", "{count: 1}"},
		"a hidden field":  {"{path: spec.tier, default: gold}", "{size: 1}", "{size: 1}", "{count: 1, tier: gold}"},
		"other fields keep their spelling": {
			"{path: spec.count, default: 3}", "{timeout: 1m30s}",
			"{timeout: 1m30s, size: 3}", "{timeoutSeconds: 90, count: 3}",
		},
	} {
		d := newDecider(t, policy("mutations: ["+c.mutation+"]"))
		got, _ := mutated(t, d, write(widget("v1", "spec: "+c.written), nil))
		want := []any{decode(c.inV1), decode(c.inV2)}
		if diff := cmp.Diff(want, []any{got["spec"], inV2(d, got)["spec"]}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestATerminatingObjectIsNotMutated(t *testing.T) {
	d := newDecider(t, policy("mutations: [{path: metadata.finalizers, append: example.com/a}]"))
	live := widget("v2", "spec: {}")
	ending := edited(live, `"name":"w"`, `"name":"w","deletionTimestamp":"2026-01-02T03:04:05Z"`)
	for patches, o := range []object{ending, live} {
		if got := d.Mutate(t.Context(), write(o, o)).Patches; len(got) != patches {
			t.Errorf("%v: got the patch %v", o, got)
		}
	}
}

func TestOnlyDeadKeptValuesAreRemoved(t *testing.T) {
	d := newDecider(t)
	stored := inV2(d, widget("v1", "spec: {size: 1, timeout: 1m30s}"))
	for reason, c := range map[string]struct {
		old, replacement string
		remaining        int
	}{
		"an edit of another field":     {`"count":1`, `"count":2`, 1},
		"an edit of the guarded field": {`"timeoutSeconds":90`, `"timeoutSeconds":5`, 0},
	} {
		got, _ := mutated(t, d, write(edited(stored, c.old, c.replacement), stored))
		if len(annotationsOf(got)) != c.remaining {
			t.Errorf("%s: got %v, want %d annotations", reason, annotationsOf(got), c.remaining)
		}
	}
}

func TestTheNullOfAnApplyIsRepaired(t *testing.T) {
	req := write(widget("v1", "spec: {limits: null}"), widget("v1", "spec: {limits: {cpu: 1}}"))
	got, _ := mutated(t, newDecider(t), req)
	if diff := cmp.Diff(decode("limits: {}"), got["spec"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// statusWriter is the one user who may write /status.
type statusWriter struct {
	admit.Lookup
	name string
}

func (w statusWriter) MayWriteStatus(_ context.Context, user authenticationv1.UserInfo, _ admit.Ref) (bool, error) {
	return user.Username == w.name, nil
}

func TestKeptValuesOfStatusWaitOnlyForWhoMayWriteIt(t *testing.T) {
	d := newDecider(t)
	backup := inV2(d, widget("v1", "spec: {}, status: {phase: Failed, lastError: full}"))

	d.Lookup = statusWriter{name: "ann"}
	restored, warnings := mutated(t, d, write(backup, nil))
	waiting := 0
	for name := range annotationsOf(restored) {
		if kept.IsAwaiting(name) {
			waiting++
		}
	}
	if waiting != 1 || len(annotationsOf(restored)) != 1 || len(warnings) > 0 {
		t.Errorf("got %v and %v, want one annotation that waits", annotationsOf(restored), warnings)
	}
	delete(restored, "status") // as the API server does
	outcome{}.check(t, "with the right", d.Validate(t.Context(), write(restored, nil)))

	d.Lookup = statusWriter{name: "bob"}
	got, warnings := mutated(t, d, write(backup, nil))
	if len(annotationsOf(got)) > 0 || !strings.Contains(strings.Join(warnings, ""), "ann may not write /status") {
		t.Errorf("got %v and %v, want only a warning", annotationsOf(got), warnings)
	}
	outcome{refusal: "would set the status"}.check(t, "past /mutate", d.Validate(t.Context(), write(restored, nil)))
}
