package cluster

import (
	"context"
	"encoding/json"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
)

// webhookConfiguration is either kind: a mutating webhook has all the fields of a validating one.
type webhookConfiguration = registrationv1.ValidatingWebhookConfiguration

// applyWebhooks applies both configurations. The API server stores nothing if they are unchanged.
func (c *Client) applyWebhooks(ctx context.Context, r *Registration, snapshot *config.Snapshot) error {
	for _, kind := range []struct {
		name, resource string
		webhooks       []registrationv1.ValidatingWebhook
	}{
		{"ValidatingWebhookConfiguration", "validatingwebhookconfigurations", r.validating(snapshot)},
		{"MutatingWebhookConfiguration", "mutatingwebhookconfigurations", r.mutating(snapshot)},
	} {
		body, err := json.Marshal(webhookConfiguration{
			TypeMeta:   metav1.TypeMeta{APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: kind.name},
			ObjectMeta: metav1.ObjectMeta{Name: r.Name},
			Webhooks:   kind.webhooks,
		})
		if err != nil {
			return err
		}
		err = c.hooks.RESTClient().Patch(types.ApplyPatchType).Resource(kind.resource).Name(r.Name).
			Param("fieldManager", fieldManager).Param("force", "true").Body(body).Do(ctx).Error()
		if err != nil {
			return err
		}
	}
	return nil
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
	for _, p := range snapshot.Protections {
		webhook := r.webhook(p.Name+".protection", "/validate", p.Hook, registrationv1.RuleWithOperations{
			Operations: []registrationv1.OperationType{registrationv1.Delete},
			Rule: registrationv1.Rule{
				APIGroups: []string{apiextensionsv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"customresourcedefinitions"},
			},
		})
		webhook.MatchConditions = []registrationv1.MatchCondition{{Name: "protected", Expression: p.Selection.Condition()}}
		webhooks = append(webhooks, webhook)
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

func (r *Registration) webhook(name, path string, hook config.Hook, rule registrationv1.RuleWithOperations) registrationv1.ValidatingWebhook {
	client := r.clientConfig(path)
	rule.Scope = new(registrationv1.AllScopes) // the default, which left out would make each apply a change
	return registrationv1.ValidatingWebhook{
		Name: name + "." + v1alpha1.Group,
		ClientConfig: registrationv1.WebhookClientConfig{
			URL: client.URL, Service: (*registrationv1.ServiceReference)(client.Service), CABundle: client.CABundle,
		},
		Rules:                   []registrationv1.RuleWithOperations{rule},
		MatchPolicy:             new(registrationv1.Equivalent),
		FailurePolicy:           &hook.FailurePolicy,
		TimeoutSeconds:          &hook.TimeoutSeconds,
		SideEffects:             new(registrationv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
}
