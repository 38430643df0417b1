package webhooks

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/schema/builtin"
)

var (
	writes    = []registrationv1.OperationType{registrationv1.Create, registrationv1.Update}
	deletions = []registrationv1.OperationType{registrationv1.Delete}
)

func (b Builder) mutating(snapshot *config.Snapshot) (webhooks []webhook) {
	for _, resource := range snapshot.SortedResources() {
		webhooks = append(webhooks, b.onWrites("/mutate", resource, config.Policy.Mutates)...)
	}
	return webhooks
}

func (b Builder) validating(snapshot *config.Snapshot) (webhooks []webhook) {
	for _, resource := range snapshot.SortedResources() {
		plural := resource.CRD.Plural
		webhooks = append(webhooks, b.onWrites("/validate", resource, config.Policy.Validates)...)
		if resource.Scalable() {
			scales := callsFor(resource, config.Policy.Scales, writes[1:], false)
			for _, w := range b.callWebhooks("/validate", "scale.", resource, []string{plural + "/scale"}, scales) {
				w.ObjectSelector = nil // a Scale has no labels
				webhooks = append(webhooks, w)
			}
		}
		deletes := callsFor(resource, config.Policy.Validates, deletions, false)
		for _, w := range b.callWebhooks("/validate", "delete.", resource, []string{plural}, deletes) {
			require(&w, notTerminating, notEmptyingNamespace)
			webhooks = append(webhooks, w)
		}
	}
	return append(webhooks, b.restricting(snapshot)...)
}

// restricting returns the hooks on the deletion of what references name.
func (b Builder) restricting(snapshot *config.Snapshot) (webhooks []webhook) {
	for _, name := range slices.Sorted(maps.Keys(snapshot.Restrictions)) {
		hook := config.Hook{FailurePolicy: registrationv1.Ignore}
		for _, x := range snapshot.Restrictions[name] {
			hook = hook.Stricter(x.Policy.Hook)
		}
		w := b.webhook("referents."+name, "/validate", hook, rulesFor([]string{name}, registrationv1.Delete)...)
		require(&w, notTerminating, notEmptyingNamespace)
		if builtin.Has(name) {
			w.NamespaceSelector = b.sparingTheSystem(nil)
		}
		webhooks = append(webhooks, w)
	}
	return webhooks
}

// onWrites returns the hooks on creates and updates, through the resource or a subresource.
func (b Builder) onWrites(path string, resource *config.Resource, needs func(config.Policy) bool) []webhook {
	names := []string{resource.CRD.Plural, resource.CRD.Plural + "/status"}
	for _, other := range builtin.OtherSubresources[resource.CRD.Name] {
		names = append(names, resource.CRD.Plural+"/"+other)
	}
	return b.callWebhooks(path, "", resource, names, callsFor(resource, needs, writes, true))
}

// call is one webhook for a resource. Ferry judges a request by all policies, whichever call brings it.
type call struct {
	version    string // empty for all of them
	operations []registrationv1.OperationType
	selectors  config.Selectors
	hook       config.Hook
}

// includes reports whether c makes another call needless.
func (c call) includes(other call) bool {
	return c.version == other.version && c.hook.Stricter(other.hook).FailurePolicy == c.hook.FailurePolicy &&
		sets.New(c.operations...).HasAll(other.operations...) &&
		(c.selectors == config.Selectors{} || reflect.DeepEqual(c.selectors, other.selectors))
}

// callsFor returns the fewest calls that bring each policy its requests, and that fail closed for no others. Where
// Ferry doesn't convert the resource, the API server converts to each policy's version.
// Conversion needs a call of its own, which fails open.
func callsFor(
	resource *config.Resource, needs func(config.Policy) bool, among []registrationv1.OperationType, forConversion bool,
) (calls []call) {
	add := func(next call) {
		if i := slices.IndexFunc(calls, func(c call) bool { return c.includes(next) }); i >= 0 {
			calls[i].hook = calls[i].hook.Stricter(next.hook)
			return
		}
		calls = append(slices.DeleteFunc(calls, func(c call) bool {
			if next.includes(c) {
				next.hook = next.hook.Stricter(c.hook)
			}
			return next.includes(c)
		}), next)
	}
	for _, p := range resource.Policies {
		next := call{selectors: p.Selectors, hook: p.Hook}
		next.operations = slices.DeleteFunc(slices.Clone(among), func(o registrationv1.OperationType) bool {
			return !slices.Contains(p.Operations, o)
		})
		if resource.Converter == nil && p.Version != nil {
			next.version = p.Version.Name
		}
		if needs(p) && len(next.operations) > 0 {
			add(next)
		}
	}
	always := call{
		operations: among,
		hook:       config.Hook{FailurePolicy: registrationv1.Ignore, TimeoutSeconds: config.DefaultTimeoutSeconds},
	}
	if forConversion && resource.Converter != nil &&
		!slices.ContainsFunc(calls, func(c call) bool { return c.includes(always) }) {
		add(always)
	}
	return calls
}

func (b Builder) callWebhooks(
	path, prefix string, resource *config.Resource, resources []string, calls []call,
) (webhooks []webhook) {
	for i, c := range calls {
		name, versions := prefix+resource.CRD.Name, resource.CRD.VersionNames()
		if c.version != "" {
			name, versions = c.version+"."+name, []string{c.version}
		}
		if i > 0 {
			name = fmt.Sprintf("%d.%s", i+1, name)
		}
		w := b.webhook(name, path, c.hook, registrationv1.RuleWithOperations{
			Operations: c.operations,
			Rule: registrationv1.Rule{
				APIGroups: []string{resource.CRD.Group}, APIVersions: versions, Resources: resources,
			},
		})
		w.NamespaceSelector, w.ObjectSelector = c.selectors.Namespace, c.selectors.Object
		if resource.Builtin {
			w.NamespaceSelector = b.sparingTheSystem(w.NamespaceSelector)
		}
		if slices.Contains(c.operations, registrationv1.Delete) {
			webhooks = append(webhooks, w)
		} else {
			webhooks = append(webhooks, b.openToTheSystem(w)...)
		}
	}
	return webhooks
}
