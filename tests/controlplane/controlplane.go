// Package controlplane runs a real etcd and kube-apiserver on loopback, for the tests and the demo.
package controlplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ControlPlane is a running API server with its etcd.
type ControlPlane struct {
	Config     *rest.Config
	Kubeconfig string // a file, for an administrator
	Kubectl    string // the program
	AuditLog   string // a file of the writes, as JSON lines
	Dir        string // scratch space, removed when it stops

	supervisor *exec.Cmd
	lifeline   io.WriteCloser
	answers    *bufio.Reader
}

// supervisorEnv is set in a process that is to be the supervisor. Its arguments are the paths of the servers.
const supervisorEnv = "FERRY_SUPERVISE_CONTROL_PLANE"

// Start returns once the API server is ready. With controllers, the garbage collector, the namespace
// controller and the aggregation of roles run too. The program must have called RunChild.
func Start(ctx context.Context, progress io.Writer, controllers bool) (c *ControlPlane, err error) {
	programs := []string{"kubectl", "etcd", "kube-apiserver"}
	if controllers {
		programs = append(programs, "kube-controller-manager")
	}
	for i, name := range programs {
		programs[i], err = Program(ctx, name, progress)
		if err != nil {
			return nil, err
		}
	}
	c = &ControlPlane{Kubectl: programs[0]}
	c.supervisor, c.lifeline, err = selfCommand(supervisorEnv+"=1", programs[1:]...)
	if err != nil {
		return nil, err
	}
	output, err := c.supervisor.StdoutPipe()
	if err == nil {
		err = c.supervisor.Start()
	}
	if err != nil {
		return nil, err
	}
	c.answers = bufio.NewReader(output)
	line, err := c.answers.ReadString('\n')
	if err == nil {
		c.Kubeconfig = strings.TrimSpace(line)
		c.Dir = filepath.Dir(c.Kubeconfig)
		c.AuditLog = filepath.Join(c.Dir, auditLog)
		c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the control plane didn't start: %w", err), c.Stop())
	}
	c.Config.QPS = -1
	return c, nil
}

// RestartAPIServer returns once it is ready again, at the same address.
func (c *ControlPlane) RestartAPIServer() error {
	_, err := fmt.Fprintln(c.lifeline)
	if err == nil {
		_, err = c.answers.ReadString('\n')
	}
	return err
}

// Stop returns once the servers have ended.
func (c *ControlPlane) Stop() error {
	return errors.Join(c.lifeline.Close(), c.supervisor.Wait())
}
