package ferryconvert_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/crdferry/ferry/ferryconvert"
)

// files would be an embed.FS in an operator.
var files = fstest.MapFS{"lamps.yaml": {Data: []byte(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {shade: {type: string}}}}}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {tint: {type: string}}}}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: lamps.example.com}
spec:
  steps:
  - {from: v1, to: v2, rules: [{from: spec.shade, to: spec.tint}]}
`)}}

const review = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": {
	"uid": "1", "desiredAPIVersion": "example.com/v2",
	"objects": [{"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {}, "spec": {"shade": "red"}}]}}`

func ExampleLoad() {
	handler, err := ferryconvert.Load(files, ferryconvert.Options{Metrics: metrics.Registry})
	if err != nil {
		log.Fatal(err)
	}
	server := webhook.NewServer(webhook.Options{}) // or a manager's GetWebhookServer()
	server.Register("/convert", handler)

	// The API server then calls it like this.
	request := httptest.NewRequest(http.MethodPost, "/convert", strings.NewReader(review))
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	server.WebhookMux().ServeHTTP(reply, request)

	var answer struct {
		Response struct{ ConvertedObjects []json.RawMessage }
	}
	if err := json.Unmarshal(reply.Body.Bytes(), &answer); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", answer.Response.ConvertedObjects[0])
	// Output: {"apiVersion":"example.com/v2","kind":"Lamp","metadata":{},"spec":{"tint":"red"}}
}
