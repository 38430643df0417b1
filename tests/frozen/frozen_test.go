// Package frozen reads what releases have stored. A numbered folder is never changed: a new format or field gets
// another.
package frozen

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/command/cli"
)

func run(t *testing.T, folder string, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	args = append(args, "-f", filepath.Join(folder, "crd.yaml"), "-f", filepath.Join(folder, "documents.yaml"))
	if code := cli.Run(t.Context(), args, nil, &out, &out); code != 0 {
		t.Fatalf("exit %d: %s", code, &out)
	}
	return out.String()
}

func TestDocumentsLoadAndKeptValuesOpen(t *testing.T) {
	if report := run(t, "1", "test", "1/cases.yaml"); !strings.Contains(report, "12 cases, 0 failed") {
		t.Error(report)
	}
}

func TestDocumentsWithTheOptionsOfRulesLoad(t *testing.T) {
	if report := run(t, "2", "test", "2/cases.yaml"); !strings.Contains(report, "3 cases, 0 failed") {
		t.Error(report)
	}
}

func TestMarksAndValuesKeptByRulesThatComposeOpen(t *testing.T) {
	if report := run(t, "3", "test", "3/cases.yaml"); !strings.Contains(report, "8 cases, 0 failed") {
		t.Error(report)
	}
}

func TestACompressedValueOpens(t *testing.T) {
	object := run(t, "1", "convert", "--to", "v1", "1/compressed.json")
	if !strings.Contains(object, "note: "+strings.Repeat("n", 140_000)+"\n") {
		t.Errorf("%.600s", object)
	}
}
