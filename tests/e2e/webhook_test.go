package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// otherWebhook is somebody else's webhook on loopback, which allows everything.
type otherWebhook struct {
	t      testing.TB
	server *httptest.Server
}

// slowWebhook calls hold, unless that is nil, before each answer.
func slowWebhook(t testing.TB, hold func(*admissionv1.AdmissionRequest)) otherWebhook {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		must(0, json.NewDecoder(r.Body).Decode(&review))
		if hold != nil {
			hold(review.Request)
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review) // the API server may have given up
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	return otherWebhook{t, server}
}

func (w otherWebhook) register(operation, group, resource string) {
	name := fmt.Sprint("other-", serial.Add(1))
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.server.Certificate().Raw}))
	must(client.Resource(validatingConfigurations).Create(ctx, &unstructured.Unstructured{Object: parse(fmt.Sprintf(`
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s}, webhooks: [
{name: other.example.org, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30, clientConfig: {url: %q, caBundle: %s},
rules: [{operations: [%s], apiGroups: [%s], apiVersions: ["*"], resources: [%s]}]}]}`, name, w.server.URL, ca, operation, group, resource))}, metav1.CreateOptions{}))
	w.t.Cleanup(func() { unregister(name) })
}
