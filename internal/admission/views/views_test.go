package views

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

var (
	decode = schematest.Decode[map[string]any]
	crd    = schematest.Parse(schematest.CRD(
		"size: {type: integer}, timeout: {type: string}, note: {type: string, maxLength: 5}",
		"count: {type: integer}, seconds: {type: integer}, remark: {type: string}"))
	v1, v2 = crd.Versions[0], crd.Versions[1]
)

const (
	moves     = "{from: spec.size, to: spec.count}, {from: spec.timeout, to: spec.seconds, duration: seconds}, "
	hidesNote = moves + "{from: spec.note}, {to: spec.remark}"
	movesNote = moves + "{from: spec.note, to: spec.remark}"
)

func compile(t *testing.T, text string) rules {
	t.Helper()
	doc := schematest.Decode[*v1alpha1.Conversion]("spec: {steps: [{from: v1, to: v2, rules: [" + text + "]}]}")
	converter, problems := convert.Compile(crd, doc)
	if problems != nil {
		t.Fatal(problems.Err())
	}
	return rules{converter, doc}
}

// stored returns in v2 what was written in v1.
func stored(r rules, spec string) *Object {
	whole := decode("{apiVersion: example.com/v1, kind: K, metadata: {name: a}, spec: " + spec + "}")
	return (&Object{Version: v1, rules: r, whole: whole}).InReached(v2)
}

func edited(o *Object, old, replacement string) *Object {
	return o.With(decode(strings.ReplaceAll(string(o.JSON()), old, replacement)))
}

func TestTidyAndCheck(t *testing.T) {
	old := stored(compile(t, hidesNote), "{size: 1, timeout: 1m30s, note: hello}")
	for reason, c := range map[string]struct {
		object     *Object
		live       int
		violations int
		loses      bool
	}{
		"unchanged":                {old, 2, 0, false},
		"a guarded field changes":  {edited(old, `"seconds":90`, `"seconds":5`), 1, 0, false},
		"a forged value":           {edited(old, "hello", "too long"), 2, 1, false},
		"the entries are left out": {old.WithEntries(nil), 0, 0, true},
	} {
		live := len(Tidy(c.object, old).Entries())
		violations, warning := Check(t.Context(), c.object, old)
		if live != c.live || len(violations) != c.violations || (warning != "") != c.loses {
			t.Errorf("%s: got %d live entries, %v and %q", reason, live, violations, warning)
		}
	}
}

func TestAKeptValueSurfacesOnceItsFieldHasARule(t *testing.T) {
	old := stored(compile(t, hidesNote), "{note: hello}")
	if unshown := old.Unshown(); len(unshown) > 0 || Surface(t.Context(), old, old) != old {
		t.Errorf("with no rule, got %v", unshown)
	}
	old = &Object{Version: v2, rules: compile(t, movesNote), raw: old.JSON()}
	if diff := cmp.Diff(map[string][]string{"v1": {"spec.remark"}}, ReadAnswer(Answer(old))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	shown := Surface(t.Context(), old, old)
	if diff := cmp.Diff(decode("remark: hello"), shown.Whole()["spec"]); diff != "" || shown.Entries() != nil {
		t.Errorf("got the entries %v (-want +got):\n%s", shown.Entries(), diff)
	}
}

func TestWhoseAnAnnotationIs(t *testing.T) {
	r := compile(t, hidesNote)
	opening := func(kind string) string {
		return kept.Header{Group: "example.com", Kind: kind, From: "v1", To: "v2"}.Opening()
	}
	const ofSpec, ofStatus = `"values":[{"in":["spec"],"path":["a"]}]}`, `"values":[{"in":["status"],"path":["a"]}]}`
	for text, want := range map[string]struct{ own, copied, ofStatus bool }{
		opening("K") + ofSpec:        {own: true},
		opening("K") + ofStatus:      {own: true, ofStatus: true},
		opening("Parent") + ofStatus: {copied: true},
		opening("K"):                 {},
		"v1":                         {},
	} {
		const name = kept.Prefix + "a"
		own, copied, ofStatus := r.isOwn(name, text), r.isCopy(name, text), r.isUnderStatus(name, text)
		if own != want.own || copied != want.copied || ofStatus != want.ofStatus {
			t.Errorf("%s: got %t, %t and %t, want %+v", text, own, copied, ofStatus, want)
		}
	}
}

func TestAClientSideApplyThatChangesVersionRemovesWhatItDropped(t *testing.T) {
	live := stored(compile(t, hidesNote), "{size: 1, timeout: 5s}")
	applied := func(version, spec string) *Object {
		text, _ := json.Marshal(decode("{apiVersion: example.com/" + version + ", kind: K, spec: " + spec + "}"))
		return live.WithField("metadata", map[string]any{
			"annotations": map[string]any{"kubectl.kubernetes.io/last-applied-configuration": string(text)},
		})
	}
	written := applied("v2", "{count: 1}")
	got := FinishApply(written, applied("v1", "{size: 1, timeout: 5s}"), written.JSON())
	if diff := cmp.Diff(decode("count: 1"), got.Whole()["spec"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
