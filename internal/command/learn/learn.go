// Package learn reads the rules of a Conversion out of a webhook that already converts the CRD.
//
// It traces each field through the webhook, writes the rules that the traces suggest, and compares those with the
// webhook on fresh objects. It mends the rules where a small change explains a difference, and leaves a todo elsewhere.
package learn

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// Subject is a CRD with its webhook.
type Subject struct {
	CRD *schemas.CRD
	Box *probe.Box
	// Samples are real objects. Written, which may be nil, is a Conversion whose steps and rules stay.
	Samples []map[string]any
	Written *v1alpha1.Conversion
}

// DefaultCount is that of Options.
const DefaultCount = 500

// Options are for all subjects.
type Options struct {
	Seed uint64
	// Count is the number of fresh objects that confirm the rules, in each direction of a step.
	Count int
}

// Result is what has been learned of a CRD.
type Result struct {
	Subject
	Steps []draft.Step
	// Working has the rules without their todos, and so loads. It keeps the fields that no rule can convert.
	Working *v1alpha1.Conversion
	// Open are the fields that the todos are about, and Examples the objects that show why.
	Open     []Place
	Examples []Example
	Losses   []probe.Loss
	// Untried are the outermost fields of which the webhook has refused every value.
	Untried []Refused
	// Disputed are the fields that the rules of Written convert in another way than the webhook.
	Disputed []Place
}

// Refused is a field with the webhook's reason for refusing it.
type Refused struct {
	Place
	Refusal string
}

// Place is a field of a version. With no path, it is the whole object.
type Place struct {
	Version string
	Path    schemas.Path
}

func (p Place) String() string {
	return cmp.Or(p.Path.String(), "the whole object") + " in " + p.Version
}

// Example is an input for which the rules don't give the webhook's output.
type Example struct {
	Name    string
	In, Out map[string]any
}

// project is the CRDs that are learned together, and so can reuse each other's rules.
type project struct {
	Options
	courses []*course
}

// Learn returns a result for each subject, whose CRD must have several versions.
func Learn(subjects []Subject, options Options) (results []Result) {
	p := &project{Options: options}
	for _, subject := range subjects {
		c := &course{Subject: subject, project: p}
		c.chooseSteps()
		p.courses = append(p.courses, c)
	}
	// What one CRD borrows, a third may borrow from it in turn.
	for lent := len(p.courses) > 1; lent; {
		lent = false
		for _, l := range p.learners() {
			if l.lend(p.peersOf(l)) {
				l.repair()
				lent = true
			}
		}
	}
	for _, c := range p.courses {
		c.question()
	}
	// A larger spec is likelier to hold a smaller one than the reverse.
	size := func(l *learner) int { return len(cmp.Or(l.sides[0].Root.Child("spec"), l.sides[0].Root).All()) }
	bySize := slices.SortedStableFunc(slices.Values(p.learners()), func(a, b *learner) int { return size(a) - size(b) })
	for i, l := range bySize {
		l.fold(bySize[:i])
	}
	for _, c := range p.courses {
		results = append(results, c.result())
	}
	return results
}

func (p *project) learners() (all []*learner) {
	for _, c := range p.courses {
		all = append(all, c.steps...)
	}
	return all
}

// peersOf returns the steps of the other CRDs between the same versions.
func (p *project) peersOf(l *learner) (peers []*learner) {
	for _, other := range p.learners() {
		if other.course != l.course && other.step.From == l.step.From && other.step.To == l.step.To {
			peers = append(peers, other)
		}
	}
	return peers
}

// Conversion makes the project a reuse.World.
func (p *project) Conversion(crd string) (*schemas.CRD, *v1alpha1.Conversion) {
	for _, c := range p.courses {
		if c.CRD.Name == crd {
			return c.CRD, conversionOf(c.steps)
		}
	}
	return nil, nil
}

// Labels has none, as no learned rule has a table.
func (p *project) Labels() map[string]map[string]string { return nil }

func conversionOf(steps []*learner) *v1alpha1.Conversion {
	doc := &v1alpha1.Conversion{}
	for _, l := range steps {
		step, _ := l.working(l.rules)
		doc.Spec.Steps = append(doc.Spec.Steps, step)
	}
	return doc
}

func (c *course) resolved(doc *v1alpha1.Conversion) *v1alpha1.Conversion {
	doc.Spec.Steps = reuse.Resolve(c.CRD, doc.Spec.Steps, c.project)
	return doc
}
