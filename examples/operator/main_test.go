package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/crdferry/ferry/certs"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/ferrytest"
	"github.com/crdferry/ferry/tests/controlplane"
)

func TestMain(m *testing.M) {
	controlplane.RunChild()
	ctrl.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func TestRules(t *testing.T) {
	ferrytest.Check(t, config, ferrytest.Options{Funcs: []convert.Func{hex}, Strict: true})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnTheRealControlPlane(t *testing.T) {
	plane := must(controlplane.Start(t.Context(), os.Stderr, false))
	defer func() { must(0, plane.Stop()) }()
	kubectl := func(stdin, args, want string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
			cmd := exec.Command(plane.Kubectl, strings.Fields(args)...)
			cmd.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir}
			cmd.Stdin = strings.NewReader(stdin)
			out, _ := cmd.CombinedOutput()
			if strings.Contains(string(out), want) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("kubectl %s gives %s", args, out)
			}
		}
	}
	listener, dir := must(net.Listen("tcp", "127.0.0.1:0")), t.TempDir()
	must(0, listener.Close())
	must(0, certs.Files{Dir: dir}.Fill())
	reach := func(path string) string {
		return fmt.Sprintf(`clientConfig: {url: "https://%s%s", caBundle: %s}`, listener.Addr(), path,
			base64.StdEncoding.EncodeToString(must(os.ReadFile(filepath.Join(dir, "ca.crt")))))
	}
	kubectl(string(must(config.ReadFile("config/crd.yaml")))+
		`  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], `+reach("/convert")+`}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: lamps}
webhooks:
- {name: lamps.example.com, sideEffects: None, admissionReviewVersions: [v1], `+reach("/validate")+`,
   rules: [{apiGroups: [example.com], apiVersions: ["*"], resources: [lamps], operations: [CREATE, UPDATE]}]}`,
		"apply -f -", "/lamps created")
	kubectl("", "wait --for=condition=Established crd/lamps.example.com", "condition met")

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- run(ctx, plane.Config, webhook.Options{
			Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, CertDir: dir,
		})
	}()
	defer func() { stop(); must(0, <-ended) }()

	const lamp = "apiVersion: example.com/v1\nkind: Lamp\nmetadata: {name: desk}\nspec: {colour: '%s'}"
	kubectl(fmt.Sprintf(lamp, "#000000"), "create --dry-run=server -f -", "can't shine black")
	kubectl(fmt.Sprintf(lamp, "#FF8800"), "create -f -", "created")
	kubectl("", "get lamps.v2.example.com desk -o jsonpath={.spec}{.status}",
		`{"rgb":{"blue":0,"green":136,"red":255}}{"observedGeneration":1}`)
	kubectl("", "get lamps.v1.example.com desk -o jsonpath={.spec.colour}", "#FF8800")
	kubectl("", `patch lamps.v2.example.com desk --type=merge -p {"spec":{"rgb":{"blue":255}}}`, "patched")
	kubectl("", "get lamps.v1.example.com desk -o jsonpath={.spec.colour}{.status}", `#ff88ff{"observedGeneration":2}`)
}
