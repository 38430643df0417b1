package admission

import (
	"encoding/json"
	"log/slog"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/language/reference"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

type object = map[string]any

var decode = schematest.Decode[object]

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newDecider has testdata/widgets.yaml, and some more documents.
func newDecider(t *testing.T, documents ...string) Decider {
	t.Helper()
	text := strings.Join(append(documents, string(must(os.ReadFile("testdata/widgets.yaml")))), "\n---\n")
	snapshot := config.New(manifest.Parse("config.yaml", []byte(text))).Compile()
	if len(snapshot.Errors) > 0 {
		t.Fatal(snapshot.Errors)
	}
	return Decider{Snapshot: snapshot, Count: func(_, _ string) {}, Log: slog.New(slog.DiscardHandler)}
}

// policy is one for v2.
func policy(spec string) string {
	return "{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: p}, " +
		"spec: {match: {group: example.com, version: v2, resource: widgets}, " + spec + "}}"
}

func widget(version, fields string) object {
	return decode("{apiVersion: example.com/" + version + ", kind: Widget, metadata: {name: w, namespace: ns}, " +
		fields + "}")
}

func inV2(d Decider, o object) object {
	text, _, err := d.Snapshot.Resources["widgets.example.com"].Converter.Convert(must(json.Marshal(o)), "v2")
	return decode(string(must(text, err)))
}

// edited returns a copy with a replacement in its JSON, kept values included.
func edited(o object, old, replacement string) object {
	return decode(strings.ReplaceAll(string(must(json.Marshal(o))), old, replacement))
}

func annotationsOf(o object) object {
	all, _ := reference.Metadata(o)["annotations"].(object)
	return all
}

// write is a create without old, and a deletion without o.
func write(o, old object) admission.Request {
	req := admissionv1.AdmissionRequest{Operation: admissionv1.Update, Name: "w", Namespace: "ns"}
	req.UserInfo.Username = "ann"
	if old == nil {
		req.Operation = admissionv1.Create
	} else {
		req.OldObject.Raw = must(json.Marshal(old))
	}
	if o == nil {
		req.Operation, o = admissionv1.Delete, old
	} else {
		req.Object.Raw = must(json.Marshal(o))
	}
	group, version, _ := strings.Cut(o["apiVersion"].(string), "/")
	req.Resource = metav1.GroupVersionResource{
		Group: group, Version: version, Resource: strings.ToLower(o["kind"].(string)) + "s",
	}
	return admission.Request{AdmissionRequest: req}
}

// mutated returns a write's object with the patch applied, and the warnings.
func mutated(t *testing.T, d Decider, req admission.Request) (object, []string) {
	t.Helper()
	response := d.Mutate(t.Context(), req)
	if !response.Allowed {
		t.Fatal(response.Result.Message)
	}
	patch := must(jsonpatch.DecodePatch(must(json.Marshal(response.Patches))))
	return decode(string(must(patch.Apply(req.Object.Raw)))), response.Warnings
}

// outcome holds a part of each text of a response. An empty one stands for no such text.
type outcome struct{ refusal, warning, audit string }

func (want outcome) check(t *testing.T, reason string, response admission.Response) {
	t.Helper()
	got := outcome{warning: strings.Join(response.Warnings, "\n")}
	got.audit = response.AuditAnnotations["violations"] + response.AuditAnnotations["outcome"]
	if !response.Allowed {
		got.refusal = response.Result.Message
	}
	says := func(text, part string) bool { return strings.Contains(text, part) && (text == "") == (part == "") }
	if !says(got.refusal, want.refusal) || !says(got.warning, want.warning) || !says(got.audit, want.audit) {
		t.Errorf("%s:\n got %+v\nwant %+v", reason, got, want)
	}
}
