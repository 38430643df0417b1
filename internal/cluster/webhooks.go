package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
)

var (
	validatingResource = registrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	mutatingResource   = registrationv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations")
)

var errTakenOver = errors.New("a server with another address or other documents has since registered under the same --name")

// applyWebhooks applies both configurations. The API server stores nothing if they are unchanged.
func (c *Client) applyWebhooks(ctx context.Context, r *Registration, snapshot *config.Snapshot, author string, takeOver bool) error {
	// Replicas race here. The CRDs are read after the revision that the write is conditional on, so an older view never wins.
	err := retry.RetryOnConflict(wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}, func() error {
		g, err := c.readGates(ctx)
		var crds []metav1.PartialObjectMetadata
		if err == nil && len(snapshot.Protections) > 0 {
			crds, err = c.CRDs(ctx)
		}
		if err != nil {
			return err
		}
		if !takeOver && g.author != "" && g.author != author {
			return errTakenOver
		}
		var strictTypes []string
		for i := range crds {
			if _, strict := snapshot.Protecting(&crds[i]); strict {
				strictTypes = append(strictTypes, crds[i].Name)
			}
		}
		g = g.with(strictTypes)
		meta := metav1.ObjectMeta{Annotations: map[string]string{authorAnnotation: author}}
		requireRevision(&meta, g.revision)
		if strictTypes != nil {
			record, err := json.Marshal(g)
			if err != nil {
				return err
			}
			meta.Annotations[gatesAnnotation] = string(record)
		}
		return c.apply(ctx, validatingResource, "ValidatingWebhookConfiguration", meta,
			slices.Concat(r.validating(snapshot), r.protecting(snapshot, crds), r.gating(snapshot, g)))
	})
	if err != nil {
		return err
	}
	return c.apply(ctx, mutatingResource, "MutatingWebhookConfiguration", metav1.ObjectMeta{}, r.mutating(snapshot))
}

// apply writes either kind, as a mutating webhook has the fields of a validating one, and one more.
func (c *Client) apply(ctx context.Context, resource schema.GroupVersionResource, kind string, meta metav1.ObjectMeta, webhooks []registrationv1.ValidatingWebhook) error {
	type webhook struct {
		registrationv1.ValidatingWebhook `json:",inline"`
		ReinvocationPolicy               registrationv1.ReinvocationPolicyType `json:"reinvocationPolicy,omitempty"`
	}
	meta.Name = c.name
	configuration := struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Webhooks                     []webhook `json:"webhooks,omitempty"`
	}{PartialObjectMetadata: metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: kind}, ObjectMeta: meta}}
	for _, w := range webhooks {
		next := webhook{ValidatingWebhook: w}
		if resource == mutatingResource { // a later webhook may add an item, or end a kept value
			next.ReinvocationPolicy = registrationv1.IfNeededReinvocationPolicy
		}
		configuration.Webhooks = append(configuration.Webhooks, next)
	}
	body, err := json.Marshal(configuration)
	if err == nil {
		_, err = c.metadata.Resource(resource).Patch(ctx, c.name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
	}
	return err
}

func (r *Registration) webhook(name, path string, hook config.Hook, rules ...registrationv1.RuleWithOperations) registrationv1.ValidatingWebhook {
	client := r.clientConfig(path)
	for i := range rules {
		rules[i].Scope = new(registrationv1.AllScopes) // the default, which left out would make each apply a change
	}
	return registrationv1.ValidatingWebhook{
		Name: name + "." + v1alpha1.Group,
		ClientConfig: registrationv1.WebhookClientConfig{
			URL: client.URL, Service: (*registrationv1.ServiceReference)(client.Service), CABundle: client.CABundle,
		},
		Rules:                   rules,
		MatchPolicy:             new(registrationv1.Equivalent),
		FailurePolicy:           &hook.FailurePolicy,
		TimeoutSeconds:          &hook.TimeoutSeconds,
		SideEffects:             new(registrationv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
}
