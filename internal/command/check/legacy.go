package check

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// scriptedLegacy is an annotation whose form the author's CEL gives. Nothing types that CEL, and Ferry's own
// annotations hide its mistakes from a round trip. The earlier webhook's objects have no such annotations.
type scriptedLegacy struct {
	annotation string
	at         *field.Path
	paths      []schemas.Path
}

func (r *route) findScripted() {
	if r.step < 0 {
		return
	}
	add := func(doc *v1alpha1.Legacy, at *field.Path) {
		if doc == nil || doc.CEL == nil || doc.Version != r.from.Name {
			return
		}
		legacy := scriptedLegacy{annotation: doc.Annotation, at: at.Child("cel")}
		for _, text := range doc.CEL.Paths {
			path, _ := schemas.ParsePath(text) // the step has compiled
			legacy.paths = append(legacy.paths, path)
		}
		r.scripted = append(r.scripted, legacy)
	}
	step := r.Conversion.Spec.Steps[r.step]
	add(step.Legacy, r.at().Child("legacy"))
	for i := range step.Legacies {
		add(&step.Legacies[i], r.at().Child("legacies").Index(i))
	}
}

// scriptedFor returns the legacy that claims to hold a field, or nil.
func (r *route) scriptedFor(path schemas.Path) *scriptedLegacy {
	for i, legacy := range r.scripted {
		if slices.ContainsFunc(legacy.paths, func(p schemas.Path) bool { return p.Covers(path) }) {
			return &r.scripted[i]
		}
	}
	return nil
}

// noteLegacies finds the hidden fields that don't come back from an object that has only the legacy annotations.
func (r *route) noteLegacies(in object, seen signals) {
	if r.scripted == nil {
		return
	}
	in = asStored(in)
	there, err := hop(r.KeepingAll, in, r.to)
	if err != nil {
		return // try reports the broken laws
	}
	maps.DeleteFunc(annotationsOf(there), func(name string, _ any) bool { return kept.Is(name) })
	back, err := hop(r.KeepingAll, there, r.from)
	if err != nil {
		return
	}
	for _, d := range jsondiff.Differences(in, back) {
		path := r.from.Root.Generalize(d.Path)
		if d.Before == nil || d.OfZeros() || r.scriptedFor(path) == nil {
			continue
		}
		unit := r.unit(path)
		m := r.forth[unit.String()]
		isHidden := len(m.To) == 0 && !m.Holder && m.Keep
		if isHidden && r.scriptedFor(unit) != nil {
			path = unit
		}
		// In a part with no schema of its own, a hidden field shows only by being lost.
		if isHidden || m.Codec == "as" && d.After == nil {
			outcome := " is lost"
			if d.After != nil {
				outcome = " comes back as " + brief(d.After)
			}
			seen[signal{notInLegacy, path.String()}] = brief(d.Before) + outcome
		}
	}
}

// asStored returns an object with the name and the namespace that CEL may count on.
func asStored(in object) object {
	given, _ := in["metadata"].(object)
	metadata, stored := object{}, maps.Clone(in)
	maps.Copy(metadata, given)
	for _, name := range []string{"name", "namespace"} {
		text, _ := metadata[name].(string)
		metadata[name] = cmp.Or(text, "example")
	}
	stored["metadata"] = metadata
	return stored
}
