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
	// AllowDeleteAnnotation lets the deletion of a CRD through, if its value is that CRD's name.
	AllowDeleteAnnotation = Group + "/allow-delete"
)
