package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// plan is the compiled steps of a record.
type plan struct {
	doc                   *v1alpha1.Conversion
	converter, keepingAll *convert.Converter
}

// Following returns a copy that converts each CRD that calls Ferry as its record says. previous is the last such copy.
func (s *Snapshot) Following(records map[string]*plans.Record, previous *Snapshot) *Snapshot {
	next := *s
	next.Resources = maps.Clone(s.Resources)
	next.Plans = map[string]*convert.Converter{}
	next.recorded = map[inputs]plan{}
	previous = cmp.Or(previous, &Snapshot{})
	for name, record := range records {
		r := s.withoutPlans(name, record)
		if r != nil {
			next.follow(r, record, previous.recorded)
			r.noteSwitch(record, previous.Resources[name])
			if s.onlyRead(name) {
				r.Conversion, r.Converter, r.KeepingAll = nil, nil, nil
			}
			next.Resources[name] = r
		}
	}
	return &next
}

// onlyRead holds for a CRD that is being deleted, and whose Conversion has gone first. Its objects must stay
// readable until the last has gone, but there is nothing to register for it.
func (s *Snapshot) onlyRead(name string) bool {
	return !slices.Contains(s.Dependents, name) && (s.Resources[name] == nil || s.Resources[name].Converter == nil)
}

func (r *Resource) noteSwitch(record *plans.Record, before *Resource) {
	r.planID = record.Current
	switch {
	case before == nil:
	case before.planID != r.planID && record.Stage == plans.Beginning:
		r.Switched = time.Now()
	default:
		r.Switched = before.Switched
	}
}

// withoutPlans returns a copy of a CRD's resource, or nil if it isn't to be converted. The record stands in for a
// Conversion that is gone while the CRD still needs it.
func (s *Snapshot) withoutPlans(name string, record *plans.Record) *Resource {
	r := Resource{CRD: s.installed[name]}
	if s.Resources[name] != nil {
		r = *s.Resources[name]
	}
	if r.Converter != nil {
		return &r
	}
	steps, recorded := record.Steps[record.Current]
	if r.CRD == nil || !recorded || len(r.CRD.Versions) == 1 {
		return nil
	}
	r.Conversion = &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: steps}}
	return &r
}

func (s *Snapshot) follow(r *Resource, record *plans.Record, before map[inputs]plan) {
	name, latest := r.CRD.Name, r.Conversion.Spec.Steps
	known := map[string]plan{}
	if r.Converter != nil {
		known[plans.ID(name, latest)] = plan{r.Conversion, r.Converter, r.KeepingAll}
	}
	// After a restart, only the record has the last good state of a source that is missing.
	if steps, inherits := reuse.Inherit(latest, record.Steps[record.Current]); inherits {
		latest, r.Conversion = steps, withSteps(r.Conversion, steps)
	}
	compile := func(steps []v1alpha1.Step) plan {
		id := plans.ID(name, steps)
		p, found := known[id]
		if found {
			return p
		}
		return recall(before, s.recorded, inputs{text: id, crd: r.CRD}, func() plan {
			converter, doc := salvage(r.CRD, &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: steps}})
			if converter == nil {
				return plan{}
			}
			return plan{doc, converter, KeepingAll(converter, doc, nil)}
		})
	}
	planOf := func(id string) plan {
		steps, recorded := record.Steps[id]
		if !recorded || compile(steps).converter == nil {
			steps = latest
		}
		return completed(compile(steps), latest, compile)
	}

	steps, recorded := record.Steps[record.Current]
	if recorded && r.Converter != nil {
		from, _ := lostRoute(compile(steps).converter, r.Converter)
		r.LosesRoute = from != ""
	}
	for _, id := range append(slices.Collect(maps.Keys(record.Steps)), record.Current) {
		converter := planOf(id).converter
		if id != "" && converter != nil {
			s.Plans[id] = converter
		}
	}
	current := planOf(record.Current)
	r.Converter, r.KeepingAll, r.plain = current.converter, current.keepingAll, planOf(record.Plain).converter
}

// completed adds routes that a plan lacks, which no cached object can have taken. A new version gets the documents'
// step at once. One that isn't served gets a step with no rules, which keeps whatever differs: objects may be stored
// in it, and a write erases all managedFields if it can't convert to a version that they name.
func completed(p plan, latest []v1alpha1.Step, compile func([]v1alpha1.Step) plan) plan {
	if p.converter == nil {
		return p
	}
	crd := p.converter.CRD()
	for _, step := range slices.Concat(latest, stepsToUnserved(crd)) {
		if crd.Version(step.From) == nil || crd.Version(step.To) == nil || p.converter.Reaches(step.From, step.To) {
			continue
		}
		longer := compile(append(slices.Clip(p.doc.Spec.Steps), step))
		if longer.converter != nil {
			p = longer
		}
	}
	return p
}

func stepsToUnserved(crd *schemas.CRD) (steps []v1alpha1.Step) {
	for _, v := range crd.Versions {
		if !v.Served && !v.Storage {
			steps = append(steps, v1alpha1.Step{From: v.Name, To: crd.Storage().Name})
		}
	}
	return steps
}

// PlainConverters returns those that answer at the plain path.
func (s *Snapshot) PlainConverters() (converters []*convert.Converter) {
	for _, r := range s.SortedResources() {
		if converter := cmp.Or(r.plain, r.Converter); converter != nil {
			converters = append(converters, converter)
		}
	}
	return converters
}
