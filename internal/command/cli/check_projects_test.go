package cli

import (
	"flag"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/tests/oracles"
)

var projectObjects = flag.String("projects.objects", "30",
	"the number of objects to check in each version of the three large projects' CRDs")

func TestThreeLargeProjectsPassAStrictCheckInAScreen(t *testing.T) {
	schematest.Slow(t)
	for _, project := range []*oracles.Project{oracles.ClusterAPI, oracles.Tekton, oracles.OpenTelemetry} {
		t.Run(project.Name, func(t *testing.T) {
			args := []string{"check", "--strict", "--count", *projectObjects, "-f", "../../../examples/" + project.Name}
			for _, file := range must(project.CRDFiles(t.Context())) {
				args = append(args, "-f", file)
			}
			got := run("", args...)
			if got.Code != 0 || strings.Count(got.Stdout, "\n") > 30*len(project.Kinds) {
				t.Errorf("exit %d:\n%s%s", got.Code, got.Stdout, got.Stderr)
			}
		})
	}
}
