package probe

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
	"github.com/crdferry/ferry/schemas"
)

// Field is one of a version, with what the webhook has made of it.
type Field struct {
	Path schemas.Path
	// Node is its schema, or for a text, that of the value which the text spells.
	Node          *schemas.Node
	Parent, Items *Field
	Children      []*Field
	Survey        *Survey
	// Text is json or yaml for a string that spells a value. Guessed says that no schema has declared Node.
	Text    string
	Guessed bool

	// Empty is the trial of a container with nothing in it, and Trials are those of a leaf. All were converted.
	Empty  *Trial
	Trials []*Trial
	// Refusal is set if the webhook has refused all its values.
	Refusal string

	// Like gives fresh objects the schema of a field that has none, and Key tells apart the items of their lists.
	Like, Key *Field

	id     int
	byName map[string]*Field
	// needs are the members without which the webhook refuses an object.
	needs   object
	samples []any
	edges   []*Trial
}

func (s *Survey) newField(node *schemas.Node, parent *Field, path schemas.Path) *Field {
	s.fields++
	f := &Field{Path: path, Node: node, Parent: parent, Survey: s, id: s.fields}
	f.Guessed = parent != nil && parent.Guessed
	f.grow()
	return f
}

func (f *Field) grow() {
	if f.Node.Items != nil {
		f.Items = f.Survey.newField(f.Node.Items, f, f.Path.Each())
	}
	for _, name := range f.Node.FieldNames() {
		if f.Parent != nil || name != "apiVersion" && name != "kind" && name != "metadata" {
			f.addChild(name, f.Node.Fields[name])
		}
	}
}

func (f *Field) addChild(name string, node *schemas.Node) *Field {
	if f.byName == nil {
		f.byName = map[string]*Field{}
	}
	child := f.Survey.newField(node, f, f.Path.Child(name))
	f.Children, f.byName[name] = append(f.Children, child), child
	return child
}

func (f *Field) String() string { return f.Path.String() }

// Name is empty for an item, and for the root.
func (f *Field) Name() string {
	if f.Parent == nil {
		return ""
	}
	return f.Path[len(f.Path)-1].Name
}

// Child returns nil if there is none. f may be nil.
func (f *Field) Child(name string) *Field {
	if f == nil {
		return nil
	}
	return f.byName[name]
}

// Is reports whether f, which may be nil, is of a type.
func (f *Field) Is(t schemas.Type) bool { return f != nil && f.Node.Type == t }

// IsItem reports whether f is that of a list or a map.
func (f *Field) IsItem() bool { return f.Parent != nil && f.Parent.Items == f }

// IsLeaf reports whether f has a value of its own.
func (f *Field) IsLeaf() bool { return f.Items == nil && !f.Is(schemas.Object) }

// IsOpaque reports whether f may hold fields that no schema declares.
func (f *Field) IsOpaque() bool { return f.Is(schemas.Any) || f.Is(schemas.FreeObject) }

// InMetadata reports whether f is metadata, or a part of it.
func (f *Field) InMetadata() bool { return f.Parent != nil && f.Path[0].Name == "metadata" }

// Within reports whether f is another field or lies in it. Either may be nil.
func (f *Field) Within(other *Field) bool {
	return f != nil && (f == other || f.Parent.Within(other))
}

// Members are its fields, or its item.
func (f *Field) Members() []*Field {
	if f.Items != nil {
		return []*Field{f.Items}
	}
	return f.Children
}

// All returns f and the fields in it, parents first.
func (f *Field) All() []*Field { return f.appendAll(nil) }

func (f *Field) appendAll(all []*Field) []*Field {
	all = append(all, f)
	for _, member := range f.Members() {
		all = member.appendAll(all)
	}
	return all
}

// Refused returns the outermost fields in f of which the webhook has refused every value.
func (f *Field) Refused() (fields []*Field) {
	if f.Refusal != "" && (f.IsLeaf() || f.Empty == nil) {
		return []*Field{f}
	}
	for _, member := range f.Members() {
		fields = append(fields, member.Refused()...)
	}
	return fields
}

// IsLacking reports whether an object lacks f, which may be nil, although the schema requires it there. With orKey,
// the key of a list's item counts too.
func (f *Field) IsLacking(o object, orKey bool) bool {
	if f != nil && orKey && f.Key.IsLacking(o, false) {
		return true
	}
	return f != nil && f.Parent.Node.Requires(f.Name()) && f.In(o) == nil && f.Parent.In(o) != nil
}

// Takes reports whether a scalar is of the type of a leaf, and in its enum.
func (f *Field) Takes(value any) bool {
	members := f.Node.Enum()
	return f.IsLeaf() && typeOf(value).Overlaps(f.Node.Type) && (members == nil || slices.Contains(members, value))
}

// Find returns the field at a path below f, or nil.
func (f *Field) Find(path schemas.Path) *Field {
	for i := 0; f != nil && i < len(path); i++ {
		if path[i].Each {
			f = f.Items
		} else {
			f = f.byName[path[i].Name]
		}
	}
	return f
}

// In returns the first value that an object of its version has for f, or nil.
func (f *Field) In(o object) any { return f.Below(f.Survey.Root, o) }

// Spelt is In for a text as it is written.
func (f *Field) Spelt(o object) any {
	plain := *f
	plain.Text = ""
	if f.IsItem() {
		parent := *f.Parent
		parent.Items, plain.Parent = &plain, &parent
	}
	return plain.In(o)
}

// Below is In for the value of a field that f lies in.
func (f *Field) Below(outer *Field, value any) any {
	if f == outer {
		return value
	}
	switch container := f.Parent.Below(outer, value).(type) {
	case []any:
		if f.IsItem() && len(container) > 0 {
			return f.read(container[0])
		}
	case object:
		if f.IsItem() && len(container) > 0 {
			return f.read(container[firstKey(container)])
		}
		return f.read(container[f.Name()])
	}
	return nil
}

func firstKey(o object) string { return slices.Min(slices.Collect(maps.Keys(o))) }

// read opens a text.
func (f *Field) read(value any) any {
	if text, isText := value.(string); isText && f.Text != "" {
		return Parse(text)
	}
	return value
}

// spell is the inverse of read. JSON is YAML too.
func (f *Field) spell(value any) any {
	if f.Text == "" {
		return value
	}
	return JSON(value)
}

// Parse returns what a text spells in JSON or in YAML, or nil.
func Parse(text string) any {
	value, err := rawjson.Decode(text)
	if err != nil {
		value, _ = rawjson.Decode(string(yamltext.Only([]byte(text)))) // no YAML gives nil
	}
	return value
}

// JSON writes a decoded value on one line.
func JSON(value any) string {
	text, _ := json.Marshal(value) // decoded JSON always encodes
	return string(text)
}
