package main

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/tests/controlplane"
	"github.com/crdferry/ferry/tests/peers"
)

// listing has one server answer as either side, so that the CRD never changes.
func (s *sides) listing(measure func(row)) {
	const objects = 5000
	ctx := context.Background()
	must(0, os.Setenv(controlplane.NoWatchCacheEnv, "1"))
	plane := must(controlplane.Start(ctx, os.Stderr, false))
	defer func() { must(0, plane.Stop()) }()
	var current atomic.Pointer[http.Handler]
	current.Store(&s.ferry)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*current.Load()).ServeHTTP(w, r)
	}))
	defer server.Close()

	var crd apiextensionsv1.CustomResourceDefinition
	must(0, json.Unmarshal(s.documents.Source(peers.Queues).JSON, &crd))
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				URL:      new(server.URL + "/convert"),
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
		},
	}
	plane.Config.WarningHandler = rest.NoWarnings{}
	client := must(clientset.NewForConfig(plane.Config))
	must(client.ApiextensionsV1().CustomResourceDefinitions().Create(ctx, &crd, metav1.CreateOptions{}))
	path := func(version string) string { return "/apis/kueue.x-k8s.io/" + version + "/clusterqueues" }
	served := func(ctx context.Context) (bool, error) {
		return client.RESTClient().Get().AbsPath(path("v1beta2")).Do(ctx).Error() == nil, nil
	}
	must(0, wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, served))
	var group errgroup.Group
	group.SetLimit(8)
	for i := range objects {
		group.Go(func() error {
			var o unstructured.Unstructured
			must(0, o.UnmarshalJSON(s.cases[1].Objects[i%len(s.cases[1].Objects)]))
			o.Object["metadata"] = map[string]any{"name": fmt.Sprint("queue-", i)}
			return client.RESTClient().Post().AbsPath(path("v1beta2")).Body(must(o.MarshalJSON())).Do(ctx).Error()
		})
	}
	must(0, group.Wait())
	list := func(version string, handler http.Handler) func(*testing.B) {
		return func(b *testing.B) {
			for current.Store(&handler); b.Loop(); {
				must(client.RESTClient().Get().AbsPath(path(version)).DoRaw(ctx))
			}
		}
	}
	measure(row{
		name: "LIST of 5,000", target: "above 1", peer: list("v1beta1", s.upstream), ferry: list("v1beta1", s.ferry),
	})
	measure(row{
		name:    "LIST against no conversion",
		inverse: true,
		peer:    list("v1beta2", s.ferry),
		ferry:   list("v1beta1", s.ferry),
	})
}
