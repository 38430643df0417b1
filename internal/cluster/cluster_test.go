package cluster

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestWhichCRDsCallFerry(t *testing.T) {
	client, address := &Client{Scope: Scope{Name: "ferry"}}, &Address{URL: "https://now/"}
	for name, c := range map[string]struct {
		url, mark string
		want      bool
	}{
		"at its address":             {"https://now/convert", "", true},
		"at a plan's path":           {"https://now/convert/0123456789abcdef", "", true},
		"at an earlier address":      {"https://old/convert", "ferry https://old/convert", true},
		"another Ferry":              {"https://old/convert", "other https://old/convert", false},
		"pointed away after marking": {"https://other/convert", "ferry https://now/convert", false},
	} {
		crd := schematest.Decode[*apiextensionsv1.CustomResourceDefinition](
			"metadata: {annotations: {crdferry.io/registered: '" + c.mark + "'}}\n" +
				"spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {url: '" + c.url + "'}}}}")
		if got := client.Calls(crd, address); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestATypeThatReturnsGetsANewRegistration(t *testing.T) {
	first := Gates{}.With([]string{"a", "b"})
	left := first.With([]string{"a"})
	back := left.With([]string{"a", "b"})
	if left.Latest != first.Latest || len(left.Registrations) != 1 {
		t.Errorf("after b has left: %+v, from %+v", left, first)
	}
	a, b := back.Registrations["a"], back.Registrations["b"]
	if a != first.Latest || b == first.Latest || b != back.Latest {
		t.Errorf("after b has returned: %+v, from %+v", back, first)
	}
}
