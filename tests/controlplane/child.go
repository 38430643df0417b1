package controlplane

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Servers run in copies of the current program that watch their stdin. It closes when the
// parent ends, even by a panic or a kill, so nothing is ever left running.

// RunChild must be the first call of main or TestMain. It returns at once, except in such a copy.
func RunChild() {
	if os.Getenv(ferryEnv) != "" {
		runFerry()
	}
	if os.Getenv(supervisorEnv) != "" {
		if err := supervise(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "control plane:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// selfCommand prepares a copy with one more variable. Closing the lifeline tells it to end.
func selfCommand(variable string, args ...string) (cmd *exec.Cmd, lifeline io.WriteCloser, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.Command(self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), variable), os.Stderr
	// In a group of its own, so that Ctrl-C reaches only the parent, which stops the copies in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err = cmd.StdinPipe()
	return cmd, lifeline, err
}

func waitForParent() { _, _ = io.Copy(io.Discard, os.Stdin) }
