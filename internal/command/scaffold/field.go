package scaffold

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/schemas"
)

// field is one that may have moved, with what can identify it.
type field struct {
	*schemas.Node
	path        schemas.Path
	name, prose words
	// shape has the path and type of each value below it.
	shape words
	// outermost says that its parent has a counterpart, or holds other fields that do.
	outermost bool
	in        *version
}

// version knows what is too common in a schema to identify a field.
type version struct {
	*schemas.Version
	uses map[string]int // by name
	// namesOf are the names of the fields that have a description, or a shape.
	namesOf map[string]words
}

func newVersion(v *schemas.Version) *version {
	indexed := &version{v, map[string]int{}, map[string]words{}}
	for path, node := range v.Fields() {
		name := lastName(path)
		indexed.uses[name]++
		for _, trait := range []string{node.Structural.Description, strings.Join(node.FieldNames(), " ")} {
			indexed.namesOf[trait] = indexed.namesOf[trait].Union(sets.New(name))
		}
	}
	return indexed
}

func lastName(path schemas.Path) string {
	for _, segment := range slices.Backward(path) {
		if !segment.Each {
			return segment.Name
		}
	}
	return ""
}

func (v *version) field(path schemas.Path) *field {
	node := v.Root.Find(path)
	f := &field{
		Node: node, path: path, name: split(lastName(path)), prose: prose(lastName(path), node.Structural.Description),
		shape: words{}, in: v,
	}
	for below, n := range node.All() {
		if n.Fields == nil && n.Items == nil {
			f.shape.Insert(below.String() + " " + string(n.Type))
		}
	}
	return f
}

// withFields returns a field and those in it, as far as the next list or map.
func (v *version) withFields(path schemas.Path) []*field {
	fields := []*field{v.field(path)}
	for _, name := range fields[0].FieldNames() {
		fields = append(fields, v.withFields(path.Child(name))...)
	}
	return fields
}

func (f *field) items() *field {
	items := f.in.field(f.path.Each())
	items.prose = items.prose.Union(f.prose)
	return items
}

func (f *field) parent() schemas.Path { return f.path[:len(f.path)-1] }

// scope is the path of the innermost item that f is in, or empty.
func (f *field) scope() schemas.Path {
	path := f.path
	for len(path) > 0 && !path[len(path)-1].Each {
		path = path[:len(path)-1]
	}
	return path
}

func (f *field) refers() bool { return f.name.HasAny("name", "ref", "reference") }

func (f *field) hasCommonName() bool {
	return common.IsSuperset(f.name) || f.in.uses[lastName(f.path)] > 2
}

// hasOwnDescription is false for the description of a type that several fields share.
func (f *field) hasOwnDescription() bool {
	return f.prose.Len() >= 3 && f.in.namesOf[f.Structural.Description].Len() == 1
}

func (f *field) hasOwnShape() bool {
	object := f.Node
	if f.Items != nil {
		object = f.Items
	}
	return f.shape.Len() >= 3 && f.in.namesOf[strings.Join(object.FieldNames(), " ")].Len() == 1
}

// units are those that a number's name gives, or else its description.
func (f *field) units() words {
	if named := unitsIn(f.name); named.Len() > 0 {
		return named
	}
	return unitsIn(f.prose)
}

func (f *field) isNumber() bool { return f.Type == schemas.Integer || f.Type == schemas.Number }

func (f *field) isScalar() bool {
	return f.isNumber() || f.Type == schemas.String || f.Type == schemas.Boolean || f.Type == schemas.IntOrString
}

func (f *field) form() (pattern, format string) {
	if v := f.Structural.ValueValidation; v != nil {
		return v.Pattern, v.Format
	}
	return "", ""
}
