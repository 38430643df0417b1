package admission

import (
	"context"
	"encoding/base64"
	"iter"
	"math/rand/v2"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reference"
)

func TestPolicies(t *testing.T) {
	const small = "validations: [{path: spec.count, rule: self < 5, message: too many}]"
	const message = "spec.count: Invalid value: 9: too many"
	large := widget("v1", "spec: {size: 9}")
	for reason, c := range map[string]struct {
		spec        string
		object, old object
		want        outcome
	}{
		"a valid write":            {small, widget("v1", "spec: {size: 1}"), nil, outcome{}},
		"the policy's version":     {small, widget("v2", "spec: {count: 9}"), nil, outcome{refusal: message}},
		"another version":          {small, large, nil, outcome{refusal: message + " (the field is named as in v2)"}},
		"what was stored may stay": {small, widget("v1", "spec: {size: 9, note: a}"), large, outcome{}},
		"Warn":                     {"action: Warn, " + small, large, nil, outcome{warning: message}},
		"Audit":                    {"action: Audit, " + small, large, nil, outcome{audit: "p: spec.count: too many"}},
		"a guard sees a hidden change": {
			"validations: [{path: spec, immutable: true}]",
			widget("v1", "spec: {note: b}"), widget("v1", "spec: {note: a}"),
			outcome{refusal: "the change is to spec.note in v1"},
		},
		"a value that the policy's version can't express": {
			"validations: [{path: spec.timeoutSeconds, rule: self < 60}]", widget("v1", "spec: {timeout: never}"), nil,
			outcome{refusal: "v2 can't express this value of spec.timeout in v1"},
		},
	} {
		c.want.check(t, reason, newDecider(t, policy(c.spec)).Validate(t.Context(), write(c.object, c.old)))
	}
}

func TestKeptValues(t *testing.T) {
	d := newDecider(t)
	stored := inV2(d, widget("v1", "spec: {note: short}, status: {phase: Failed, lastError: full}"))
	bare := widget("v2", "spec: {}, status: {phase: Failed}")
	for reason, c := range map[string]struct {
		object object
		want   outcome
	}{
		"unchanged":                 {stored, outcome{}},
		"changed within the schema": {edited(stored, "short", "other"), outcome{}},
		"forged past the schema": {
			edited(stored, "short", "far too long"), outcome{refusal: "break the schema of v1"},
		},
		"forged past /status": {
			edited(stored, "full", "none"), outcome{refusal: "would change the status in v1"},
		},
	} {
		c.want.check(t, reason, d.Validate(t.Context(), write(c.object, stored)))
	}
	noted := inV2(d, widget("v1", "spec: {note: short}, status: {phase: Failed}"))
	outcome{warning: "and so loses spec.note (v1)"}.check(t, "left out", d.Validate(t.Context(), write(bare, noted)))
}

func TestOverflow(t *testing.T) {
	d, noise := newDecider(t), make([]byte, 300<<10)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	huge := widget("v1", "spec: {}")
	huge["spec"] = object{"blob": base64.StdEncoding.EncodeToString(noise)}
	marked := inV2(d, huge)
	for reason, c := range map[string]struct {
		object, old object
		refusal     string
	}{
		"more than can be kept":                         {huge, nil, "256 KiB"},
		"a write through the version that lacks values": {marked, marked, "write it through v1"},
		"a restore of such a read":                      {marked, nil, "remove the annotation " + kept.OverflowMarker},
	} {
		outcome{refusal: c.refusal}.check(t, reason, d.Validate(t.Context(), write(c.object, c.old)))
	}
}

func TestARequestThatCannotBeRead(t *testing.T) {
	d, noObject := newDecider(t), write(widget("v1", "spec: {}"), nil)
	noObject.Object.Raw = []byte("[]")
	outcome{refusal: "can't be read"}.check(t, "no object", d.Validate(t.Context(), noObject))
	outcome{refusal: `no version "v9"`}.check(t, "v9", d.Validate(t.Context(), write(widget("v9", "spec: {}"), nil)))
}

// others are the objects that references find.
type others []object

func (all others) Get(_ context.Context, ref admit.Ref) (object, error) {
	for _, o := range all {
		if reference.Meta(o, "name") == ref.Name {
			return o, nil
		}
	}
	return nil, nil
}

func (all others) List(context.Context, schema.GroupVersionResource, string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		for _, o := range all {
			if !yield(o, nil) {
				return
			}
		}
	}
}

func (others) MayRead(context.Context, authenticationv1.UserInfo, admit.Ref) bool { return true }

func TestDeletionOfAReferent(t *testing.T) {
	const restrict = "validations: [{path: spec.parent, " +
		"reference: {group: example.com, version: v2, resource: widgets, onDelete: Restrict}}]"
	const message = "is still referred to by widgets.example.com (ns/child)"
	child := edited(widget("v2", "spec: {parent: w}"), `"name":"w"`, `"name":"child"`)
	endingNamespace := decode(`metadata: {name: ns, deletionTimestamp: "2026-01-02T03:04:05Z"}`)
	for reason, c := range map[string]struct {
		spec   string
		others others
		want   outcome
	}{
		"no referrer":                    {restrict, nil, outcome{}},
		"a referrer":                     {restrict, others{child}, outcome{refusal: message}},
		"Warn":                           {"action: Warn, " + restrict, others{child}, outcome{warning: message}},
		"only itself":                    {restrict, others{widget("v2", "spec: {parent: w}")}, outcome{}},
		"the namespace is being deleted": {restrict, others{child, endingNamespace}, outcome{}},
	} {
		d := newDecider(t, policy(c.spec))
		d.Lookup = c.others
		c.want.check(t, reason, d.Validate(t.Context(), write(nil, widget("v2", "spec: {}"))))
	}
}
