package cases

import (
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

var documents = schematest.CRD("a: {type: string}, note: {type: string}", "b: {type: string}") + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
 spec: {steps: [{from: v1, to: v2, rules: [{from: spec.a, to: spec.b}, {from: spec.note}]}]}}
---
{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: ks},
 spec: {match: {group: example.com, version: v2, resource: ks}, mutations: [{path: spec.b, default: fresh}],
  validations: [{path: spec.b, rule: self != "bad", message: must be good}]}}`

// short spells out V1 and V2, the start of an object in that version.
var short = strings.NewReplacer(
	"V1", "apiVersion: example.com/v1, kind: K, metadata: {name: k, namespace: default}",
	"V2", "apiVersion: example.com/v2, kind: K, metadata: {name: k, namespace: default}")

func read(text string) ([]Case, manifest.Findings) {
	docs, _ := manifest.Parse("cases.yaml", []byte(short.Replace(text)))
	return Read(docs[0])
}

func TestACaseThatCouldShowNothingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"cases: []": "there are no cases",
		"cases: [{object: {V1}, expect: {allowed: true}}]":     "needs a name",
		"cases: [{name: a, object: {V1}, expect: {}}]":         "expects nothing",
		"cases: [{name: a, object: {V1}, expect: {kept: []}}]": "kept needs converted",
	} {
		_, findings := read(text)
		if len(findings) != 1 || !strings.Contains(findings[0].Message, want) {
			t.Errorf("%s: got %v, want %q", text, findings, want)
		}
	}
}

func TestWhatPassesAndWhatFails(t *testing.T) {
	snapshot := config.New(manifest.Parse("all.yaml", []byte(documents))).Compile()
	if len(snapshot.Errors) > 0 {
		t.Fatal(snapshot.Errors)
	}
	for _, c := range []struct{ spec, expect, failure string }{
		{"a: x, note: z", "converted: {V2, spec: {b: x}}, kept: [spec.note]", ""},
		{"a: x, note: z", "converted: {V2, spec: {b: x}}, kept: []", "kept are [spec.note], and not []"},
		{"a: x", "converted: {V2, spec: {b: z}}", "-  b: z\n+  b: x"},
		{"typo: x", "converted: {V2}", "fields that example.com/v1 doesn't: spec.typo"},
		{"a: x", "allowed: true, messages: []", ""},
		{"a: x", "allowed: false", "the write is allowed"},
		{"a: bad", "allowed: false, messages: [must be good]", ""},
		{"a: bad", "allowed: true", "the write is refused"},
		{"a: bad", "messages: [other]", `no message contains "other"`},
		{"a: bad", "messages: []", "there are messages"},
		{"", "mutated: {V1, spec: {a: fresh}}", ""},
		{"", "mutated: {V1, spec: {}}", "mutated differs"},
		{"a: bad", "mutated: {V1, spec: {a: bad}}", "the write is refused"},
	} {
		all, findings := read("cases: [{name: a, object: {V1, spec: {" + c.spec + "}}, expect: {" + c.expect + "}}]")
		if len(findings) > 0 {
			t.Fatal(findings)
		}
		result := all[0].Run(t.Context(), snapshot, nil)
		got := strings.Join(result.Failures, "\n")
		if !strings.Contains(got, c.failure) || (got == "") != (c.failure == "") {
			t.Errorf("{%s} with %s: got %q, want %q", c.spec, c.expect, got, c.failure)
		}
	}
}

func TestALegacyAnnotationIsComparedOnlyIfItIsSpeltOut(t *testing.T) {
	const one, family = "{annotation: example.com/old, version: v1, path: spec}",
		`{annotation: "example.com/o*", version: v1, cel: {paths: [spec.note], write: '{"ld": object.spec.note}', ` +
			`read: '{"spec": {"note": self.ld}}'}}`
	const head = "apiVersion: example.com/v2, kind: K, spec: {}, metadata: {name: k, namespace: default"
	for _, legacy := range []string{"legacy: " + one, "legacies: [" + one + "]", "legacies: [" + family + "]"} {
		text := strings.Replace(documents, "to: v2,", "to: v2, "+legacy+",", 1)
		snapshot := config.New(manifest.Parse("all.yaml", []byte(text))).Compile()
		if len(snapshot.Errors) > 0 {
			t.Fatal(snapshot.Errors)
		}
		for annotations, passes := range map[string]bool{"{}": true, "{example.com/old: wrong}": false} {
			all, _ := read("cases: [{name: a, object: {V1, spec: {note: z}}, " +
				"expect: {converted: {" + head + ", annotations: " + annotations + "}}}}]")
			result := all[0].Run(t.Context(), snapshot, nil)
			if (result.Failures == nil) != passes {
				t.Errorf("%s, with %s: %q", legacy, annotations, result.Failures)
			}
			all[0].Expect = *result.Actual
			if again := all[0].Run(t.Context(), snapshot, nil); again.Failures != nil {
				t.Errorf("%s, after an update: %q", legacy, again.Failures)
			}
		}
	}
}
