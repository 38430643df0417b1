package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdferry/ferry/tests/controlplane"
)

// step is a kubectl command, with what it must show.
type step struct {
	title string
	args  []string
	fails bool
	shows []string
}

type kubectl struct {
	ctx   context.Context
	plane *controlplane.ControlPlane
}

func heading(title string) { fmt.Printf("\n== %s\n", title) }

func (k kubectl) run(s step) (string, error) {
	cmd := exec.CommandContext(k.ctx, k.plane.Kubectl, s.args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+k.plane.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(k.plane.Dir, "cache"), "KUBERC=off")
	out, err := cmd.CombinedOutput()
	text := strings.TrimSpace(string(out))
	for _, want := range s.shows {
		if (err != nil) != s.fails || !strings.Contains(text, want) {
			return text, fmt.Errorf("kubectl %s should show %q, but gave: %s", s.args[0], want, text)
		}
	}
	return text, nil
}

func (k kubectl) play(steps []step) error {
	for _, s := range steps {
		if s.title != "" {
			heading(s.title)
		}
		fmt.Print("$ kubectl")
		for _, arg := range s.args {
			if strings.ContainsAny(arg, "{ ") {
				arg = "'" + arg + "'"
			}
			fmt.Print(" ", arg)
		}
		fmt.Println()
		out, err := k.run(s)
		if err != nil {
			return err
		}
		fmt.Println(out)
	}
	return nil
}

// await repeats each step in silence until it shows what it should.
func (k kubectl) await(steps []step) (err error) {
	for _, s := range steps {
		shown := func(context.Context) (bool, error) {
			_, err = k.run(s)
			return err == nil, nil
		}
		if wait.PollUntilContextTimeout(k.ctx, 200*time.Millisecond, time.Minute, true, shown) != nil {
			return err
		}
	}
	return nil
}
