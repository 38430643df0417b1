package main

import (
	"fmt"
	"testing"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/tests/peers"
)

// checking times what webhook check does, from the text of n rules to the findings.
func checking(n int) func(*testing.B) {
	files := schematest.CRD(peers.Repeat("a@: "+text+",", n), peers.Repeat("b@: "+text+",", n)) +
		"---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, " +
		"spec: {steps: [{from: v1, to: v2, rules: [" + peers.Repeat("{from: spec.a@, to: spec.b@},", n) + "]}]}}"
	return func(b *testing.B) {
		for b.Loop() {
			check.All(load(files).Compile())[0].Generated(check.DefaultSeed, check.DefaultCount)
		}
	}
}

func growingCheck(measure func(row)) {
	for _, n := range []int{20, 100} {
		measure(row{
			name: fmt.Sprintf("check, %d rules against %d", 10*n, n), target: "at most 12", inverse: true,
			peer: checking(n), ferry: checking(10 * n),
		})
	}
}
