package webhooks

import (
	"cmp"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/config"
)

// Neither the cluster nor Ferry itself may need Ferry in order to start.

// sparingTheSystem narrows the selector of a webhook on a built-in resource.
func (b Builder) sparingTheSystem(selector *metav1.LabelSelector) *metav1.LabelSelector {
	selector = cmp.Or(selector.DeepCopy(), &metav1.LabelSelector{})
	spared := config.SystemNamespaces
	if !slices.Contains(spared, b.Home) {
		spared = append(slices.Clip(spared), b.Home)
	}
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: spared,
	})
	return selector
}

// ofTheSystem are the API server's own writes, those in the system's namespaces, those of Ferry's certificates, and
// cluster-scoped ones by nodes and the system's controllers.
const ofTheSystem = `request.userInfo.?username.orValue("") == "system:apiserver" || ` +
	`request.?namespace.orValue("") in %s ||
request.?namespace.orValue("") == %q && request.resource.group == "cert-manager.io" ||
request.?namespace.orValue("") == "" && ` +
	`(request.userInfo.?username.orValue("") in ["system:kube-controller-manager", "system:kube-scheduler"] ||
request.userInfo.?groups.orValue([]).exists(g, g in ["system:nodes", "system:serviceaccounts:kube-system"]))`

// openToTheSystem splits a webhook that fails closed.
// The system's writes are judged all the same, but pass while Ferry can't be reached.
func (b Builder) openToTheSystem(w webhook) []webhook {
	if *w.FailurePolicy != registrationv1.Fail {
		return []webhook{w}
	}
	open, system := w, fmt.Sprintf(ofTheSystem, celList(config.SystemNamespaces), b.Home)
	open.Name, open.FailurePolicy = "system."+w.Name, new(registrationv1.Ignore)
	require(&open, system)
	require(&w, "!("+system+")")
	return []webhook{w, open}
}
