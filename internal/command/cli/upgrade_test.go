package cli

import (
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestConvertWriteTakesNoValueOutOfAManifest(t *testing.T) {
	documents := write(t, "documents.yaml", schematest.CRD(
		"config: {type: string}, wait: {type: string}, brief: {type: string}, old: {type: string}",
		"config: {type: object, x-kubernetes-preserve-unknown-fields: true}, "+
			"wait: {type: integer}, brief: {type: integer}",
	)+`---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, spec: {steps: [{from: v1, to: v2,
rules: [{from: spec.config, to: spec.config, text: yaml}, {from: spec.wait, to: spec.wait, duration: seconds},
{from: spec.brief, to: spec.brief, duration: seconds, keep: false}, {from: spec.old}]}]}}`)
	const head = "apiVersion: example.com/v1\nkind: K\n"
	for field, value := range map[string]string{"config": `"a: ["`, "wait": "1500ms", "brief": "1500ms"} {
		text := head + "spec: {" + field + ": " + value + "}\n"
		unfit, fit := write(t, "unfit.yaml", text), write(t, "fit.yaml", head+"spec: {wait: 2s}\n")
		expect(t, run("", "convert", "-f", documents, "--to", "v2", unfit), 0,
			"has 1 value that v2 can't express: the value of spec."+field)
		got := run("", "convert", "-f", documents, "--to", "v2", "--write", "--allow-kept", unfit, fit)
		expect(t, got, 1, "can't express the value of spec."+field, "1 object converted")
		if read(unfit) != text || !strings.Contains(read(fit), "wait: 2}") {
			t.Errorf("the files are %q and %q", read(unfit), read(fit))
		}
	}

	// A parent's entry is none of the object's, and the advice loses none of its own.
	const copied = `metadata: {annotations: {kept.crdferry.io/v1.a: '{"format":1,` +
		`"group":"example.net","kind":"Parent",` +
		`"from":"v1","to":"v2","values":[{"in":["spec"],"path":["theirs"],"value":"${X}"}]}'}}` + "\n"
	child := write(t, "a.yaml", head+copied+"spec: {old: a}\n")
	got := run("", "convert", "-f", documents, "--to", "v2", "--write", "--allow-kept", child)
	expect(t, got, 0, "needs kept values in v2, for spec.old\n", "leave the kept.crdferry.io/ annotations in the file")
}

func TestValidateDoesNotBlameTheWriterForADefault(t *testing.T) {
	documents := write(t, "documents.yaml", schematest.CRD("size: {type: integer}, tier: {type: string}")+`---
{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: p},
spec: {match: {group: example.com, version: v1, resource: ks},
mutations: [{path: spec.tier, default: basic}],
validations: [{path: spec, rule: "self.size >= oldSelf.size && self.?tier == oldSelf.?tier"}]}}`)
	const head = "apiVersion: example.com/v1\nkind: K\n"
	old := write(t, "old.yaml", head+"metadata: {name: a, finalizers: [example.com/hold]}\nspec: {size: 2}")
	for spec, code := range map[string]int{"{size: 2}": 0, "{size: 3}": 0, "{size: 1}": 1, "{size: 2, tier: gold}": 1} {
		expect(t, run(head+"metadata: {name: a}\nspec: "+spec, "validate", "-f", documents, "--old", old, "-"), code)
	}
}

func TestALateValueTakesThePlaceOfADefault(t *testing.T) {
	documents := func(rules string) string {
		crd := schematest.CRD("wait: {type: string}", "waitSeconds: {type: integer, default: 1}")
		return write(t, "documents.yaml", crd+`---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [`+rules+`]}]}}`)
	}
	const written = "{apiVersion: example.com/v1, kind: K, metadata: {name: a}, spec: {wait: 1m30s}}"
	stored := run(written, "convert", "-f", documents("{from: spec.wait}, {to: spec.waitSeconds}"), "--to", "v2", "-")
	late := documents("{from: spec.wait, to: spec.waitSeconds, duration: seconds}")
	labelled := strings.Replace(stored.Stdout, "  name: a\n", "  name: a\n  labels: {a: b}\n", 1)
	got := run(labelled, "validate", "-f", late, "--old", write(t, "old.yaml", stored.Stdout), "--mutated", "-")
	expect(t, got, 0, "waitSeconds: 90", "1m30s")
}
