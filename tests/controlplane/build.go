package controlplane

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/crdferry/ferry/tests/internal/gotool"
)

// sources give each program's module, a folder beside this file, and its package.
var sources = map[string][2]string{
	"etcd":                    {"binaries", "go.etcd.io/etcd/server/v3"},
	"kube-apiserver":          {"binaries", "k8s.io/kubernetes/cmd/kube-apiserver"},
	"kube-controller-manager": {"binaries", "k8s.io/kubernetes/cmd/kube-controller-manager"},
	"kubectl":                 {"binaries", "k8s.io/kubernetes/cmd/kubectl"},
	"cert-manager":            {"certmanager", "."},
	"helm":                    {"helm", "helm.sh/helm/v4/cmd/helm"},
}

// BuildAll builds each program that isn't built yet.
func BuildAll(ctx context.Context, progress io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if _, err := Program(ctx, name, progress); err != nil {
			return err
		}
	}
	if _, err := BuildLastRelease(ctx, progress); !errors.Is(err, ErrNoHistory) {
		return err
	}
	return nil
}

// Program returns the path of a program: in $KUBEBUILDER_ASSETS if it is there, or else in
// the user's cache, where it is built from source the first time.
func Program(ctx context.Context, name string, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" && exists(filepath.Join(dir, name)) {
		return filepath.Join(dir, name), nil
	}
	root, rootErr := gotool.Output(ctx, "", "list", "-m", "-f", "{{.Dir}}", "github.com/crdferry/ferry")
	module := filepath.Join(root, "tests", "controlplane", sources[name][0])
	goMod, modErr := os.ReadFile(filepath.Join(module, "go.mod"))
	own, _ := os.ReadFile(filepath.Join(module, "main.go")) // most have none
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(rootErr, modErr, cacheErr); err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "ferry", "controlplane",
		fmt.Sprintf("%.6x", sha256.Sum256(append(goMod, own...))), name)
	if exists(binary) {
		return binary, nil
	}
	fmt.Fprintf(progress, "Building %s from source. This happens once, takes some minutes, and is kept in %s\n",
		name, filepath.Dir(binary))
	if err := build(ctx, module, sources[name][1], binary, progress); err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	return binary, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func build(ctx context.Context, module, pkg, binary string, progress io.Writer) error {
	stale, staleErr := gotool.Output(ctx, module, "list", "-deps", "-f", "{{if .Stale}}{{.ImportPath}}{{end}}", pkg)
	version, versionErr := gotool.Output(ctx, module, "list", "-m", "-f", "{{.Version}}", "k8s.io/client-go")
	if err := errors.Join(staleErr, versionErr); err != nil {
		return err
	}
	version = "v1" + strings.TrimPrefix(version, "v0") // that of Kubernetes
	flags := "-s -w"
	for _, stamped := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			stamped, version, strings.Split(version, ".")[1])
	}
	// Under another name until it is whole, as a build may be stopped, or run twice at once.
	partial := fmt.Sprintf("%s.%d", binary, os.Getpid())
	cmd := exec.CommandContext(ctx, "go", "build", "-v", "-buildvcs=false", "-ldflags", flags, "-o", partial, pkg)
	cmd.Dir = module
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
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
			continue
		}
		done++
		if time.Since(shown) > 10*time.Second {
			shown = time.Now()
			fmt.Fprintf(progress, "  %d of %d packages\n", done, max(done, total))
		}
	}
}
