// Package v1alpha1 holds Ferry's three documents: Conversion, Policy and Protection.
//
// A path in any of them is written spec.ports[*].name or
// metadata.labels["example.com/tier"], where [*] covers list items and map values.
package v1alpha1

// Group and APIVersion identify Ferry's documents.
const (
	Group      = "crdferry.io"
	APIVersion = Group + "/v1alpha1"
)

const (
	// KeptPrefix starts the name of each annotation that holds what a version can't express.
	KeptPrefix = "kept." + Group + "/"
	// AwaitingStatusPrefix starts the name of a kept annotation that isn't read until its object has a status.
	AwaitingStatusPrefix = KeptPrefix + "awaiting-status."
	// AllowDeleteAnnotation lets the deletion of a CRD, a namespace or a Conversion through, if its
	// value is that one's name.
	AllowDeleteAnnotation = Group + "/allow-delete"
	// AllowUpdateAnnotation lets one update of a CRD through: that from the generation which is its value.
	AllowUpdateAnnotation = Group + "/allow-update"
	// ReleaseAnnotation lets a CRD's conversion block be changed to None or to another webhook, if its value is "true".
	ReleaseAnnotation = Group + "/release"
	// ProtectLabel refuses the deletion of an instance of a protected type, and of its namespace,
	// if its value is "true".
	ProtectLabel = Group + "/protect"
	// RotateAnnotation asks, on the Secret of self-managed certificates, for a new "certificate" or a new "ca".
	RotateAnnotation = Group + "/rotate"
)
