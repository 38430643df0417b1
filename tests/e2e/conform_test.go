package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func noScratchIsLeft(t *testing.T, group string) {
	eventually(t, func() error {
		for _, crd := range must(metadataClient.Resource(crds).List(ctx, metav1.ListOptions{})).Items {
			if strings.HasPrefix(crd.Name, "conformance") && strings.HasSuffix(crd.Name, group) {
				return fmt.Errorf("%s is left", crd.Name)
			}
		}
		return nil
	})
}

func TestFerryPassesConform(t *testing.T) {
	crd, documents := backup("conversion", "policy", "protection")
	r := install(t, crd)
	ferry, _ := startByHand(t, strings.ReplaceAll(documents, "keep: false", "keep: true"))
	// Latency is waived, as no test depends on speed.
	result := inCluster("conform", "-f", writeTemp(t, crd),
		"--ca", filepath.Join(ferry.CertDir, "ca.crt"), "--strict", "--waive", "latency.*",
		"--url", ferry.URL+"/convert", "--validate-url", ferry.URL+"/validate", "--mutate-url", ferry.URL+"/mutate")
	check(t, refusal(result, "exit 0", "ok   lifecycle.protected", "ok   lifecycle.empty", " 0 failed", " 1 skipped"))
	t.Log(result)
	noScratchIsLeft(t, r.group)
}

func TestEachCheckOfTheLifeCycleFailsAFaultyGuard(t *testing.T) {
	instances := func(crd string) (all []unstructured.Unstructured) {
		return must(client.Resource(schema.ParseGroupResource(crd).WithVersion("v1")).List(ctx, metav1.ListOptions{})).
			Items
	}
	for id, allows := range map[string]func(*admissionv1.AdmissionRequest) bool{
		"create":    func(r *admissionv1.AdmissionRequest) bool { return r.Operation != admissionv1.Create },
		"protected": func(*admissionv1.AdmissionRequest) bool { return true },
		"collection": func(r *admissionv1.AdmissionRequest) bool {
			return r.Operation == admissionv1.Create || r.Name == "" || len(instances(r.Name)) == 0
		},
		"terminating": func(r *admissionv1.AdmissionRequest) bool {
			return r.Operation == admissionv1.Create || len(instances(r.Name)) == 0 ||
				instances(r.Name)[0].GetDeletionTimestamp() != nil
		},
		"empty": func(r *admissionv1.AdmissionRequest) bool {
			return r.Operation == admissionv1.Create || strings.Contains(string(r.OldObject.Raw), "allow-delete")
		},
	} {
		group := newGroup()
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			guard := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var review admissionv1.AdmissionReview
				must(0, json.NewDecoder(r.Body).Decode(&review))
				review.Response = &admissionv1.AdmissionResponse{
					UID: review.Request.UID, Allowed: allows(review.Request),
				}
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(review)
			}))
			defer guard.Close()
			mustCreate(validatingConfigurations, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1,
kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: %[1]s, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
matchConditions: [{name: own, expression: 'oldObject == null || oldObject.metadata.name.endsWith(".%[1]s")'}],
rules: [{apiGroups: [%[1]s], apiVersions: [v1], resources: ["*"], operations: [CREATE]},
  {apiGroups: [apiextensions.k8s.io], apiVersions: [v1],
      resources: [customresourcedefinitions], operations: [DELETE]}]}]}`,
				group, guard.URL, base64.StdEncoding.EncodeToString(caOf(guard))))
			defer unregister(t, group)
			awaitWebhookConfigurations(t)
			check(t, refusal(inCluster("conform", "-f", writeTemp(t, simpleCRD(group, "ks", "Cluster")),
				"--only", "lifecycle."+id), "exit 1", "FAIL lifecycle."+id))
			noScratchIsLeft(t, group)
		})
	}
}
