// Operator is one for Lamps, with Ferry's webhooks on its own manager.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/crdferry/ferry"
	"github.com/crdferry/ferry/convert"
)

//go:embed config
var config embed.FS

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), webhook.Options{}); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cluster *rest.Config, serving webhook.Options) error {
	manager, err := ctrl.NewManager(cluster, ctrl.Options{
		WebhookServer: webhook.NewServer(serving), Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	f, err := ferry.Load(config, ferry.Options{Funcs: []convert.Func{hex}, Cluster: cluster})
	if err != nil {
		return err
	}
	defer f.Close()
	f.Register(manager.GetWebhookServer())

	if err := ctrl.NewControllerManagedBy(manager).For(newLamp()).Complete(observe(manager.GetClient())); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func newLamp() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v2", "kind": "Lamp"}}
}

// observe knows only v2.
func observe(c client.Client) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		lamp := newLamp()
		err := c.Get(ctx, request.NamespacedName, lamp)
		if err == nil {
			patch := fmt.Appendf(nil, `{"status":{"observedGeneration":%d}}`, lamp.GetGeneration())
			err = c.Status().Patch(ctx, lamp, client.RawPatch(types.MergePatchType, patch))
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
}
