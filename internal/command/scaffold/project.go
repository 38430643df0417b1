package scaffold

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// project is the steps of all the CRDs that are scaffolded together. It is the reuse.World of each.
type project struct {
	steps []*folding
	// sites are those of the steps that have been folded, and so won't change.
	sites []site
}

func (p *project) add(crd *schemas.CRD, step v1alpha1.Step, guesses []Guess) {
	f := &folding{project: p, crd: crd, written: step, own: form(asMentions).of(step)}
	for _, guess := range guesses {
		f.proposals = append(f.proposals, &proposal{Guess: guess})
	}
	p.steps = append(p.steps, f)
}

func (p *project) stepsOf(crd string) []*folding {
	return where(p.steps, func(f *folding) bool { return f.crd.Name == crd })
}

// fold starts with the smallest specs, as a larger one may embed them. A CRD reuses only those before it.
func (p *project) fold() {
	steps := where(p.steps, (*folding).hasVersions)
	sizes := map[*folding]int{}
	for _, f := range steps {
		if spec := f.from().Root.Find(specPath); spec != nil {
			sizes[f] = shapeOf(spec).Len()
		}
	}
	// Rules that the author has written are there for all.
	order := func(f *folding) int { return min(1, len(f.proposals)) }
	slices.SortStableFunc(steps, func(a, b *folding) int { return cmp.Or(order(a)-order(b), sizes[a]-sizes[b]) })
	for _, f := range steps {
		f.fold()
	}
}

// Conversion returns a CRD's rules so far.
func (p *project) Conversion(name string) (crd *schemas.CRD, doc *v1alpha1.Conversion) {
	for _, f := range p.stepsOf(name) {
		crd, doc = f.crd, cmp.Or(doc, &v1alpha1.Conversion{})
		doc.Spec.Steps = append(doc.Spec.Steps, f.stepWith(f.proposals))
	}
	return crd, doc
}

// Labels returns none, as the rows of a table don't bear on where fields go.
func (p *project) Labels() map[string]map[string]string { return nil }
