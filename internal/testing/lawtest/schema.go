package lawtest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// Schema is the part of OpenAPI that bears on conversion, in a form that is easy to change in place.
type Schema struct {
	Type         string             `json:"type,omitempty"`
	Properties   map[string]*Schema `json:"properties,omitempty"`
	Items        *Schema            `json:"items,omitempty"`
	Values       *Schema            `json:"additionalProperties,omitempty"`
	Required     []string           `json:"required,omitempty"`
	Nullable     bool               `json:"nullable,omitempty"`
	Default      any                `json:"default,omitempty"`
	Enum         []any              `json:"enum,omitempty"`
	ListType     string             `json:"x-kubernetes-list-type,omitempty"`
	ListKeys     []string           `json:"x-kubernetes-list-map-keys,omitempty"`
	MapType      string             `json:"x-kubernetes-map-type,omitempty"`
	KeepsUnknown bool               `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	IntOrString  bool               `json:"x-kubernetes-int-or-string,omitempty"`
	Embedded     bool               `json:"x-kubernetes-embedded-resource,omitempty"`
	// These refuse an empty value. Ferry copies a value whatever they say, so objects needn't meet them.
	MinLength     int `json:"minLength,omitempty"`
	Minimum       int `json:"minimum,omitempty"`
	MinItems      int `json:"minItems,omitempty"`
	MinProperties int `json:"minProperties,omitempty"`

	// encloses marks a value that a rule converts as a whole, while other rules go on below it.
	encloses bool
	// origin is the same field in the version that this one was made from.
	origin *Schema
	// sample draws a value that some rule can read.
	sample func(*valueMaker) any
}

func typed(name string) *Schema      { return &Schema{Type: name} }
func listOf(items *Schema) *Schema   { return &Schema{Type: "array", Items: items} }
func mapOf(values *Schema) *Schema   { return &Schema{Type: "object", Values: values} }
func freeObject() *Schema            { return &Schema{Type: "object", KeepsUnknown: true} }
func enumOf(members ...any) *Schema  { return &Schema{Type: "string", Enum: members} }
func objectOf(fields fields) *Schema { return &Schema{Type: "object", Properties: fields} }

type fields = map[string]*Schema

func (s *Schema) isObject() bool {
	return s.Type == "object" && s.Values == nil && !s.Embedded && (len(s.Properties) > 0 || !s.KeepsUnknown)
}

func (s *Schema) isScalar() bool {
	return s.IntOrString || s.Type != "" && s.Type != "object" && s.Type != "array"
}

func (s *Schema) isText() bool { return s.Type == "string" && s.Enum == nil }

// atomic reports whether server-side apply owns a container as one unit.
func (s *Schema) atomic() bool {
	return s.MapType == "atomic" || s.Items != nil && cmp.Or(s.ListType, "atomic") == "atomic"
}

// each is the schema of a list's items or of a map's values.
func (s *Schema) each() *Schema { return cmp.Or(s.Items, s.Values) }

// member is nil where there is no schema. s may be nil too.
func (s *Schema) member(name string) *Schema {
	if s == nil {
		return nil
	}
	return cmp.Or(s.each(), s.Properties[name])
}

func (s *Schema) names() []string { return slices.Sorted(maps.Keys(s.Properties)) }

// clone returns a deep copy, each part of which has its original as its origin.
func (s *Schema) clone() *Schema {
	if s == nil {
		return nil
	}
	copied := *s
	copied.origin, copied.Items, copied.Values = s, s.Items.clone(), s.Values.clone()
	copied.Required, copied.ListKeys = slices.Clone(s.Required), slices.Clone(s.ListKeys)
	copied.Properties, copied.encloses = fields{}, false
	for name, child := range s.Properties {
		copied.Properties[name] = child.clone()
	}
	return &copied
}

// place is a field, or the items of a collection, within a version.
type place struct {
	*Schema
	path   schemas.Path
	parent *place
}

func (p *place) name() string { return p.path[len(p.path)-1].Name }

func (p *place) isItem() bool { return p.path[len(p.path)-1].Each }

func (p *place) isListKey() bool {
	return len(p.path) > 1 && p.parent.isItem() && slices.Contains(p.parent.parent.ListKeys, p.name())
}

// scope is the root, or the nearest item at or above p. No rule leads out of one.
func (p *place) scope() *Schema {
	for p.parent != nil && !p.isItem() && !p.encloses {
		p = p.parent
	}
	return p.Schema
}

// places lists all that is below a root, parents first.
func (s *Schema) places() (all []*place) {
	var visit func(p *place)
	visit = func(p *place) {
		if p.parent != nil {
			all = append(all, p)
		}
		if items := p.each(); items != nil {
			visit(&place{items, p.path.Each(), p})
		}
		for _, name := range p.names() {
			visit(&place{p.Properties[name], p.path.Child(name), p})
		}
	}
	visit(&place{Schema: s})
	return all
}

// pathOf returns nil for what isn't below s.
func (s *Schema) pathOf(target *Schema) schemas.Path {
	for _, p := range s.places() {
		if p.Schema == target {
			return p.path
		}
	}
	return nil
}

func (s *Schema) holds(other *Schema) bool { return s == other || s.pathOf(other) != nil }

// mend removes from a changed schema what the API server would refuse in a CRD.
func (s *Schema) mend() {
	for _, p := range s.places() {
		p.Required = slices.DeleteFunc(p.Required, func(name string) bool { return p.Properties[name] == nil })
		p.mendListType()
		if p.Values != nil {
			p.KeepsUnknown = false
		}
	}
	for _, p := range slices.Backward(s.places()) {
		if p.Default != nil && (p.isItem() || !p.admits(p.Default, true)) {
			p.Default = nil
		}
	}
	for _, p := range s.places() {
		if p.Default != nil {
			p.allowEmpty()
		}
	}
}

// allowEmpty removes the constraints against empty values, in s and below.
func (s *Schema) allowEmpty() {
	for _, p := range append(s.places(), &place{Schema: s}) {
		p.MinLength, p.Minimum, p.MinItems, p.MinProperties = 0, 0, 0, 0
	}
}

// lacksKey reports whether the items of a list have no scalar of some name.
func (s *Schema) lacksKey(name string) bool {
	return s.Items.Properties[name] == nil || !s.Items.Properties[name].isScalar()
}

func (s *Schema) mendListType() {
	switch {
	case s.ListType == "set" && !s.Items.isScalar(), slices.ContainsFunc(s.ListKeys, s.lacksKey):
		s.ListType, s.ListKeys = "", nil
	case s.ListType == "set", s.ListType == "map":
		s.Items.Nullable, s.Items.MapType = false, ""
	}
	for _, name := range s.ListKeys {
		key := s.Items.Properties[name]
		key.Nullable = false
		if !slices.Contains(s.Items.Required, name) && (key.Default == nil || !key.admits(key.Default, true)) {
			s.Items.Required = append(s.Items.Required, name)
		}
	}
}

// admits reports whether the API server would store a value as it is. Only a whole one needs its required fields.
func (s *Schema) admits(value any, whole bool) bool {
	if s.Enum != nil && value != nil && !slices.Contains(s.Enum, scalarOrNil(value)) {
		return false
	}
	switch v := value.(type) {
	case nil:
		return s.Nullable
	case object:
		return s.admitsObject(v, whole)
	case []any:
		return s.Type == "" && !s.IntOrString || s.Items != nil && s.admitsItems(v, whole)
	case string:
		return s.Type == "string" || s.Type == ""
	case int64:
		return s.Type == "integer" || s.Type == "number" || s.Type == ""
	case float64:
		return s.Type == "number" || s.Type == "" && !s.IntOrString
	}
	return s.Type == "boolean" || s.Type == "" && !s.IntOrString
}

func scalarOrNil(value any) any {
	switch value.(type) {
	case object, []any:
		return nil
	}
	return value
}

func (s *Schema) admitsObject(members object, whole bool) bool {
	if s.Type != "object" {
		return s.Type == "" && !s.IntOrString
	}
	for name, value := range members {
		child := s.member(name)
		if child == nil && !s.KeepsUnknown || child != nil && !child.admits(value, whole) {
			return false
		}
	}
	for _, name := range s.Required {
		if _, present := members[name]; whole && !present {
			return false
		}
	}
	return !s.Embedded || members["apiVersion"] != nil && members["kind"] != nil
}

func (s *Schema) admitsItems(items []any, whole bool) bool {
	for i, item := range items {
		key, complete := s.keyOf(item)
		repeats := func(earlier any) bool {
			other, _ := s.keyOf(earlier)
			return jsondiff.Equal(key, other)
		}
		if !s.Items.admits(item, whole) || !s.atomic() && (!complete || slices.ContainsFunc(items[:i], repeats)) {
			return false
		}
	}
	return true
}

// keyOf returns what tells an item of a set or of a keyed list from the others.
func (s *Schema) keyOf(item any) (key any, complete bool) {
	if s.ListKeys == nil {
		return item, true
	}
	members, _ := item.(object)
	keys := object{}
	for _, name := range s.ListKeys {
		keys[name] = members[name]
		if field := s.Items.Properties[name]; keys[name] == nil && field != nil {
			keys[name] = field.Default
		}
		if keys[name] == nil {
			return keys, false
		}
	}
	return keys, true
}
