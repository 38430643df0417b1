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
	buildOnly := flag.Bool("build-only", false, "only build the programs that the tests need")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *buildOnly {
		err = controlplane.BuildAll(ctx, os.Stderr)
	} else {
		err = run(ctx, *playground)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, playground bool) (err error) {
	heading("Start etcd and kube-apiserver on loopback")
	plane, err := controlplane.Start(ctx, os.Stderr, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	k := kubectl{ctx, plane}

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
	fmt.Printf(`
Ready. In another terminal:

export KUBECONFIG=%s
export PATH="%s:$PATH"

kubectl apply -f %s/samples/nightly.yaml
kubectl get backups.v2.example.com nightly -o yaml

Ferry's log is %s, and its metrics are at %s/metrics.
Ctrl-C stops everything.
`, plane.Kubeconfig, filepath.Dir(plane.Kubectl), example, ferry.LogFile, ferry.OpsURL)
	<-ctx.Done()
	return nil
}
