package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/crdferry/ferry/internal/cli"
)

// Ferry is a running webhook serve, registered with a control plane.
type Ferry struct {
	URL, OpsURL string
	CertDir     string
	LogFile     string
	Args        []string

	process *exec.Cmd
	ended   chan struct{}
}

// ferryEnv is set in a process that is to be Ferry.
const ferryEnv = "FERRY_RUN_COMMAND"

// runFerry is cmd/webhook, but that it also ends when its parent does.
func runFerry() {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		waitForParent()
		cancel()
	}()
	os.Exit(cli.Run(ctx, os.Args[1:], nil, os.Stdout, os.Stderr))
}

// StartFerry runs webhook serve with more arguments, in a process of its own, and returns once it is ready.
func (c *ControlPlane) StartFerry(args ...string) (*Ferry, error) {
	dir, dirErr := os.MkdirTemp(c.Dir, "serve-")
	addresses, portErr := freeAddresses(2)
	if err := errors.Join(dirErr, portErr); err != nil {
		return nil, err
	}
	f := &Ferry{URL: "https://" + addresses[0], OpsURL: "http://" + addresses[1], CertDir: filepath.Join(dir, "certs"), LogFile: filepath.Join(dir, "log")}
	f.Args = append([]string{
		"serve", "--kubeconfig", c.Kubeconfig, "--advertise-url", f.URL,
		"--listen", addresses[0], "--ops-listen", addresses[1], "--cert-dir", f.CertDir,
	}, args...)
	return f, f.Start()
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// Start starts a stopped Ferry again, as it was.
func (f *Ferry) Start() error {
	log, err := os.OpenFile(f.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	process, _, err := selfCommand(ferryEnv+"=1", f.Args...)
	if err != nil {
		return err
	}
	process.Stderr = log
	if err := process.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	f.process, f.ended = process, ended
	go func() {
		_ = process.Wait() // Stop reads the exit code
		close(ended)
	}()
	for deadline := time.After(time.Minute); !f.ready(); {
		select {
		case <-ended:
			return fmt.Errorf("webhook serve ended:\n%s", f.Log())
		case <-deadline:
			return errors.Join(fmt.Errorf("webhook serve didn't get ready:\n%s", f.Log()), f.Stop())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func (f *Ferry) ready() bool {
	response, err := http.Get(f.OpsURL + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Log returns what it has logged so far.
func (f *Ferry) Log() string {
	text, _ := os.ReadFile(f.LogFile)
	return string(bytes.TrimSpace(text))
}

// Stop ends it as a kubelet would, and fails unless it exits cleanly.
func (f *Ferry) Stop() error {
	_ = f.process.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-f.ended
	if !f.process.ProcessState.Success() {
		return fmt.Errorf("webhook serve ended with %s:\n%s", f.process.ProcessState, f.Log())
	}
	return nil
}

// Kill ends it as a crash would.
func (f *Ferry) Kill() {
	_ = f.process.Process.Kill() // as in Stop
	<-f.ended
}
