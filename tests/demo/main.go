// Demo shows Ferry's main job on a real control plane, or with -playground leaves one running.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/crdferry/ferry/tests/controlplane"
)

const example = "examples/backup"

func main() {
	controlplane.RunChild()
	playground := flag.Bool("playground", false, "stay up for your own kubectl")
	empty := flag.Bool("empty", false,
		"with -playground, install no example, and have Ferry watch the cluster's documents")
	buildOnly := flag.Bool("build-only", false, "only build the programs that the tests need")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *buildOnly {
		err = controlplane.BuildAll(ctx, os.Stderr)
	} else {
		err = run(ctx, *playground, *empty)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, playground, empty bool) (err error) {
	heading("Start etcd and kube-apiserver on loopback")
	plane, err := controlplane.Start(ctx, os.Stderr, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	k := kubectl{ctx, plane}

	if empty {
		return runEmpty(k)
	}
	if err := k.play(install); err != nil {
		return err
	}
	heading("Start Ferry, which registers itself")
	ferry, err := plane.StartFerry("-f", example)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ferry.Stop()) }()
	fmt.Printf("$ webhook serve -f %s --kubeconfig $KUBECONFIG --advertise-url %s\n", example, ferry.URL)
	if err := k.await(takesEffect); err != nil {
		return err
	}

	if !playground {
		if err := k.play(tour); err != nil {
			return err
		}
		heading("Done. make playground leaves this running for your own kubectl.")
		return nil
	}
	stay(k, ferry, "kubectl apply -f "+sample+"\nkubectl get backups.v2.example.com nightly -o yaml")
	return nil
}

func runEmpty(k kubectl) error {
	if err := k.play(installFerry); err != nil {
		return err
	}
	ferry, err := k.plane.StartFerry()
	if err != nil {
		return err
	}
	stay(k, ferry, "kubectl get ferry")
	return ferry.Stop()
}

func stay(k kubectl, ferry *controlplane.Ferry, try string) {
	bin, _ := filepath.Abs("bin") // the working folder exists
	fmt.Printf(`
Ready. In another terminal:

export KUBECONFIG=%s
export PATH="%s:%s:$PATH"

%s

Ferry's log is %s, and its metrics are at %s/metrics.
Ctrl-C stops everything.
`, k.plane.Kubeconfig, bin, filepath.Dir(k.plane.Kubectl), try, ferry.LogFile, ferry.OpsURL)
	<-k.ctx.Done()
}
