package cli

import (
	"flag"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

var corpusObjects = flag.String("corpus.objects", "300",
	"the number of objects to check in each version of each real CRD")

func TestSixRealCRDs(t *testing.T) {
	schematest.Slow(t)
	for _, name := range []string{
		"cronjob", "bgppeer", "certificate", "clusterqueue", "nodepool", "alertmanagerconfig",
	} {
		t.Run(name, func(t *testing.T) {
			folder := "../../../examples/" + name
			files := []string{"-f", schematest.Corpus(t, name+".yaml"), "-f", folder}
			report := checked(append(files, "--count", *corpusObjects)...)
			if len(report.Errors) > 0 || report.Objects == 0 {
				t.Error(report.Errors)
			}
			expect(t, run("", append([]string{"test", folder}, files...)...), 0, " 0 failed")
			expect(t, run("", append([]string{"scaffold"}, files...)...), 0, "added 0 rules")
			if page := run("", append([]string{"diff", "-o", "html"}, files...)...); page.Code == 2 {
				t.Error(page.Stderr)
			}
		})
	}
}
