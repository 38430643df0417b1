package schematest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestDecodeGivesNumbersAsTheAPIServerDoes(t *testing.T) {
	if diff := cmp.Diff([]any{int64(1), 1.5, "1"}, Decode[[]any](`[1, 1.5, "1"]`)); diff != "" {
		t.Error(diff)
	}
}

func TestACRDStoresItsLastVersion(t *testing.T) {
	crd := Decode[apiextensionsv1.CustomResourceDefinition](CRD("a: {type: string}", "", "b: {type: integer}"))
	stored := map[string]bool{}
	for _, version := range crd.Spec.Versions {
		stored[version.Name] = version.Storage
	}
	if diff := cmp.Diff(map[string]bool{"v1": false, "v2": false, "v3": true}, stored); diff != "" {
		t.Error(diff)
	}
}
