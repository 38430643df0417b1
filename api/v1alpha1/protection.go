package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Protection guards the instances of CRDs: against the CRD's deletion, against
// updates of it that would destroy their data, and, where marked, against their own deletion.
type Protection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ProtectionSpec `json:"spec"`
	Status Status         `json:"status,omitzero"`
}

// ProtectionSpec is the content of a Protection. It covers each CRD that CRDs or Selector matches, and Exclude doesn't.
type ProtectionSpec struct {
	// CRDs are names, or globs in which * stands for any run of characters and ? for one.
	CRDs []string `json:"crds,omitempty"`
	// Selector matches the labels of CRDs.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Exclude are names or globs.
	Exclude []string `json:"exclude,omitempty"`

	// Strict closes the race between a create and the CRD's deletion. Creates then need Ferry to be up.
	Strict bool `json:"strict,omitempty"`
	// Action is what an objection leads to. The default is Deny.
	Action         Action `json:"action,omitempty"`
	WebhookOptions `json:",inline"`
}
