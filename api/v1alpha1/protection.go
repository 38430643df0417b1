package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Protection refuses the deletion of a CRD while instances of it exist.
type Protection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProtectionSpec `json:"spec"`
}

// ProtectionSpec is the content of a Protection.
type ProtectionSpec struct {
	// CRDs are names, or globs in which * stands for any run of characters and ? for one.
	CRDs           []string `json:"crds"`
	WebhookOptions `json:",inline"`
}
