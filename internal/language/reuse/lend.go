package reuse

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Schemaless reports whether a field's schema says nothing of what is in it. node may be nil.
func Schemaless(node *schemas.Node) bool {
	return node != nil && (node.Type == schemas.Any || node.Type == schemas.FreeObject)
}

// lendSchemas returns the step's versions, in which each schemaless field with as has the schema of what it names.
func (e *expander) lendSchemas(rules []Rule) [2]schemas.Version {
	versions := [2]schemas.Version{*e.crd.Version(e.step.From), *e.crd.Version(e.step.To)}
	rules = slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.likes == nil })
	slices.SortStableFunc(rules, func(a, b Rule) int { return len(a.from) - len(b.from) })
	for _, r := range rules {
		for _, like := range r.likes {
			e.lend(&versions[0], r.from, like.crd, like.from)
			e.lend(&versions[1], r.to, like.crd, like.to)
		}
	}
	return versions
}

func (e *expander) lend(version *schemas.Version, at schemas.Path, crd string, like schemas.Path) {
	last := len(at) - 1
	// The path of its items says that a value with no schema is a list.
	inList := at[last].Each && version.Root.Find(at[:last]) != nil && version.Root.Find(at[:last]).Type == schemas.Any
	if !inList && !Schemaless(version.Root.Find(at)) {
		return
	}
	lent := e.schema(crd, version.Name, like)
	switch {
	case lent == nil:
	case !inList && lent.Type != "object" && version.Root.Find(at).Type == schemas.FreeObject:
	case inList:
		version.Root = version.Root.Replaced(at[:last], structural.Unenforced(structural.ListOf(*lent)))
	default:
		version.Root = version.Root.Replaced(at, structural.Unenforced(*lent))
	}
}

// schema returns nil where a CRD has none for a path.
func (e *expander) schema(crd, version string, path schemas.Path) *structuralschema.Structural {
	if crd != "" {
		return e.schemaIn(crd, version, path)
	}
	if node := e.crd.Version(version).Root.Find(path); node != nil {
		return node.Structural
	}
	return nil
}

func (e *expander) has(crd, version string, path schemas.Path) bool {
	if crd != "" {
		return e.hasIn(crd, version, path)
	}
	return mayHave(e.crd.Version(version), path)
}

// mayHave reports whether a path is in a version's schema, or leads into a part that has none.
func mayHave(version *schemas.Version, path schemas.Path) bool {
	for n := range path {
		if Schemaless(version.Root.Find(path[:n])) {
			return true
		}
	}
	return version.Root.Find(path) != nil
}

// outline is as much of a schema as bears on conversion where the API server doesn't enforce it.
type outline struct {
	Type        string             `json:"type,omitempty"`
	Fields      map[string]outline `json:"fields,omitempty"`
	Each        *outline           `json:"each,omitempty"`
	Keys        []string           `json:"keys,omitempty"`
	IntOrString bool               `json:"intOrString,omitempty"`
	Format      string             `json:"format,omitempty"`
	Enum        []any              `json:"enum,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// The bounds are for the cost of CEL.
	MaxLength     *int64 `json:"maxLength,omitempty"`
	MaxItems      *int64 `json:"maxItems,omitempty"`
	MaxProperties *int64 `json:"maxProperties,omitempty"`
}

func outlineOf(n *schemas.Node) *outline {
	s, c := n.Structural, structural.Constraints(n.Structural)
	o := &outline{
		Type: s.Type, Keys: s.XListMapKeys, IntOrString: s.XIntOrString, Format: c.Format, Enum: n.Enum(),
		Required: c.Required, MaxLength: c.MaxLength, MaxItems: c.MaxItems, MaxProperties: c.MaxProperties,
		Fields: map[string]outline{},
	}
	for name, child := range n.Fields {
		o.Fields[name] = *outlineOf(child)
	}
	if n.Items != nil {
		o.Each = outlineOf(n.Items)
	}
	return o
}

func (o *outline) schema() structuralschema.Structural {
	s := structural.OfType(o.Type)
	switch {
	case o.Each != nil && o.Type == "array":
		s = structural.ListOf(o.Each.schema())
	case o.Each != nil:
		s = structural.MapOf(o.Each.schema())
	}
	s.XListMapKeys, s.XIntOrString, s.XPreserveUnknownFields = o.Keys, o.IntOrString, o.Type == "" && !o.IntOrString
	s.ValueValidation = &structuralschema.ValueValidation{
		Format: o.Format, Required: o.Required,
		MaxLength: o.MaxLength, MaxItems: o.MaxItems, MaxProperties: o.MaxProperties,
	}
	for _, member := range o.Enum {
		s.ValueValidation.Enum = append(s.ValueValidation.Enum, structuralschema.JSON{Object: member})
	}
	s.Properties = map[string]structuralschema.Structural{}
	for name, child := range o.Fields {
		s.Properties[name] = child.schema()
	}
	return s
}
