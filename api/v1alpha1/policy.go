package v1alpha1

import (
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Policy defaults and validates the objects of one resource.
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PolicySpec `json:"spec"`
}

// PolicySpec is the content of a Policy.
type PolicySpec struct {
	Match Match `json:"match"`
	// Action is what a violation leads to. The default is Deny.
	Action         Action `json:"action,omitempty"`
	WebhookOptions `json:",inline"`

	Mutations   []Mutation   `json:"mutations,omitempty"`
	Validations []Validation `json:"validations,omitempty"`
}

// Match names a resource, and the version that a policy's paths are written for.
// The policy holds for writes through every served version.
type Match struct {
	Group    string `json:"group"`
	Version  string `json:"version"`
	Resource string `json:"resource"`
}

// Action is what a violation leads to.
type Action string

// The actions.
const (
	// Deny refuses the request.
	Deny Action = "Deny"
	// Warn allows it, with a warning to the client.
	Warn Action = "Warn"
	// Audit allows it, with an annotation in the audit log.
	Audit Action = "Audit"
)

// WebhookOptions say how the API server calls Ferry for a document.
type WebhookOptions struct {
	// FailurePolicy says what happens to a request while Ferry can't be reached: Fail, the default, or Ignore.
	FailurePolicy admissionregistrationv1.FailurePolicyType `json:"failurePolicy,omitempty"`
	// TimeoutSeconds is from 1 to 30. The default is 10.
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

// Mutation changes the values at a path.
type Mutation struct {
	Path string `json:"path"`
	// Default is set where the field is absent.
	Default *apiextensionsv1.JSON `json:"default,omitempty"`
}

// Validation checks each value that is present at a path.
type Validation struct {
	// Path may be empty, for the whole object.
	Path string `json:"path,omitempty"`
	// Rule is CEL that sees the value as self, and is true if it is valid.
	Rule string `json:"rule,omitempty"`
	// Message is shown when the rule is false.
	Message string `json:"message,omitempty"`
}
