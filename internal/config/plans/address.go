package plans

import (
	"fmt"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// PlainPath is where a CRD calls Ferry, but for the time of a switch. Each plan's own path is below it.
const PlainPath = "/convert"

var planPath = regexp.MustCompile(PlainPath + `/[0-9a-f]{16}$`)

// WebhookOf returns nil for a CRD with no conversion webhook.
func WebhookOf(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookClientConfig {
	c := crd.Spec.Conversion
	if c == nil || c.Strategy != apiextensionsv1.WebhookConverter || c.Webhook == nil {
		return nil
	}
	return c.Webhook.ClientConfig
}

// Describe spells a webhook's address, which is empty for nil.
func Describe(config *apiextensionsv1.WebhookClientConfig) string {
	switch {
	case config == nil || config.URL == nil && config.Service == nil:
		return ""
	case config.URL != nil:
		return *config.URL
	}
	s := config.Service
	return fmt.Sprintf("%s/%s:%d%s", s.Namespace, s.Name, ptr.Deref(s.Port, 443), ptr.Deref(s.Path, ""))
}

// Plain returns an address or a path without the id of a plan.
func Plain(address string) string { return planPath.ReplaceAllLiteralString(address, PlainPath) }

// idIn returns the id of a plan that ends an address, or "".
func idIn(address string) string {
	return strings.TrimPrefix(planPath.FindString(address), PlainPath+"/")
}
