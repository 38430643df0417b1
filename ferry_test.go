package ferry_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/crdferry/ferry"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func convertNothing(t *testing.T, options ferry.Options) (status int) {
	t.Helper()
	options.Log = slog.New(slog.DiscardHandler)
	f, err := ferry.Load(os.DirFS("examples/external-controller"), options)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	request := httptest.NewRequest("POST", "/convert", strings.NewReader(`{"apiVersion": "apiextensions.k8s.io/v1",
		"kind": "ConversionReview", "request": {"uid": "1", "desiredAPIVersion": "apps.example.com/v1"}}`))
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	f.Handler().ServeHTTP(reply, request)
	return reply.Code
}

func TestTwoFerriesCountInControllerRuntimesRegistry(t *testing.T) {
	requests := func() (sum float64) {
		families, err := metrics.Registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		for _, family := range families {
			for _, series := range family.GetMetric() {
				if family.GetName() == "ferry_requests_total" {
					sum += series.GetCounter().GetValue()
				}
			}
		}
		return sum
	}
	before := requests()
	for range 2 {
		convertNothing(t, ferry.Options{})
	}
	if got := requests() - before; got != 2 {
		t.Errorf("%v requests were counted, want 2", got)
	}
}

func TestTheHandlersMemoryIsBounded(t *testing.T) {
	for memory, want := range map[int64]int{0: 200, -1: 200, 100: 413} {
		if got := convertNothing(t, ferry.Options{MaxInFlightBytes: memory}); got != want {
			t.Errorf("with %d bytes: got %d, want %d", memory, got, want)
		}
	}
}

func TestCloseEndsTheWatches(t *testing.T) {
	watches := make(chan context.Context, 10)
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Query().Has("watch"):
			watches <- r.Context()
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case r.URL.Path == "/api/v1":
			_, _ = io.WriteString(w, `{"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}`)
		case r.URL.Path == "/api/v1/configmaps":
			_, _ = io.WriteString(w, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList"}`)
		default:
			_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`)
		}
	}))
	defer cluster.Close()
	defer cluster.CloseClientConnections()
	f, err := ferry.Load(fstest.MapFS{"a.yaml": {Data: []byte(schematest.CRD("settings: {type: string}") + `---
{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: a}, spec: {
  match: {group: example.com, version: v1, resource: ks},
  validations: [{path: spec.settings, reference: {version: v1, resource: configmaps}}]}}`)}},
		ferry.Options{Cluster: &rest.Config{Host: cluster.URL}})
	if err != nil {
		t.Fatal(err)
	}
	write := ferry.Write{Object: []byte(
		`{"apiVersion": "example.com/v1", "kind": "K", "metadata": {"name": "k"}, "spec": {"settings": "a"}}`)}
	if _, err := f.Admit(t.Context(), write); err != nil {
		t.Fatal(err)
	}

	timeout := time.After(30 * time.Second)
	select {
	case watch := <-watches:
		f.Close()
		select {
		case <-watch.Done():
		case <-timeout:
			t.Error("the watch goes on after Close")
		}
	case <-timeout:
		t.Fatal("the lookup starts no watch")
	}
	if _, err := f.Admit(t.Context(), write); err != nil {
		t.Errorf("after Close: %v", err)
	}
}
