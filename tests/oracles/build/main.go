// Build builds the oracles ahead of the tests, where no test's time runs.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/crdferry/ferry/tests/oracles"
)

func main() {
	for _, project := range []*oracles.Project{oracles.ClusterAPI, oracles.Tekton, oracles.OpenTelemetry} {
		if _, err := project.Build(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
	}
}
