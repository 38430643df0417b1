package builtin

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/schemas"
)

// Which fields are immutable is in the API server's code, and in no schema. So these tables name the
// fields that an update is known to be free to change, and any other is taken for immutable.
var (
	mutable = map[string]string{
		"clusterroles.rbac.authorization.k8s.io":        "rules",
		"clusterrolebindings.rbac.authorization.k8s.io": "subjects",
		"configmaps":                             "data binaryData",
		"cronjobs.batch":                         "spec",
		"daemonsets.apps":                        "spec",
		"deployments.apps":                       "spec",
		"horizontalpodautoscalers.autoscaling":   "spec",
		"ingresses.networking.k8s.io":            "spec",
		"jobs.batch":                             "spec.activeDeadlineSeconds spec.ttlSecondsAfterFinished",
		"limitranges":                            "spec",
		"networkpolicies.networking.k8s.io":      "spec",
		"nodes":                                  "spec.taints spec.unschedulable",
		"persistentvolumes":                      "spec.persistentVolumeReclaimPolicy spec.mountOptions",
		"poddisruptionbudgets.policy":            "spec",
		"resourcequotas":                         "spec.hard",
		"rolebindings.rbac.authorization.k8s.io": "subjects",
		"roles.rbac.authorization.k8s.io":        "rules",
		"secrets":                                "data",
		"serviceaccounts":                        "automountServiceAccountToken imagePullSecrets secrets",
		"services":                               "spec",
		"statefulsets.apps": "spec.minReadySeconds spec.persistentVolumeClaimRetentionPolicy " +
			"spec.replicas spec.template spec.updateStrategy",
	}
	// exceptions lie within those.
	exceptions = map[string]string{
		"daemonsets.apps":  "spec.selector",
		"deployments.apps": "spec.selector",
		"services": "spec.clusterIP spec.clusterIPs spec.healthCheckNodePort spec.ipFamilies spec.ipFamilyPolicy " +
			"spec.loadBalancerClass spec.type",
	}
)

// Mutable reports whether an update of a stored object of a resource is known to be free to change a path.
func Mutable(resource string, path schemas.Path, stored map[string]any) bool {
	if path[0].Name == "metadata" {
		// On these two, some of Kubernetes' own annotations stand for fields of the spec.
		asField := len(path) > 2 && path[1].Name == "annotations" && strings.Contains(path[2].Name, "kubernetes.io/")
		return !asField || resource != "pods" && resource != "persistentvolumeclaims"
	}
	if selects(stored, path) {
		return false
	}
	among := func(paths string) bool {
		return slices.ContainsFunc(strings.Fields(paths), func(text string) bool {
			listed, _ := schemas.ParsePath(text) // a test parses them all
			return listed.Covers(path)
		})
	}
	return stored["immutable"] != true && among(mutable[resource]) && !among(exceptions[resource])
}

// selects reports whether a path is a label of a workload's pods that its selector, which can't change, may name.
func selects(stored map[string]any, path schemas.Path) bool {
	labels, _ := schemas.ParsePath("spec.template.metadata.labels")
	selector, found, _ := unstructured.NestedMap(stored, "spec", "selector")
	if !found || !labels.Covers(path) {
		return false
	}
	var decoded metav1.LabelSelector
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &decoded) // the API server has stored it
	name := path[len(path)-1].Name
	_, named := decoded.MatchLabels[name]
	isNamed := func(requirement metav1.LabelSelectorRequirement) bool { return requirement.Key == name }
	return named || len(path) == len(labels) || slices.ContainsFunc(decoded.MatchExpressions, isNamed)
}
