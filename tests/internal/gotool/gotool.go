// Package gotool runs the go command for the tests that build other programs.
package gotool

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Output returns what the command prints in a folder, without the space around it.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
