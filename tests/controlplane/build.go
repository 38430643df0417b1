package controlplane

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// programs are the packages of the control plane, by the name of their binary.
var programs = [][2]string{
	{"etcd", "go.etcd.io/etcd/server/v3"},
	{"kube-apiserver", "k8s.io/kubernetes/cmd/kube-apiserver"},
	{"kubectl", "k8s.io/kubernetes/cmd/kubectl"},
}

// Binaries returns the folder of the control plane's programs: $KUBEBUILDER_ASSETS, or
// else one in the user's cache, where they are built from source the first time.
func Binaries(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir, nil
	}
	root, err := goOutput(ctx, "", "list", "-m", "-f", "{{.Dir}}", "github.com/crdferry/ferry")
	if err != nil {
		return "", err
	}
	module := filepath.Join(root, "tests", "controlplane", "binaries")
	goMod, modErr := os.ReadFile(filepath.Join(module, "go.mod"))
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(modErr, cacheErr); err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "ferry", "controlplane", fmt.Sprintf("%.6x", sha256.Sum256(goMod)))
	for _, program := range programs {
		binary := filepath.Join(dir, program[0])
		if _, err := os.Stat(binary); err == nil {
			continue
		}
		fmt.Fprintf(progress, "Building %s from source. This happens once, takes some minutes, and is kept in %s\n", program[0], dir)
		if err := build(ctx, module, program[1], binary, progress); err != nil {
			return "", fmt.Errorf("building %s: %w", program[0], err)
		}
	}
	return dir, nil
}

func goOutput(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

func build(ctx context.Context, module, pkg, binary string, progress io.Writer) error {
	stale, err := goOutput(ctx, module, "list", "-deps", "-f", "{{if .Stale}}{{.ImportPath}}{{end}}", pkg)
	if err != nil {
		return err
	}
	version, err := goOutput(ctx, module, "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return err
	}
	flags := "-s -w"
	for _, stamped := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", stamped, version, strings.Split(version, ".")[1])
	}
	// Under another name until it is whole, as a build may be stopped, or run twice at once.
	partial := fmt.Sprintf("%s.%d", binary, os.Getpid())
	cmd := exec.CommandContext(ctx, "go", "build", "-v", "-buildvcs=false", "-ldflags", flags, "-o", partial, pkg)
	cmd.Dir = module
	output, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	showProgress(output, len(strings.Fields(stale)), progress)
	if err := cmd.Wait(); err != nil {
		return err
	}
	return os.Rename(partial, binary)
}

// showProgress counts the packages that go build -v names, and passes its other lines on.
func showProgress(output io.Reader, total int, progress io.Writer) {
	done, shown := 0, time.Now()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), " ") {
			fmt.Fprintln(progress, lines.Text())
		} else if done++; time.Since(shown) > 10*time.Second {
			shown = time.Now()
			fmt.Fprintf(progress, "  %d of %d packages\n", done, max(done, total))
		}
	}
}
