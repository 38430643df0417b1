package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/command/cli"
)

// forged returns a patch that sets the kept values of an object, with one text in place of another.
func forged(from object, old, next string) string {
	annotations := map[string]string{}
	for name, value := range keptIn(from) {
		annotations[name] = strings.ReplaceAll(value.(string), old, next)
	}
	patch := &unstructured.Unstructured{}
	patch.SetAnnotations(annotations)
	return string(must(patch.MarshalJSON()))
}

func TestAForgedEntryCarriesNothingPast(t *testing.T) {
	a := appsWith(t, `validations: [{path: spec.tier, rule: self != "gold", message: no gold}]`)
	a.create("v1", "a", `{legacy: short}`)
	check(t, refusal(a.tryPatch("v2", "a", forged(a.get("v2", "a"), "short", "far too long")),
		"break the schema of v1", "spec.legacy"))
	a.patch("v2", "a", forged(a.get("v2", "a"), "short", "valid")) // as a restore from a backup does
	a.expect("v1", "a", "spec.legacy", "valid")

	a.create("v2", "b", `{tier: plain}`)
	check(t, refusal(a.tryPatch("v1", "b", forged(a.get("v1", "b"), "plain", "lead")), "break the schema of v2"))
	check(t, refusal(a.tryPatch("v1", "b", forged(a.get("v1", "b"), "plain", "gold")), "no gold"))

	a.create("v1", "c", `{}`)
	a.patch("v1", "c", `status: {state: Up, note: true note}`, "status")
	want := at(a.get("v1", "c"), "status")
	for _, version := range []string{"v1", "v2"} {
		// refused, or put back as status itself is
		_ = a.tryPatch(version, "c", forged(a.withKeptStatus("false note"), "", ""))
		equal(t, "the status after a write through "+version, want, at(a.get("v1", "c"), "status"))
	}
}

// withKeptStatus returns an object in v2 whose entry holds a note.
func (a *apps) withKeptStatus(note string) object {
	text := fmt.Sprintf(
		`{"apiVersion": "%s/v1", "kind": "App", "metadata": {"name": "c"}, `+
			`"spec": {}, "status": {"state": "Up", "note": %q}}`, a.group, note)
	var stdout strings.Builder
	crd := must((&unstructured.Unstructured{Object: a.definition()}).MarshalJSON())
	cli.Run(ctx, []string{"convert", "-f", writeTemp(a.t, string(crd)+"\n---\n"+a.conversion), "--to", "v2", "-"},
		strings.NewReader(text), &stdout, &stdout)
	converted := parse(stdout.String())
	equal(a.t, "the entries", 1, len(keptIn(converted)))
	return converted
}

func TestADeadEntryIsRemoved(t *testing.T) {
	a := appsWith(t, "")
	a.create("v1", "a", `{timeout: 1m30s}`)
	equal(t, "the entries", 1, len(keptIn(a.get("v2", "a"))))
	a.patch("v2", "a", `spec: {timeoutSeconds: 5}`)
	equal(t, "the entries", 0, len(keptIn(a.get("v2", "a"))))
	a.patch("v2", "a", `spec: {timeoutSeconds: 90}`)
	a.expect("v1", "a", "spec.timeout", "90s")
}

func TestAReplaceThatOmitsEntriesIsWarned(t *testing.T) {
	a := appsWith(t, "")
	a.create("v1", "a", `{legacy: x}`)
	a.create("v2", "b", `{tier: gold}`)
	replace := func(version, name string, edit func(*unstructured.Unstructured)) string {
		return a.warnings(func(r *resource) error { return r.tryReplace(version, name, edit) })
	}
	omit := func(o *unstructured.Unstructured) { o.SetAnnotations(nil) }
	equal(t, "the warning", "",
		replace("v2", "a", func(o *unstructured.Unstructured) { o.SetLabels(map[string]string{"a": "b"}) }))
	equal(t, "the warning", "this write leaves out annotations under kept.crdferry.io/, and so loses spec.legacy (v1)",
		replace("v2", "a", omit))
	equal(t, "the warning", "this write leaves out annotations under kept.crdferry.io/, and so loses spec.tier (v2)",
		replace("v1", "b", omit))
	a.expect("v1", "a", "spec", "{}")
}
