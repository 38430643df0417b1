// Package controlplane runs a real etcd and kube-apiserver on loopback, for the tests and the demo.
package controlplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// ControlPlane is a running API server with its etcd.
type ControlPlane struct {
	Config     *rest.Config
	Kubeconfig string // a file, for an administrator
	Kubectl    string // the program
	Dir        string // scratch space, removed when it stops

	supervisor *exec.Cmd
	lifeline   io.Closer
}

// supervisorEnv holds the folder of the binaries in a process that is to be the supervisor.
const supervisorEnv = "FERRY_SUPERVISE_CONTROL_PLANE"

// Start returns once the API server is ready. The program must have called RunChild.
func Start(ctx context.Context, progress io.Writer) (*ControlPlane, error) {
	binaries, err := Binaries(ctx, progress)
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Kubectl: filepath.Join(binaries, "kubectl")}
	if c.supervisor, c.lifeline, err = selfCommand(supervisorEnv + "=" + binaries); err != nil {
		return nil, err
	}
	output, err := c.supervisor.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.supervisor.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err == nil {
		c.Kubeconfig = strings.TrimSpace(line)
		c.Dir = filepath.Dir(c.Kubeconfig)
		c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the control plane didn't start: %w", err), c.Stop())
	}
	c.Config.QPS = -1
	return c, nil
}

// Stop returns once the servers have ended.
func (c *ControlPlane) Stop() error {
	return errors.Join(c.lifeline.Close(), c.supervisor.Wait())
}

func supervise(binaries string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	go func() {
		waitForParent()
		stop()
	}()
	dir, err := os.MkdirTemp("", "ferry-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("TMPDIR", dir); err != nil { // envtest leaves some of its folders behind
		return err
	}

	ctrllog.SetLogger(logr.Discard())
	env := &envtest.Environment{BinaryAssetsDirectory: binaries, UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	// With envtest's own range, the API server would call a webhook's Service at 10.0.0.x.
	env.ControlPlane.GetAPIServer().Configure().
		Set("service-cluster-ip-range", "127.9.0.0/24").
		Set("bind-address", "127.0.0.1").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none")
	defer func() { err = errors.Join(err, env.Stop()) }()
	if _, err := env.Start(); err != nil {
		return err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(kubeconfig, env.KubeConfig, 0o600); err != nil {
		return err
	}
	fmt.Println(kubeconfig)
	<-ctx.Done()
	return nil
}
