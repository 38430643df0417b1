package cli

import (
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestAVersionThatIsNotServedCounts(t *testing.T) {
	const same = "size: {type: integer}"
	unserved := strings.Replace(schematest.CRD(same, same, same), "served: true", "served: false", 1)
	stored := strings.Replace(unserved, "kind: CustomResourceDefinition,",
		"kind: CustomResourceDefinition, status: {storedVersions: [v1, v3]},", 1)
	lacking := write(t, "rules.yaml", `{apiVersion: crdferry.io/v1alpha1, kind: Conversion,
metadata: {name: ks.example.com}, spec: {steps: [{from: v2, to: v3}]}}`)
	object := write(t, "object.yaml", `{apiVersion: example.com/v2, kind: K, metadata: {name: a}, spec: {size: 1}}`)

	for name, c := range map[string]struct {
		crd  string
		code int
		says string
	}{
		"it may be in use": {unserved, 0, "may be stored in it, or name it in their managedFields"},
		"it holds objects": {stored, 1, "is in status.storedVersions"},
	} {
		crd := write(t, "crd.yaml", c.crd)
		got := run("", "check", "-f", crd, "-f", lacking)
		says := func(part string) bool { return strings.Contains(got.Stdout, part) }
		if got.Code != c.code || !says("no step reaches version v1") || !says(c.says) {
			t.Errorf("%s: check gives %+v", name, got)
		}
		got = run("", "convert", "-f", crd, "-f", lacking, "--to", "v3", object)
		if got.Code != 0 {
			t.Errorf("%s: the document no longer loads: %+v", name, got)
		}
		for _, files := range [][]string{{"-f", crd}, {"-f", crd, "-f", lacking}} {
			scaffolded := write(t, "scaffolded.yaml", run("", append([]string{"scaffold"}, files...)...).Stdout)
			got = run("", "check", "--strict", "-f", crd, "-f", scaffolded)
			if got.Code != 0 {
				t.Errorf("%s: scaffold gives\n%s\nand check %+v", name, read(scaffolded), got)
			}
		}
	}
}
