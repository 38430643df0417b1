package schemas

import (
	"maps"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// Unrolled returns a root in which the schemaless value at a path has the fields of the object at another.
// The API server neither prunes nor defaults there, so the copy keeps unknown fields and nulls, and has no defaults.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) Unrolled(at, like Path) *Node {
	return newRoot(new(replaced(*n.Structural, at, unenforced(*n.Find(like).Structural))))
}

func replaced(s structuralschema.Structural, at Path, by structuralschema.Structural) structuralschema.Structural {
	if len(at) == 0 {
		by.Nullable = s.Nullable // the API server does enforce that
		return by
	}
	return withMembers(s, func(name string, member structuralschema.Structural) structuralschema.Structural {
		if name != at[0].Name {
			return member
		}
		return replaced(member, at[1:], by)
	})
}

func unenforced(s structuralschema.Structural) structuralschema.Structural {
	s.Nullable, s.Default = true, structuralschema.JSON{}
	s.XPreserveUnknownFields = s.XPreserveUnknownFields || s.Type == "object" && s.AdditionalProperties == nil
	return withMembers(s, func(_ string, member structuralschema.Structural) structuralschema.Structural {
		return unenforced(member)
	})
}

// withMembers returns a copy with other fields or items. The name of an item is empty.
func withMembers(
	s structuralschema.Structural, change func(string, structuralschema.Structural) structuralschema.Structural,
) structuralschema.Structural {
	s.Properties = maps.Clone(s.Properties)
	for name, member := range s.Properties {
		s.Properties[name] = change(name, member)
	}
	if s.Items != nil {
		s.Items = new(change("", *s.Items))
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Structural != nil {
		s.AdditionalProperties = &structuralschema.StructuralOrBool{
			Bool: true, Structural: new(change("", *extra.Structural)),
		}
	}
	return s
}
