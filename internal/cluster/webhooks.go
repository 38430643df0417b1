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

// apply writes either kind, as a mutating webhook has all the fields of a validating one.
func (c *Client) apply(ctx context.Context, resource schema.GroupVersionResource, kind string, meta metav1.ObjectMeta, webhooks []registrationv1.ValidatingWebhook) error {
	meta.Name = c.name
	body, err := json.Marshal(registrationv1.ValidatingWebhookConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: kind}, ObjectMeta: meta, Webhooks: webhooks,
	})
	if err == nil {
		_, err = c.metadata.Resource(resource).Patch(ctx, c.name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
	}
	return err
}

func (r *Registration) mutating(snapshot *config.Snapshot) (webhooks []registrationv1.ValidatingWebhook) {
	for _, resource := range snapshot.SortedResources() {
		mutates := func(p config.Policy) bool { return p.Version != nil && !p.Mutator.Empty() }
		for _, call := range callsFor(resource, mutates) {
			webhooks = append(webhooks, r.writeWebhook("/mutate", resource, call))
		}
	}
	return webhooks
}

func (r *Registration) validating(snapshot *config.Snapshot) (webhooks []registrationv1.ValidatingWebhook) {
	for _, resource := range snapshot.SortedResources() {
		validates := func(p config.Policy) bool { return p.Version == nil || !p.Validator.Empty() }
		for _, call := range callsFor(resource, validates) {
			webhooks = append(webhooks, r.writeWebhook("/validate", resource, call))
		}
	}
	return webhooks
}

// call is one webhook for writes to a resource.
type call struct {
	version string // empty for all of them
	hook    config.Hook
}

// callsFor gives a resource one call where Ferry converts it, and otherwise one for each
// policy's version, to which the API server converts. A call is as strict as the strictest of its policies.
// Conversion needs both calls even without a policy, and they then fail open.
func callsFor(resource *config.Resource, needs func(config.Policy) bool) (calls []call) {
	for _, p := range resource.Policies {
		if !needs(p) {
			continue
		}
		next := call{hook: p.Hook}
		if resource.Converter == nil && p.Version != nil {
			next.version = p.Version.Name
		}
		i := slices.IndexFunc(calls, func(c call) bool { return c.version == next.version })
		if i < 0 {
			calls = append(calls, next)
			continue
		}
		calls[i].hook.TimeoutSeconds = max(calls[i].hook.TimeoutSeconds, p.Hook.TimeoutSeconds)
		if p.Hook.FailurePolicy == registrationv1.Fail {
			calls[i].hook.FailurePolicy = registrationv1.Fail
		}
	}
	if calls == nil && resource.Converter != nil {
		calls = []call{{hook: config.Hook{FailurePolicy: registrationv1.Ignore, TimeoutSeconds: config.DefaultTimeoutSeconds}}}
	}
	return calls
}

func (r *Registration) writeWebhook(path string, resource *config.Resource, c call) registrationv1.ValidatingWebhook {
	name, versions := resource.CRD.Name, resource.CRD.VersionNames()
	resources := []string{resource.CRD.Plural, resource.CRD.Plural + "/status"}
	if c.version != "" {
		name, versions = c.version+"."+name, []string{c.version}
	}
	return r.webhook(name, path, c.hook, registrationv1.RuleWithOperations{
		Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
		Rule:       registrationv1.Rule{APIGroups: []string{resource.CRD.Group}, APIVersions: versions, Resources: resources},
	})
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
