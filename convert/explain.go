package convert

import (
	"cmp"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// Limit says that a rule meets one of the limits that Kubernetes sets on any conversion.
//
// Deprecated: It is for Ferry's own commands. Run webhook check.
type Limit struct {
	// Field is the rule, such as spec.steps[0].rules[2].
	Field   *validation.Path
	Message string
}

// Limits returns the rules that the limits of conversion touch.
//
// Deprecated: It is for Ferry's own commands. Run webhook check.
func (c *Converter) Limits() (limits []Limit) {
	for _, limit := range c.limits {
		limits = append(limits, Limit{limit.Field, limit.Message})
	}
	return limits
}

// Mapping says what a conversion does with one field.
//
// Deprecated: It is for Ferry's own commands. Run webhook diff.
type Mapping struct {
	Field schemas.Path
	// To is where its value goes. It is empty for a field with no counterpart.
	To []schemas.Path
	// Rule is the first on the way that names the field, or nil, and At its place in the document.
	Rule *v1alpha1.Rule
	At   *validation.Path
	// Codec names what changes the value. It is empty for a copy.
	Codec string
	// Holder marks an object that has no counterpart itself, while some of its fields do.
	Holder bool
	// Keep is false if what the other version can't express of it is let go.
	Keep bool
	// Unmentioned says that the field needs a rule and has none. Rival is then the field of its name that differs from
	// it, if any.
	Unmentioned bool
	Rival       schemas.Path
}

// Explain lists the fields of a version, parents first, with their fate in another. It passes
// over those inside a value that is converted as a whole.
//
// Deprecated: It is for Ferry's own commands. Run webhook diff.
func (c *Converter) Explain(from, to string) (mappings []Mapping) {
	route := c.plan.Route(from, to)
	if len(route) == 0 {
		return nil
	}
	for _, f := range route[0].From.Root.Below() {
		if !plan.IsResourceField(f.Name()) {
			mappings = appendMappings(mappings, f, route[1:])
		}
	}
	for _, name := range plan.MetadataMaps {
		for _, f := range route[0].From.MetadataMap(name).Below() {
			if f.Rule != nil {
				mappings = appendMappings(mappings, f, route[1:])
			}
		}
	}
	return mappings
}

func appendMappings(mappings []Mapping, f *plan.Field, onward []*plan.Hop) []Mapping {
	mappings = append(mappings, explain(f, onward))
	if !goesWhole(f) {
		for _, child := range f.Below() {
			mappings = appendMappings(mappings, child, onward)
		}
	}
	return mappings
}

// goesWhole reports whether the fields below f have no fate of their own in the other version's schema.
func goesWhole(f *plan.Field) bool {
	isAlias := f.Aliased != nil && f.Counterpart == nil && f != f.Aliased.Target
	lacksSchema := func(f *plan.Field) bool { return f != nil && (f.Loose || f.Unchecked) }
	return f.Role == plan.Leaf || lacksSchema(f) || lacksSchema(f.Counterpart) || isAlias
}

// declaredPath is that of f, or of the schemaless field that it lies in.
func declaredPath(f *plan.Field) schemas.Path {
	for f.Parent != nil && f.Parent.Unchecked {
		f = f.Parent
	}
	return f.FullPath()
}

func explain(f *plan.Field, onward []*plan.Hop) Mapping {
	m := Mapping{
		Field: f.FullPath(), Keep: true, Unmentioned: f.Unmentioned,
		Holder: f.Role == plan.Parent && f.Counterpart == nil,
	}
	if f.Rival != nil {
		m.Rival = f.Rival.FullPath()
	}
	m.To = m.through(f)
	for _, h := range onward {
		var next []schemas.Path
		for _, path := range m.To {
			if f := reach(h.From, path); f != nil {
				next = append(next, m.through(f)...)
			} else {
				next = append(next, path)
			}
		}
		m.To = slices.CompactFunc(next, slices.Equal)
	}
	return m
}

// reach returns the field at a path, or the one above it that is converted as a whole.
func reach(side plan.Side, path schemas.Path) *plan.Field {
	if plan.InMetadata(path) {
		return side.MetadataMap(path[1].Name).Named[path[2].Name]
	}
	f := side.Root
	for _, segment := range path {
		if goesWhole(f) || f.Child(segment.Name) == nil {
			break
		}
		f = f.Child(segment.Name)
	}
	return f
}

// through notes what one step does to f, and returns where that takes it.
func (m *Mapping) through(f *plan.Field) (paths []schemas.Path) {
	r := f.Rule
	if r == nil && f.OwnedBy() != nil {
		r = f.Counterpart.Rule
	} else if f.Group != nil && len(f.Group.Counterpart.Fields) > 0 {
		r = f.Group.Fields[0].Rule
	}
	m.Keep = m.Keep && f.Keep
	if r != nil {
		m.Codec, m.Rule, m.At = cmp.Or(m.Codec, r.Codec), cmp.Or(m.Rule, &r.Rule), cmp.Or(m.At, r.At)
		if r.As != nil && goesWhole(f) && f.Role != plan.Leaf {
			m.Codec = cmp.Or(m.Codec, "as")
		}
	}
	switch holder := f.Scope.Parent; {
	case f.Writes != nil:
		for i, target := range f.Writes {
			if target.Group == nil || i < target.Group.Named {
				paths = append(paths, declaredPath(target))
			}
		}
	case f.Destination() != nil:
		paths = append(paths, declaredPath(f.Destination()))
	case f.Role == plan.Part && holder != nil && holder.Keying != nil:
		paths = append(paths, holder.Counterpart.Items.FullPath())
	}
	return paths
}
