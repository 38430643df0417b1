package cluster

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
)

const ownRoute = "/validate/ferry"

var (
	closed = config.Hook{FailurePolicy: registrationv1.Fail, TimeoutSeconds: config.DefaultTimeoutSeconds}
	// advisory is for warnings, which aren't worth a long wait.
	advisory = config.Hook{FailurePolicy: registrationv1.Ignore, TimeoutSeconds: 3}

	notOverridden = fmt.Sprintf(`!(has(oldObject.metadata.annotations) && %[1]q in oldObject.metadata.annotations && oldObject.metadata.annotations[%[1]q] == oldObject.metadata.name)`,
		v1alpha1.AllowDeleteAnnotation)
)

// own returns the webhooks on what concerns Ferry itself.
func (r *Registrar) own(v *view) []webhook {
	webhooks := []webhook{r.probing("probe", r.reachLabel())}
	add := func(name string, hook config.Hook, rule registrationv1.RuleWithOperations, conditions ...string) *webhook {
		w := r.webhook(name+".own", ownRoute, hook, rule)
		require(&w, conditions...)
		webhooks = append(webhooks, w)
		return &webhooks[len(webhooks)-1]
	}
	onCRDs := func(operation registrationv1.OperationType) registrationv1.RuleWithOperations {
		return rule(crdResource.Group, []string{crdResource.Resource}, operation)
	}
	if names := v.snapshot.CRDNames(); len(names) > 0 {
		add("drift", advisory, onCRDs(registrationv1.Update), "oldObject.metadata.name in "+celList(names), "object.spec.versions != oldObject.spec.versions")
	}
	if service := r.address.Service; r.address.URL == "" {
		add("service", advisory, rule("", []string{"services"}, registrationv1.Delete), fmt.Sprintf("oldObject.metadata.name == %q", service.Name)).
			NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: service.Namespace}}
	}
	if v.objects != nil {
		conversions := documentResource("Conversion").GroupResource()
		add("documents", closed, rule(v1alpha1.Group, slices.Sorted(maps.Values(config.Plurals)), writes...),
			`request.operation == "CREATE" || object.metadata.generation != oldObject.metadata.generation`)
		add("conversions", closed, rule(v1alpha1.Group, []string{conversions.Resource}, registrationv1.Delete), notOverridden)
		add("crds", closed, onCRDs(registrationv1.Delete),
			"oldObject.metadata.name in "+celList(ownCRDs()), notOverridden)
	}
	return webhooks
}

// ownCRDs returns the names of those of Ferry's documents, sorted.
func ownCRDs() (names []string) {
	for _, plural := range slices.Sorted(maps.Values(config.Plurals)) {
		names = append(names, plural+"."+v1alpha1.Group)
	}
	return names
}

// probing returns a webhook that meets only the dry runs of Client.probe.
func (r *Registrar) probing(name, label string) webhook {
	w := r.webhook(name, ownRoute, closed, rule(coordinationv1.GroupName, []string{"leases"}, registrationv1.Create))
	w.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{probeLabel: label}}
	return w
}

// reachLabel differs for each address, so that an answer at an old one doesn't count.
func (r *Registrar) reachLabel() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.client.Name+" "+r.address.converter())))
}
