package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// handWritten is a conversion webhook. Its function gets each object with the desired apiVersion already set.
func handWritten(calls *atomic.Int64, convert func(*unstructured.Unstructured)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		var review struct {
			Request struct {
				UID, DesiredAPIVersion string
				Objects                []unstructured.Unstructured
			}
		}
		must(0, json.NewDecoder(r.Body).Decode(&review))
		var converted []object
		for _, o := range review.Request.Objects {
			o.SetAPIVersion(review.Request.DesiredAPIVersion)
			convert(&o)
			converted = append(converted, o.Object)
		}
		w.Header().Set("Content-Type", "application/json")
		response := object{
			"uid": review.Request.UID, "result": object{"status": "Success"}, "convertedObjects": converted,
		}
		_ = json.NewEncoder(w).Encode(
			object{"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "response": response})
	}
}

func caOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// blockOf is the conversion block of a CRD that a server converts.
func blockOf(server *httptest.Server) string {
	return fmt.Sprintf(`{strategy: Webhook, webhook: {conversionReviewVersions: [v1],
clientConfig: {url: "%s", caBundle: %s}}}`, server.URL, base64.StdEncoding.EncodeToString(caOf(server)))
}

// direction converts in place.
type direction func(spec object, annotations map[string]string)

// serveByHand serves a CRD from schematest with a hand-written webhook.
func serveByHand(t *testing.T, crd string, up, down direction) *resource {
	var calls atomic.Int64
	server := httptest.NewTLSServer(handWritten(&calls, func(o *unstructured.Unstructured) {
		if spec, isObject := o.Object["spec"].(object); isObject {
			annotations := maps.Collect(maps.All(o.GetAnnotations()))
			map[string]direction{"v1": down, "v2": up}[o.GroupVersionKind().Version](spec, annotations)
			o.SetAnnotations(annotations)
		}
	}))
	t.Cleanup(server.Close)
	ownGroup("example.com", &crd)
	r := install(t, crd)
	r.patchCRD("spec: {conversion: " + blockOf(server) + "}")
	eventually(t, func() error {
		_, err := r.in("v1").Create(ctx, r.object("v1", "probe", "{}"), metav1.CreateOptions{DryRun: dryRun})
		if err == nil && calls.Load() == 0 {
			return errors.New("the API server doesn't call the webhook")
		}
		return err
	})
	return r
}

// serveRules serves a CRD from schematest with one step.
func serveRules(t *testing.T, crd, rules string) *resource {
	conversion := `{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [` + rules + `]}]}}`
	ownGroup("example.com", &crd, &conversion)
	if strings.Contains(crd, "v1, served: true, storage: true") {
		return serve(t, crd, conversion, "v2")
	}
	return serve(t, crd, conversion, "v1")
}
