package reuse

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// World is what a step can take from.
type World interface {
	// Conversion returns a CRD with its document, or nils if either is missing or broken.
	Conversion(crd string) (*schemas.CRD, *v1alpha1.Conversion)
	// Labels returns those of CRDs, by KIND.GROUP.
	Labels() map[string]map[string]string
}

// Outside is what a step has taken from other CRDs. Its JSON is the step's Resolved, and so a part of a CRD's record.
type Outside struct {
	// Sources are by the name of their CRD. One that was missing is nil.
	Sources map[string]*Source `json:"sources,omitempty"`
	// Rows are those that labels give to tables, by rowsKey.
	Rows map[string]map[string]string `json:"rows,omitempty"`

	// world is set while a step is being resolved. What is then asked for is fetched, and recorded.
	world World
}

// Source is the step of another CRD between the same versions.
type Source struct {
	Rules  []v1alpha1.Rule  `json:"rules,omitempty"`
	Tables []v1alpha1.Table `json:"tables,omitempty"`
	// Has and Schemas are by a version and a path.
	Has     map[string]bool     `json:"has,omitempty"`
	Schemas map[string]*outline `json:"schemas,omitempty"`

	crd *schemas.CRD
}

// Of returns what a step carries. A record that can't be read counts as none, so its sources are missing.
func Of(step v1alpha1.Step) *Outside {
	o := &Outside{Sources: map[string]*Source{}, Rows: map[string]map[string]string{}}
	if step.Resolved != nil && json.Unmarshal(step.Resolved.Raw, o) != nil {
		return Of(v1alpha1.Step{})
	}
	return o
}

func (o *Outside) attachedTo(step v1alpha1.Step) v1alpha1.Step {
	step.Resolved = nil
	if len(o.Sources)+len(o.Rows) > 0 {
		text, _ := json.Marshal(o) // what was decoded always encodes
		step.Resolved = &apiextensionsv1.JSON{Raw: text}
	}
	return step
}

// Resolve returns the steps of a CRD with what they take from other CRDs.
func Resolve(crd *schemas.CRD, steps []v1alpha1.Step, world World) []v1alpha1.Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		o := Of(v1alpha1.Step{})
		o.world = world
		o.Tables(step.Tables)
		if crd.Version(step.From) != nil && crd.Version(step.To) != nil && namesOthers(step) {
			rules, _ := o.Expand(crd, step, nil, new(schemas.Problems)) // compiling reports them
			for _, r := range rules {
				o.Tables(r.Tables)
			}
		}
		steps[i] = o.attachedTo(step)
	}
	return steps
}

func namesOthers(step v1alpha1.Step) bool {
	return slices.ContainsFunc(step.Rules, func(r v1alpha1.Rule) bool { return r.As != nil && r.As.CRD != "" })
}

func readsLabels(table v1alpha1.Table) bool { return table.CRDLabels != nil }

// Inherit gives steps the sources that they miss from an earlier state of theirs, and reports whether it gave any.
func Inherit(steps, earlier []v1alpha1.Step) (completed []v1alpha1.Step, changed bool) {
	completed = slices.Clone(steps)
	for i, step := range steps {
		before := StepBetween(earlier, step)
		if before == nil || before.Resolved == nil {
			continue
		}
		now, then := Of(step), Of(*before)
		misses := step.Resolved == nil && (namesOthers(step) || slices.ContainsFunc(step.Tables, readsLabels))
		for name, source := range now.Sources {
			misses = misses || source == nil && then.Sources[name] != nil
		}
		if !misses {
			continue
		}
		for name, source := range then.Sources {
			now.Sources[name] = cmp.Or(now.Sources[name], source).with(source)
		}
		maps.Copy(then.Rows, now.Rows)
		now.Rows = then.Rows
		completed[i], changed = now.attachedTo(step), true
	}
	return completed, changed
}

// with adds what was asked of a source by way of one that is now missing. Either may be nil.
func (s *Source) with(earlier *Source) *Source {
	if s == nil || earlier == nil {
		return s
	}
	merged := &Source{Rules: s.Rules, Tables: s.Tables, Has: map[string]bool{}, Schemas: map[string]*outline{}}
	for _, part := range []*Source{earlier, s} {
		maps.Copy(merged.Has, part.Has)
		maps.Copy(merged.Schemas, part.Schemas)
	}
	return merged
}

// StepBetween returns the step with the versions of another, or nil.
func StepBetween(steps []v1alpha1.Step, like v1alpha1.Step) *v1alpha1.Step {
	i := slices.IndexFunc(steps, func(s v1alpha1.Step) bool { return s.From == like.From && s.To == like.To })
	if i < 0 {
		return nil
	}
	return &steps[i]
}

// KeepingAll returns a step without keep: false, in its own rules and in those that it reuses.
func KeepingAll(step v1alpha1.Step) (keeping v1alpha1.Step, differs bool) {
	keepAll := func(rules []v1alpha1.Rule) {
		for i := range rules {
			differs, rules[i].Keep = differs || rules[i].Keep != nil, nil
		}
	}
	step.Rules = slices.Clone(step.Rules)
	keepAll(step.Rules)
	o := Of(step)
	for _, source := range o.Sources {
		if source != nil {
			keepAll(source.Rules)
		}
	}
	return o.attachedTo(step), differs
}

func (o *Outside) sourceOf(name string, like v1alpha1.Step) *Source {
	if _, asked := o.Sources[name]; asked || o.world == nil {
		return o.Sources[name]
	}
	o.Sources[name] = nil
	crd, doc := o.world.Conversion(name)
	if doc == nil || crd.Version(like.From) == nil || crd.Version(like.To) == nil {
		return nil
	}
	if step := StepBetween(doc.Spec.Steps, like); step != nil {
		o.Sources[name] = &Source{step.Rules, step.Tables, map[string]bool{}, map[string]*outline{}, crd}
	}
	return o.Sources[name]
}

func (o *Outside) hasIn(name, version string, path schemas.Path) bool {
	source, key := o.Sources[name], version+" "+path.String()
	if o.world != nil {
		source.Has[key] = mayHave(source.crd.Version(version), path)
	}
	return source.Has[key]
}

func (o *Outside) schemaIn(name, version string, path schemas.Path) *structuralschema.Structural {
	source, key := o.Sources[name], version+" "+path.String()
	if o.world != nil && source.Schemas[key] == nil {
		if node := source.crd.Version(version).Root.Find(path); node != nil {
			source.Schemas[key] = outlineOf(node)
		}
	}
	if source.Schemas[key] == nil {
		return nil
	}
	return new(source.Schemas[key].schema())
}

// OmitsEmpty reports whether some step or rule says that empty values of a version mean absence.
func OmitsEmpty(steps []v1alpha1.Step, version string) bool {
	return slices.ContainsFunc(steps, func(step v1alpha1.Step) bool {
		side := map[string]string{step.From: "from", step.To: "to"}[version]
		says := func(omitEmpty string) bool { return side != "" && (omitEmpty == side || omitEmpty == "both") }
		found := says(step.OmitEmpty)
		rules := slices.Clip(step.Rules)
		if !found && namesOthers(step) {
			for _, source := range Of(step).Sources {
				rules = append(rules, cmp.Or(source, &Source{}).Rules...)
			}
		}
		return found || slices.ContainsFunc(rules, func(r v1alpha1.Rule) bool { return says(r.OmitEmpty) })
	})
}
