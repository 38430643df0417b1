package lawtest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/lawtest"
)

// Each case has once broken a law. Its first line says how.
func TestFoundCases(t *testing.T) {
	file, err := os.ReadFile("testdata/found.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for text := range strings.SplitSeq(string(file), "\n---\n") {
		name, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
		t.Run(name, func(t *testing.T) {
			c, err := lawtest.ParseCase(text)
			if err != nil {
				t.Fatal(err)
			}
			violation, err := c.Check()
			if err != nil || violation != nil {
				t.Fatal(err, violation)
			}
		})
	}
}
