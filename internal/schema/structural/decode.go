// Package structural runs the API server's own code on a value and its schema. It is the only caller of the
// API server's pruning, defaulting and coercion of metadata.
package structural

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
)

// Prune removes an object's unknown fields, and the nulls that its schema doesn't allow.
// It returns the paths of the unknown fields.
func Prune(object map[string]any, root *schema.Structural) []string {
	unknown := pruning.PruneWithOptions(object, root, true,
		schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, root)
	return unknown
}

// WithoutUnknown returns a copy of a value that lacks its unknown fields, and still has its nulls.
// With isResource, apiVersion, kind and metadata count as known.
func WithoutUnknown(value any, s *schema.Structural, isResource bool) any {
	pruned := runtime.DeepCopyJSONValue(value)
	pruning.Prune(pruned, s, isResource)
	return pruned
}

// Default fills in an object's defaults.
func Default(object map[string]any, root *schema.Structural) { defaulting.Default(object, root) }

// Coerce gives the metadata of each embedded resource the form of an ObjectMeta, and with isResource that of the
// value itself too. It returns false where the API server would fail a read of the value.
func Coerce(value any, s *schema.Structural, isResource bool) (ok bool) {
	return objectmeta.Coerce(nil, value, s, isResource, false) == nil
}

// Decode prunes and coerces a written object, as the API server does before it applies defaults.
// It returns the paths of the unknown fields.
func Decode(object map[string]any, root *schema.Structural) (unknown []string, err error) {
	meta, hasMeta, unknown, err := objectmeta.GetObjectMetaWithOptions(object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, fmt.Errorf("metadata: %w", err)
	}
	unknown = append(unknown, Prune(object, root)...)
	malformed, embedded := objectmeta.CoerceWithOptions(nil, object, root, false,
		objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if malformed != nil {
		return nil, malformed
	}
	if hasMeta {
		err = objectmeta.SetObjectMeta(object, meta)
	}
	return append(unknown, embedded...), err
}
