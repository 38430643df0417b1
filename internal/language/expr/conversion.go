package expr

import (
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/schemas"
)

// ConversionScope has self, which may be optional, and parent. Either is left out if it is nil.
func ConversionScope(self, parent *schemas.Node, optional bool) *Scope {
	s := new(Scope)
	if parent != nil {
		s = s.With(Parent, parent)
	}
	if self != nil {
		s = s.With(Self, self)
	}
	s.optionalSelf = optional
	return s
}

// WithObject adds the resource, as far as an expression names its fields. Of the metadata it has only what stays the
// same from one conversion to the next.
func (s *Scope) WithObject(root *schemas.Node, source string) *Scope {
	if !strings.Contains(source, Object) {
		return s
	}
	metadata := root.Fields["metadata"].Fields
	fields := fieldNodes{"metadata": objectOf(fieldNodes{
		"name": metadata["name"], "namespace": metadata["namespace"],
		"labels": metadata["labels"], "annotations": metadata["annotations"],
	})}
	for name, node := range root.Fields {
		if name != "metadata" && strings.Contains(source, name) {
			fields[name] = node
		}
	}
	return s.With(Object, objectOf(fields))
}

// WithTables adds some tables, given as decoded JSON, if an expression names them.
func (s *Scope) WithTables(tables map[string]any, source string) *Scope {
	if len(tables) == 0 || !strings.Contains(source, Tables) {
		return s
	}
	fields := fieldNodes{}
	for name, table := range tables {
		rows, _ := table.(map[string]any)
		values := textNode
		for _, value := range rows {
			if _, isText := value.(string); !isText {
				values = Untyped
			}
		}
		fields[name] = &schemas.Node{Type: schemas.Map, Items: values, Structural: &structuralschema.Structural{}}
	}
	return s.With(Tables, objectOf(fields))
}
