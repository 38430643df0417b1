package cluster

import (
	"context"
	"encoding/json"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const fieldManager = "ferry"

// Registration says how the API server reaches Ferry.
type Registration struct {
	// URL is the base of the routes. Without it, they are on port 443 of Service.
	URL      string
	Service  types.NamespacedName
	CABundle []byte
}

func (r *Registration) clientConfig(path string) *apiextensionsv1.WebhookClientConfig {
	config := &apiextensionsv1.WebhookClientConfig{CABundle: r.CABundle}
	if r.URL != "" {
		config.URL = new(strings.TrimSuffix(r.URL, "/") + path)
	} else {
		config.Service = &apiextensionsv1.ServiceReference{Namespace: r.Service.Namespace, Name: r.Service.Name, Path: &path, Port: new(int32(443))}
	}
	return config
}

func (r *Registration) conversion() *apiextensionsv1.CustomResourceConversion {
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook:  &apiextensionsv1.WebhookConversion{ClientConfig: r.clientConfig("/convert"), ConversionReviewVersions: []string{"v1"}},
	}
}

// setConversion replaces the whole block, as a merge would leave a former Service beside a new URL.
func (c *Client) setConversion(ctx context.Context, name string, conversion *apiextensionsv1.CustomResourceConversion) error {
	patch, err := json.Marshal([]jsonpatch.Operation{jsonpatch.NewOperation("add", "/spec/conversion", conversion)})
	if err != nil {
		return err
	}
	_, err = c.crds.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}
