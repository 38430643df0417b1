package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/command/cli"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/tests/peers"
)

// rewriting times all of convert --write, on a manifest with one list whose items each change and have a comment.
func rewriting(measure func(row)) {
	const small = 1000
	measure(row{
		name:    fmt.Sprintf("list items in convert --write, %d against %d", 10*small, small),
		target:  "at most 12",
		inverse: true,
		peer:    convertingInPlace(small),
		ferry:   convertingInPlace(10 * small),
		note: func(few, many testing.BenchmarkResult) string {
			return fmt.Sprintf("%.1f times the memory",
				float64(many.AllocedBytesPerOp())/float64(few.AllocedBytesPerOp()))
		},
	})
}

func convertingInPlace(n int) func(*testing.B) {
	documents := schematest.CRD(items("a: "+text), items("b: "+text)) +
		"---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, " +
		`spec: {steps: [{from: v1, to: v2, rules: [{from: "spec.l[*].a", to: "spec.l[*].b"}]}]}}`
	object := "apiVersion: example.com/v1\nkind: K\nspec:\n  l:\n" + peers.Repeat("  - a: item-@ # note @\n", n)
	return func(b *testing.B) {
		file := filepath.Join(b.TempDir(), "k.yaml")
		args := []string{"convert", "-f", "-", "--to", "v2", "--write", file}
		for b.Loop() {
			must(0, os.WriteFile(file, []byte(object), 0o600))
			if code := cli.Run(b.Context(), args, strings.NewReader(documents), io.Discard, io.Discard); code != 0 {
				b.Fatal("exit ", code)
			}
		}
	}
}
