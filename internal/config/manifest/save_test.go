package manifest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// untilChanged is a context that ends once a file has changed.
type untilChanged struct {
	context.Context
	file string
}

func (c untilChanged) Err() error {
	if text, _ := os.ReadFile(c.file); string(text) != "a: 1\n" {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptBetweenFilesNamesThoseThatChanged(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml")
	for _, file := range []string{first, second} {
		if err := os.WriteFile(file, []byte("a: 1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	docs, _, _ := Read([]string{dir}, nil)
	edit := Edit{JSON: []byte(`{"a":2}`)}
	changed, err := Edits{docs[0]: edit, docs[1]: edit}.SaveUntil(untilChanged{context.Background(), first})
	if !slices.Equal(changed, []string{first}) || err == nil || !strings.HasSuffix(err.Error(), first) {
		t.Errorf("got %v, %v", changed, err)
	}
	if text, _ := os.ReadFile(second); string(text) != "a: 1\n" {
		t.Errorf("the second file is %q", text)
	}
}
