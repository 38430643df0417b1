package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// field is one that may have moved, with what can identify it.
type field struct {
	*schemas.Node
	path        schemas.Path
	name, prose words
	// trail has the words of each segment of the path.
	trail []words
	shape words
	// outermost says that its parent has a counterpart, or holds other fields that do.
	outermost bool
	// holder is its parent, unless it is outermost.
	holder *field
	in     *version
}

// version knows what is too common in a schema to identify a field.
type version struct {
	*schemas.Version
	uses map[string]int // by name
	// namesOf are the names of the fields that have a description, a shape or an enum.
	namesOf map[string]words
	// parentsOf are the names of the objects that have a field, by the field's name.
	parentsOf map[string]words
	known     map[string]field // by path
}

func newVersion(v *schemas.Version) *version {
	indexed := &version{v, map[string]int{}, map[string]words{}, map[string]words{}, map[string]field{}}
	note := func(index map[string]words, key, name string) {
		if index[key] == nil {
			index[key] = words{}
		}
		index[key].Insert(name)
	}
	for path, node := range v.Fields() {
		name := lastName(path)
		indexed.uses[name]++
		note(indexed.parentsOf, name, lastName(parentOf(withoutEach(path))))
		note(indexed.namesOf, node.Structural.Description, name)
		note(indexed.namesOf, strings.Join(node.FieldNames(), " "), name)
		note(indexed.namesOf, enumOf(node), name)
	}
	return indexed
}

// enumOf is equal for two fields that allow the same members.
func enumOf(node *schemas.Node) string {
	var members []string
	for _, member := range node.Enum() {
		members = append(members, fmt.Sprint(member))
	}
	slices.Sort(members)
	return strings.Join(members, "|")
}

// shapeOf has the path and type of each value below a field. A list has the shape of its items.
func shapeOf(node *schemas.Node) words {
	shape := words{}
	for below, n := range node.All() {
		if n.Fields == nil && n.Items == nil {
			shape.Insert(withoutEach(below).String() + " " + string(n.Type))
		}
	}
	return shape
}

func withoutEach(path schemas.Path) schemas.Path {
	return slices.DeleteFunc(slices.Clone(path), func(segment schemas.Segment) bool { return segment.Each })
}

// pathOf returns nil for a side that a rule doesn't name, and for a pattern.
func pathOf(text string) schemas.Path {
	path, _ := schemas.ParsePath(text)
	return path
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
	f, known := v.known[reuse.Key(path)]
	if !known {
		node, name := v.Root.Find(path), lastName(path)
		f = field{
			Node: node, path: path, name: split(name), prose: prose(name, node.Structural.Description),
			shape: shapeOf(node), in: v,
		}
		for _, segment := range path {
			f.trail = append(f.trail, split(segment.Name))
		}
		v.known[reuse.Key(path)] = f
	}
	return &f
}

// withFields returns a field and those in it, as far as the next list or map. The holder of the outermost is nil.
func (v *version) withFields(path schemas.Path, holder *field) []*field {
	f := v.field(path)
	f.holder, f.outermost = holder, holder == nil
	fields := []*field{f}
	for _, name := range f.FieldNames() {
		fields = append(fields, v.withFields(path.Child(name), f)...)
	}
	return fields
}

// wordsFrom returns those of the path, from one of its segments on.
func (f *field) wordsFrom(segment int) words {
	found := words{}
	for _, w := range f.trail[segment:] {
		maps.Copy(found, w)
	}
	return found
}

func (f *field) items() *field {
	items := f.in.field(f.path.Each())
	items.prose = items.prose.Union(f.prose)
	return items
}

func (f *field) parent() schemas.Path { return parentOf(f.path) }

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

func (f *field) hasOwnEnum() bool {
	return len(f.Enum()) >= 3 && f.in.namesOf[enumOf(f.Node)].Len() == 1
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
