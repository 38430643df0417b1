package schemas

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/internal/schema/structural"
)

// Unrolled returns a root in which the schemaless value at a path has the fields of the object at another.
// The API server neither prunes nor defaults there, so the copy keeps unknown fields and nulls, and has no defaults.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) Unrolled(at, like Path) *Node {
	return n.Replaced(at, structural.Unenforced(*n.Find(like).Structural))
}

// Replaced returns a copy of n with another schema at a path. It is for Ferry's own use.
func (n *Node) Replaced(at Path, by structuralschema.Structural) *Node {
	s := new(replaced(*n.Structural, at, by))
	if n.isRoot {
		return newRoot(s)
	}
	return newNode(s)
}

func replaced(s structuralschema.Structural, at Path, by structuralschema.Structural) structuralschema.Structural {
	if len(at) == 0 {
		by.Nullable = s.Nullable // the API server does enforce that
		return by
	}
	return structural.WithMembers(s, func(name string, member structuralschema.Structural) structuralschema.Structural {
		if name != at[0].Name {
			return member
		}
		return replaced(member, at[1:], by)
	})
}
