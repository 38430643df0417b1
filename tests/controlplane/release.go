package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/crdferry/ferry/tests/internal/gotool"
)

// LastRelease is the commit that the tests upgrade from, and go back to.
const LastRelease = "12acbb0"

// ErrNoHistory is for a copy of the sources that lacks the commit, such as a shallow clone.
var ErrNoHistory = errors.New("git doesn't have the commit " + LastRelease)

// Release is an earlier Ferry.
type Release struct {
	// Program is its webhook command, and Source the folder that this was built from.
	Program, Source string
}

// BuildLastRelease builds it from git's history into the user's cache, the first time.
func BuildLastRelease(ctx context.Context, progress io.Writer) (Release, error) {
	root, rootErr := gotool.Output(ctx, "", "list", "-m", "-f", "{{.Dir}}", "github.com/crdferry/ferry")
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(rootErr, cacheErr); err != nil {
		return Release{}, err
	}
	source := filepath.Join(cache, "ferry", "releases", LastRelease)
	release := Release{Program: filepath.Join(source, "webhook"), Source: source}
	if exists(release.Program) {
		return release, nil
	}
	if exec.CommandContext(ctx, "git", "-C", root, "cat-file", "-e", LastRelease+"^{commit}").Run() != nil {
		return Release{}, ErrNoHistory
	}
	fmt.Fprintf(progress, "Building Ferry %s. This happens once, and is kept in %s\n", LastRelease, source)

	// Under another name until it is whole, as in build.
	partial := fmt.Sprintf("%s.%d", source, os.Getpid())
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return Release{}, err
	}
	defer os.RemoveAll(partial)
	for _, args := range [][]string{
		{"git", "-C", root, "archive", "-o", filepath.Join(partial, "source.tar"), LastRelease},
		{"tar", "-xf", "source.tar"},
		{"go", "build", "-buildvcs=false", "-o", "webhook", "./cmd/webhook"},
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = partial
		if out, err := cmd.CombinedOutput(); err != nil {
			return Release{}, fmt.Errorf("%v: %w: %s", args, err, out)
		}
	}
	if err := os.Rename(partial, source); err != nil && !errors.Is(err, os.ErrExist) { // another build was first
		return Release{}, err
	}
	return release, nil
}

// runProgram passes SIGTERM on to another program, sends it one when ctx ends, and returns its exit code.
func runProgram(ctx context.Context, program string, args []string) int {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return cmd.ProcessState.ExitCode()
}
