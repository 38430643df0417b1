package cluster

import (
	"context"
	"fmt"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of webhook configuration.
const (
	ValidatingKind = "ValidatingWebhookConfiguration"
	MutatingKind   = "MutatingWebhookConfiguration"
)

// Webhook serves for both kinds, as a mutating one has the fields of a validating one, and one more.
type Webhook = registrationv1.MutatingWebhook

// Configuration is of either kind.
type Configuration registrationv1.MutatingWebhookConfiguration

// ConfigurationResource returns where the configurations of a kind are.
func ConfigurationResource(kind string) schema.GroupVersionResource {
	return registrationv1.SchemeGroupVersion.WithResource(strings.ToLower(kind) + "s")
}

// ReadConfiguration returns this Ferry's of a kind, which is empty if there is none.
func (c *Client) ReadConfiguration(ctx context.Context, kind string) (*Configuration, error) {
	resource := ConfigurationResource(kind)
	found, err := Read[Configuration](ctx, c, VersionPath(resource.GroupVersion()), resource.Resource, c.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the %s %s: %w", kind, c.Name, err)
	}
	return &found, nil
}
