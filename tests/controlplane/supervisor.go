package controlplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	auditLog    = "audit.log"
	etcdURL     = "etcd-url"
	auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
{"level": "Metadata", "verbs": ["create", "delete", "update", "patch"]}]}`
)

// NoWatchCacheEnv names a variable that has each list read from etcd, and so converted.
const NoWatchCacheEnv = "FERRY_NO_WATCH_CACHE"

// supervise runs etcd, kube-apiserver and perhaps kube-controller-manager, and prints the path of a kubeconfig.
// For each line on stdin it restarts the API server, and prints one.
func supervise(servers []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	restarts := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			restarts <- struct{}{}
		}
		stop()
	}()
	dir, err := os.MkdirTemp("", "ferry-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	policy := filepath.Join(dir, "audit-policy.json")
	// TMPDIR is set because envtest leaves some of its folders behind.
	if err := errors.Join(os.Setenv("TMPDIR", dir), os.WriteFile(policy, []byte(auditPolicy), 0o600)); err != nil {
		return err
	}

	ctrllog.SetLogger(logr.Discard())
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: servers[0]}
	apiServer := env.ControlPlane.GetAPIServer()
	apiServer.Path, apiServer.CertDir = servers[1], dir // so that its keys outlast a restart
	// With envtest's own range, the API server would call a webhook's Service at 10.0.0.x.
	apiServer.Configure().
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("service-cluster-ip-range", "127.9.0.0/24").
		Set("bind-address", "127.0.0.1").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("audit-policy-file", policy).
		Set("audit-log-path", filepath.Join(dir, auditLog))
	if os.Getenv(NoWatchCacheEnv) != "" {
		apiServer.Configure().Set("watch-cache", "false")
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if _, err := env.Start(); err != nil {
		return err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	err = errors.Join(
		os.WriteFile(kubeconfig, env.KubeConfig, 0o600),
		os.WriteFile(filepath.Join(dir, etcdURL), []byte(env.ControlPlane.Etcd.URL.String()), 0o600))
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	if len(servers) > 2 {
		controllers := exec.CommandContext(ctx, servers[2], "--kubeconfig", kubeconfig,
			"--controllers", "garbagecollector,namespace,clusterrole-aggregation",
			"--use-service-account-credentials", "--leader-elect=false", "--secure-port=0")
		if err := controllers.Start(); err != nil {
			return err
		}
		go func() { ended <- controllers.Wait() }()
	} else {
		context.AfterFunc(ctx, func() { close(ended) })
	}
	for fmt.Println(kubeconfig); ; fmt.Println("restarted") {
		select {
		case err := <-ended:
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("kube-controller-manager ended: %w", err)
		case <-restarts:
		}
		if err := errors.Join(apiServer.Stop(), apiServer.Start()); err != nil {
			return err
		}
	}
}
