package oracles

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/crdferry/ferry/tests/internal/gotool"
)

// Build returns the path of the project's oracle in the user's cache, where it is built if its source is new.
func (p *Project) Build(ctx context.Context) (string, error) {
	dir, dirErr := ownDir()
	cache, cacheErr := os.UserCacheDir()
	digest, digestErr := digestOf(filepath.Join(dir, p.program), filepath.Join(dir, "serve"))
	if err := errors.Join(dirErr, cacheErr, digestErr); err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "ferry", "oracles", digest, p.program)
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	fmt.Fprintf(os.Stderr, "Building the oracle for %s. This happens once, and is kept in %s\n",
		p.Name, filepath.Dir(binary))
	// Under another name until it is whole, as a build may be stopped, or run twice at once.
	partial := fmt.Sprintf("%s.%d", binary, os.Getpid())
	_, err := gotool.Output(ctx, filepath.Join(dir, p.program),
		"build", "-buildvcs=false", "-ldflags=-s -w", "-o", partial)
	if err != nil {
		return "", err
	}
	return binary, os.Rename(partial, binary)
}

func digestOf(dirs ...string) (string, error) {
	digest := sha256.New()
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".go" && entry.Name() != "go.mod" {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return "", err
			}
			digest.Write(text)
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil)), nil
}
