package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// matchFields finds the parts of a JSON Schema that could never see a value of the CRD's.
func (c *compiler) matchFields(s *jsonschema.Schema, node *schemas.Node, path schemas.Path, at *field.Path) {
	if node.Type == schemas.String && len(s.Types) > 0 && !slices.Contains(s.Types, "string") {
		c.problems.AddDrift(at, fmt.Sprintf("%s is a string, which the schema doesn't allow", path),
			"for a schema of what the string holds, add text: json or text: yaml")
	}
	c.matchNames(s, node, path, at, nil)
}

// matchNames stops where a $ref leads back to one of the schemas that it is within.
func (c *compiler) matchNames(
	s *jsonschema.Schema, node *schemas.Node, path schemas.Path, at *field.Path, within []*jsonschema.Schema,
) {
	if s == nil || slices.Contains(within, s) {
		return
	}
	within = append(within, s)
	member := func(name string, at *field.Path) *schemas.Node {
		found := node.Member(schemas.Segment{Name: name})
		if found == nil && node.Type == schemas.Object {
			c.problems.AddDrift(at, fmt.Sprintf("%s is not in the CRD's schema", path.Child(name)),
				fmt.Sprintf("did you mean %s?", spelling.Nearest(name, node.FieldNames())))
		}
		return found
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if below := member(name, at.Child("properties", name)); below != nil && below.Type == schemas.String {
			c.matchFields(s.Properties[name], below, path.Child(name), at.Child("properties", name))
		} else if below != nil {
			c.matchNames(s.Properties[name], below, path.Child(name), at.Child("properties", name), within)
		}
	}
	for i, name := range s.Required {
		member(name, at.Child("required").Index(i))
	}
	for _, name := range slices.Sorted(maps.Keys(s.DependentRequired)) {
		for _, named := range append([]string{name}, s.DependentRequired[name]...) {
			member(named, at.Child("dependentRequired", name))
		}
	}
	if node.Type == schemas.List {
		c.matchNames(s.Items2020, node.Items, path.Each(), at.Child("items"), within)
		c.matchNames(s.Contains, node.Items, path.Each(), at.Child("contains"), within)
	}
	same := map[string][]*jsonschema.Schema{
		"$ref": {s.Ref}, "if": {s.If}, "then": {s.Then}, "else": {s.Else}, "not": {s.Not}, "allOf": s.AllOf,
		"anyOf": s.AnyOf, "oneOf": s.OneOf,
	}
	for _, name := range slices.Sorted(maps.Keys(s.DependentSchemas)) {
		member(name, at.Child("dependentSchemas", name))
		same["dependentSchemas"] = append(same["dependentSchemas"], s.DependentSchemas[name])
	}
	for _, keyword := range slices.Sorted(maps.Keys(same)) {
		for _, part := range same[keyword] {
			c.matchNames(part, node, path, at.Child(keyword), within)
		}
	}
}
