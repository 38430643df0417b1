// Package peers sets Ferry beside the hand-written conversions that it replaces.
package peers

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
	kueuev1beta1 "sigs.k8s.io/kueue/apis/kueue/v1beta1"
	kueuev1beta2 "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/server"
)

// Kueue returns Kueue's own conversion behind controller-runtime's handler.
func Kueue() (http.Handler, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(kueuev1beta1.AddToScheme(scheme), kueuev1beta2.AddToScheme(scheme))
	return conversion.NewWebhookHandler(scheme, conversion.NewRegistry()), err
}

// Ferry returns all of Ferry's handler, routing and metrics included, with the rules in examples/kueue and the policy in this folder.
func Ferry() (http.Handler, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kueue", "github.com/crdferry/ferry").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the modules: %w", err)
	}
	kueue, ferry, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	documents, err := config.Load([]string{
		filepath.Join(kueue, "config/components/crd/bases/kueue.x-k8s.io_clusterqueues.yaml"),
		filepath.Join(ferry, "examples/kueue/conversion.yaml"),
		filepath.Join(ferry, "tests/peers/policy.yaml"),
	}, nil)
	if err != nil {
		return nil, err
	}
	snapshot := documents.Compile()
	if len(snapshot.Errors) > 0 {
		return nil, snapshot.Errors
	}
	return server.New(server.Options{MaxAdmissionBytes: server.DefaultMaxAdmissionBytes, MaxConversionBytes: server.DefaultMaxConversionBytes, Log: slog.Default()}, snapshot).Webhooks(), nil
}
