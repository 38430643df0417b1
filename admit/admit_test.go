package admit

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestARefIsNamedWithoutItsVersion(t *testing.T) {
	deployments := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	nodes := schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	for want, ref := range map[string]Ref{
		"deployments.apps shop/web": {Resource: deployments, Namespace: "shop", Name: "web"},
		"nodes a":                   {Resource: nodes, Name: "a"},
	} {
		if got := ref.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
