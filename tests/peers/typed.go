package peers

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// Typed returns policy.yaml, written by hand on Kueue's types behind controller-runtime's handlers.
func Typed() (http.Handler, error) {
	log.SetLogger(logr.Discard())
	scheme, mux := runtime.NewScheme(), http.NewServeMux()
	err := kueue.AddToScheme(scheme)
	mux.Handle("/mutate", admission.WithDefaulter[*kueue.ClusterQueue](scheme, queueWebhook{}))
	mux.Handle("/validate", admission.WithValidator[*kueue.ClusterQueue](scheme, queueWebhook{}))
	return mux, err
}

type queueWebhook struct{}

const tierLabel, finalizer = "example.com/tier", "example.com/accounting"

var flavorName = regexp.MustCompile(`^[a-z][-a-z0-9]*$`)

func (queueWebhook) Default(_ context.Context, q *kueue.ClusterQueue) error {
	if !metav1.HasLabel(q.ObjectMeta, tierLabel) {
		metav1.SetMetaDataLabel(&q.ObjectMeta, tierLabel, "standard")
	}
	if q.Spec.CohortName != "" {
		metav1.SetMetaDataAnnotation(&q.ObjectMeta, "example.com/cohort", string(q.Spec.CohortName))
	}
	if !slices.Contains(q.Finalizers, finalizer) {
		q.Finalizers = append(q.Finalizers, finalizer)
	}
	return nil
}

func (w queueWebhook) ValidateCreate(ctx context.Context, q *kueue.ClusterQueue) (admission.Warnings, error) {
	return w.ValidateUpdate(ctx,
		&kueue.ClusterQueue{Spec: kueue.ClusterQueueSpec{QueueingStrategy: q.Spec.QueueingStrategy}}, q)
}

func (queueWebhook) ValidateDelete(context.Context, *kueue.ClusterQueue) (admission.Warnings, error) {
	return nil, nil
}

func (queueWebhook) ValidateUpdate(ctx context.Context, old, q *kueue.ClusterQueue) (admission.Warnings, error) {
	request, err := admission.RequestFromContext(ctx)
	var errs field.ErrorList
	refuse := func(at *field.Path) { errs = append(errs, field.Forbidden(at, "is not allowed")) }
	spec := field.NewPath("spec")
	if tier, has := q.Labels[tierLabel]; has && tier != "standard" && tier != "gold" {
		refuse(field.NewPath("metadata", "labels").Key(tierLabel))
	}
	if q.Spec.CohortName != "" && !strings.HasPrefix(string(q.Spec.CohortName), "division-") {
		refuse(spec.Child("cohortName"))
	}
	if q.Spec.QueueingStrategy != old.Spec.QueueingStrategy {
		refuse(spec.Child("queueingStrategy"))
	}
	stopPolicyChanges := ptr.Deref(q.Spec.StopPolicy, kueue.None) != ptr.Deref(old.Spec.StopPolicy, kueue.None)
	if stopPolicyChanges && !slices.Contains(request.UserInfo.Groups, "operators") {
		refuse(spec.Child("stopPolicy"))
	}
	if q.Spec.NamespaceSelector != nil && q.Spec.NamespaceSelector.MatchLabels == nil {
		refuse(spec.Child("namespaceSelector"))
	}
	if borrowsWithoutReclaiming(q.Spec.Preemption) {
		refuse(spec.Child("preemption"))
	}
	if s := q.Spec.AdmissionChecksStrategy; s != nil && len(s.AdmissionChecks) > 4 {
		refuse(spec.Child("admissionChecksStrategy", "admissionChecks"))
	}
	for i, group := range q.Spec.ResourceGroups {
		at := spec.Child("resourceGroups").Index(i)
		if !slices.Contains(group.CoveredResources, "cpu") {
			refuse(at.Child("coveredResources"))
		}
		for j, flavor := range group.Flavors {
			if !flavorName.MatchString(string(flavor.Name)) {
				refuse(at.Child("flavors").Index(j).Child("name"))
			}
			for k, resource := range flavor.Resources {
				if resource.NominalQuota.Sign() < 0 {
					refuse(at.Child("flavors").Index(j).Child("resources").Index(k).Child("nominalQuota"))
				}
			}
		}
	}
	if errs != nil {
		return nil, apierrors.NewInvalid(q.GroupVersionKind().GroupKind(), q.Name, errs)
	}
	return nil, err
}

func borrowsWithoutReclaiming(p *kueue.ClusterQueuePreemption) bool {
	return p != nil && p.ReclaimWithinCohort == "Never" &&
		p.BorrowWithinCohort != nil && p.BorrowWithinCohort.Policy != "Never"
}
