package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// route is the way from one version to another.
type route struct {
	*config.Resource
	from, to *schemas.Version
	// step is the index of the one that joins the two, or -1 if it takes several.
	step int
	// mappings are those of the source's fields, parents first. forth has them by path, and back the target's.
	mappings    []convert.Mapping
	forth, back map[string]convert.Mapping
	ruled       []ruledField
	// legacy are the annotations of earlier webhooks, and scripted those that the route writes with CEL.
	legacy   []string
	scripted []scriptedLegacy
	// omitsEmpty are the versions in which an empty value may mean none.
	omitsEmpty map[string]bool
	// unaffected are the target's fields that are as valid as they were in the source.
	unaffected map[*schemas.Node]bool
}

// ruledField is an outermost field of a rule.
type ruledField struct {
	convert.Mapping
	path string
}

func newRoute(resource *config.Resource, from, to *schemas.Version) *route {
	r := &route{
		Resource: resource, from: from, to: to, forth: map[string]convert.Mapping{}, back: map[string]convert.Mapping{},
	}
	r.step = slices.IndexFunc(resource.Conversion.Spec.Steps, func(s v1alpha1.Step) bool {
		return s.From == from.Name && s.To == to.Name || s.From == to.Name && s.To == from.Name
	})
	r.mappings = resource.Converter.Explain(from.Name, to.Name)
	// A field's own fields follow it, so only the latest field of a rule can enclose the next.
	latest := map[*field.Path]schemas.Path{}
	for _, m := range r.mappings {
		path := m.Field.String()
		r.forth[path] = m
		if outer := latest[m.At]; m.Rule != nil && !m.Holder && (outer == nil || !outer.Covers(m.Field)) {
			r.ruled, latest[m.At] = append(r.ruled, ruledField{m, path}), m.Field
		}
	}
	for _, m := range resource.Converter.Explain(to.Name, from.Name) {
		r.back[m.Field.String()] = m
	}
	for _, step := range resource.Conversion.Spec.Steps {
		if step.Legacy != nil {
			r.legacy = append(r.legacy, step.Legacy.Annotation)
		}
		for _, legacy := range step.Legacies {
			r.legacy = append(r.legacy, legacy.Annotation)
		}
	}
	r.omitsEmpty = map[string]bool{
		from.Name: reuse.OmitsEmpty(resource.Conversion.Spec.Steps, from.Name),
		to.Name:   reuse.OmitsEmpty(resource.Conversion.Spec.Steps, to.Name),
	}
	r.findUnaffected()
	r.findScripted()
	return r
}

// unit returns the outermost field on a path that has no counterpart or is converted as a whole, in the schema's terms.
func (r *route) unit(path schemas.Path) (unit schemas.Path) {
	if len(path) > 0 && path[0].Name == "metadata" { // a rule names one key of its maps
		return path
	}
	node := r.from.Root
	for _, segment := range path {
		if node.Type == schemas.Map {
			segment = schemas.Segment{Each: true}
		}
		next := append(slices.Clip(unit), segment)
		m, known := r.forth[next.String()]
		if !known {
			break
		}
		unit, node = next, node.Member(segment)
		if len(m.To) == 0 && !m.Holder {
			break
		}
	}
	return unit
}

// nearest returns what the way back does with a target's field, or with the nearest parent that it knows.
func (r *route) nearest(path schemas.Path) convert.Mapping {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if m, known := r.back[path.String()]; known {
			return m
		}
	}
	return convert.Mapping{}
}

// ruleFor returns the nearest rule that names a target's field or one of its parents, or else the step.
func (r *route) ruleFor(path schemas.Path) *field.Path {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if m := r.back[path.String()]; m.At != nil {
			return m.At
		}
	}
	return r.at()
}

// at is the place of the route's step in the document, or that of all steps.
func (r *route) at() *field.Path {
	steps := field.NewPath("spec", "steps")
	if r.step < 0 {
		return steps
	}
	return steps.Index(r.step)
}

func (r *route) goesUp() bool {
	return r.step >= 0 && r.Conversion.Spec.Steps[r.step].From == r.from.Name
}
