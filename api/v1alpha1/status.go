package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Status is what Ferry's leader says of a document in a cluster. In a file it is ignored.
type Status struct {
	// ObservedGeneration is the generation that the conditions are about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready and Degraded.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// The types of conditions.
const (
	// Ready is true while a document is in effect, registered, and has the permissions that it needs.
	Ready = "Ready"
	// Degraded is true while a document doesn't match its CRD. The parts that do match are in effect.
	Degraded = "Degraded"
)
