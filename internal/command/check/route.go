package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// route is the way from one version to another.
type route struct {
	*config.Resource
	from, to *schemas.Version
	// step is the index of the one that joins the two, or -1 if it takes several.
	step int
	// forth and back are by a field's path, and ruled has the outermost field of each rule.
	forth, back map[string]convert.Mapping
	ruled       []convert.Mapping
	// legacy are the annotations of earlier webhooks.
	legacy []string
	// omitsEmpty are the versions in which an empty value may mean none.
	omitsEmpty map[string]bool
	// unaffected are the target's fields that are as valid as they were in the source.
	unaffected map[*schemas.Node]bool
}

func newRoute(resource *config.Resource, from, to *schemas.Version) *route {
	r := &route{
		Resource: resource, from: from, to: to, forth: map[string]convert.Mapping{}, back: map[string]convert.Mapping{},
	}
	r.step = slices.IndexFunc(resource.Conversion.Spec.Steps, func(s v1alpha1.Step) bool {
		return s.From == from.Name && s.To == to.Name || s.From == to.Name && s.To == from.Name
	})
	for _, m := range resource.Converter.Explain(from.Name, to.Name) {
		r.forth[m.Field.String()] = m
		encloses := func(outer convert.Mapping) bool { return outer.At == m.At && outer.Field.Covers(m.Field) }
		if m.Rule != nil && !m.Holder && !slices.ContainsFunc(r.ruled, encloses) {
			r.ruled = append(r.ruled, m)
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
	return r
}

// signal is something that an object has shown on a route. Its subject is a law or a field.
type signal struct {
	kind    kind
	subject string
}

type kind int

const (
	broken  kind = iota // a law
	invalid             // in the target
	keeps
	// The rest are of the field of a rule.
	fired
	leftOut
	inexact // it fired, and the value was kept all the same
	letGo
	otherDefault
)

// signals come with a detail each.
type signals map[signal]string

func (s signals) sorted() []signal {
	return slices.SortedFunc(maps.Keys(s), func(a, b signal) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject))
	})
}

// try takes an object there and back. With an editor, it also edits it there.
func (r *route) try(in object, editor *generate.Generator, validate bool) signals {
	seen := signals{}
	// The laws hold but for keep: false.
	there, err := hop(r.KeepingAll, in, r.to)
	if err == nil {
		err = r.comesBack(in, there)
	}
	if err == nil && editor != nil {
		err = r.editWins(editor.Edit(r.to, there))
	}
	if law, _ := errors.AsType[brokenLaw](err); err != nil {
		seen[signal{broken, law.law}] = err.Error()
		return seen
	}
	if validate {
		r.noteViolations(in, there, seen)
	}
	var keptPaths []schemas.Path
	for _, field := range convert.KeptFields(keptIn(there)) {
		if field.Version == r.from.Name {
			path := r.unit(field.Field)
			keptPaths = append(keptPaths, path)
			if r.forth[path.String()].Keep {
				seen[signal{keeps, path.String()}] = ""
			}
		}
	}
	for _, m := range r.ruled {
		r.noteRule(m, in, there, slices.ContainsFunc(keptPaths, m.Field.Covers), seen)
	}
	return seen
}

// unit returns the outermost field on a path that has no counterpart or is converted as a whole, in the schema's terms.
func (r *route) unit(path schemas.Path) (unit schemas.Path) {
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

func first(path schemas.Path, o object) any {
	for _, value := range path.Select(o) {
		return value
	}
	return nil
}

func (r *route) noteRule(m convert.Mapping, in, there object, wasKept bool, seen signals) {
	value, subject := first(m.Field, in), m.Field.String()
	if value == nil {
		return
	}
	if wasKept && !m.Keep {
		seen[signal{letGo, subject}] = ""
	}
	i := slices.IndexFunc(m.To, func(path schemas.Path) bool { return first(path, there) != nil })
	switch {
	case len(m.To) == 0:
	case i < 0 && wasKept:
		seen[signal{leftOut, subject}] = fmt.Sprint(value)
	case i >= 0:
		result := first(m.To[i], there)
		seen[signal{fired, subject}] = ""
		if wasKept {
			seen[signal{inexact, subject}] = fmt.Sprintf("%v becomes %v", value, result)
		}
		standard := r.to.Root.Find(m.To[i]).Structural.Default.Object
		if m.Codec != "" && standard != nil && !jsondiff.Equal(result, standard) &&
			jsondiff.Equal(value, r.from.Root.Find(m.Field).Structural.Default.Object) {
			seen[signal{otherDefault, subject}] = fmt.Sprintf("%v becomes %v, and the default there is %v",
				value, result, standard)
		}
	}
}
