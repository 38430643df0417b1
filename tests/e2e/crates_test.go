package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const crateCopy = "example.org/copy"

// eachCrate runs a test with v1 and with v2 stored, both without and with a legacy copy of v2, under one Ferry.
// Each edit is a text of the CRD or its rules, and what takes its place.
func eachCrate(t *testing.T, test func(t *testing.T, r *resource, legacy bool), edits ...string) {
	type variant struct {
		*resource
		stored string
		legacy bool
	}
	var variants []variant
	var documents string
	for _, stored := range []string{"v1", "v2"} {
		for _, legacy := range []bool{false, true} {
			text := strings.NewReplacer(edits...).Replace(read("testdata/crates.yaml"))
			text = strings.NewReplacer("V1", fmt.Sprint(stored == "v1"), "V2", fmt.Sprint(stored == "v2")).Replace(text)
			ownGroup("example.org", &text)
			if legacy {
				text = strings.Replace(text, "# LEGACY", "legacy: {annotation: "+crateCopy+", version: v2}", 1)
			}
			crd, conversion, _ := strings.Cut(text, "---\n")
			variants = append(variants, variant{install(t, crd), stored, legacy})
			documents += "\n---\n" + conversion
		}
	}
	ferry := startFerry(t, documents)
	for _, v := range variants {
		t.Run(fmt.Sprintf("stored-%s-legacy-%t", v.stored, v.legacy), func(t *testing.T) {
			r := *v.resource
			r.t, r.ferry = t, ferry
			r.awaitConversion(map[string]string{"v1": "v2", "v2": "v1"}[v.stored])
			test(t, &r, v.legacy)
		})
	}
}
