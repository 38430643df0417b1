// Package e2e tests Ferry behind a real kube-apiserver.
package e2e

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdferry/ferry/tests/controlplane"
)

var (
	plane          *controlplane.ControlPlane
	client         *dynamic.DynamicClient
	metadataClient metadata.Interface
)

func TestMain(m *testing.M) {
	controlplane.RunChild()
	ctrllog.SetLogger(logr.Discard())
	var err error
	plane, err = controlplane.Start(context.Background(), os.Stderr, true)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	plane.Config.WarningHandler = rest.NoWarnings{}
	client = dynamic.NewForConfigOrDie(plane.Config)
	metadataClient = metadata.NewForConfigOrDie(plane.Config)
	code := 1
	if err := installShared(); err != nil {
		fmt.Fprintln(os.Stderr, "installing the chart:", err)
	} else {
		code = m.Run()
	}
	if err := plane.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
