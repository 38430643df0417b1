package cluster

import (
	"net/url"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/internal/config/plans"
)

// Address says how the API server reaches Ferry.
type Address struct {
	// URL is the base of the routes. Without it, they are on a port of Service.
	URL     string
	Service types.NamespacedName
	Port    int32
}

// Host is the name that the certificate must be valid for.
func (a *Address) Host() string {
	if u, err := url.Parse(a.URL); err == nil && a.URL != "" {
		return u.Hostname()
	}
	return a.Service.Name + "." + a.Service.Namespace + ".svc"
}

// ClientConfig says how to call one route. It has no caBundle.
func (a *Address) ClientConfig(path string) *apiextensionsv1.WebhookClientConfig {
	if a.URL != "" {
		return &apiextensionsv1.WebhookClientConfig{URL: new(strings.TrimSuffix(a.URL, "/") + path)}
	}
	return &apiextensionsv1.WebhookClientConfig{
		Service: &apiextensionsv1.ServiceReference{
			Namespace: a.Service.Namespace, Name: a.Service.Name, Path: &path, Port: &a.Port,
		},
	}
}

// Converter is the address of /convert, or "" for a nil Address.
func (a *Address) Converter() string {
	if a == nil {
		return ""
	}
	return plans.Describe(a.ClientConfig(plans.PlainPath))
}
