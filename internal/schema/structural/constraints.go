package structural

import (
	"cmp"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

var unconstrained schema.ValueValidation

// Constraints returns those of a schema, which are empty if it has none. They must not be changed.
func Constraints(s *schema.Structural) *schema.ValueValidation {
	return cmp.Or(s.ValueValidation, &unconstrained)
}
