package structural

import (
	"maps"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// Anything is the schema of a value that has none.
var Anything = schema.Structural{
	Generic: schema.Generic{Nullable: true}, Extensions: schema.Extensions{XPreserveUnknownFields: true},
}

// OfType returns a schema that says no more than its type.
func OfType(name string) schema.Structural {
	return schema.Structural{Generic: schema.Generic{Type: name}}
}

// ListOf returns that of a list.
func ListOf(items schema.Structural) schema.Structural {
	return schema.Structural{Generic: schema.Generic{Type: "array"}, Items: &items}
}

// MapOf returns that of a map.
func MapOf(values schema.Structural) schema.Structural {
	s := OfType("object")
	s.AdditionalProperties = &schema.StructuralOrBool{Bool: true, Structural: &values}
	return s
}

// Each returns the schema of a list's items or of a map's values, or nil.
func Each(s *schema.Structural) *schema.Structural {
	if s.Items == nil && s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return s.Items
}

// Unenforced returns a schema for a place where the API server neither prunes nor defaults.
func Unenforced(s schema.Structural) schema.Structural {
	s.Nullable, s.Default = true, schema.JSON{}
	s.XPreserveUnknownFields = s.XPreserveUnknownFields || s.Type == "object" && s.AdditionalProperties == nil
	return WithMembers(s, func(_ string, member schema.Structural) schema.Structural { return Unenforced(member) })
}

// WithMembers returns a copy with other fields or items. The name of an item is empty.
func WithMembers(s schema.Structural, change func(string, schema.Structural) schema.Structural) schema.Structural {
	s.Properties = maps.Clone(s.Properties)
	for name, member := range s.Properties {
		s.Properties[name] = change(name, member)
	}
	if s.Items != nil {
		s.Items = new(change("", *s.Items))
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Structural != nil {
		s.AdditionalProperties = &schema.StructuralOrBool{Bool: true, Structural: new(change("", *extra.Structural))}
	}
	return s
}

// WithField returns a copy of an object's schema with one more field, or with another schema for one.
func WithField(s schema.Structural, name string, field schema.Structural) schema.Structural {
	s.Properties = maps.Collect(maps.All(s.Properties))
	s.Properties[name] = field
	return s
}
