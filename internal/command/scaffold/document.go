package scaffold

import (
	"cmp"
	"slices"
	"strconv"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/schemas"
)

// Subject is a CRD with its Conversion. Doc and Source are nil if it has none yet.
type Subject struct {
	CRD    *schemas.CRD
	Doc    *v1alpha1.Conversion
	Source *manifest.Document
}

// CompleteAll adds the steps and rules that each subject lacks. The CRDs may reuse each other's rules.
func CompleteAll(subjects []Subject) (documents []*draft.Document, findings manifest.Findings) {
	all := &project{}
	for _, s := range subjects {
		for i, step := range withMissingSteps(s.CRD, cmp.Or(s.Doc, &v1alpha1.Conversion{}).Spec.Steps) {
			guesses, problems := guessesAt(s.CRD, step, i)
			if len(problems) > 0 {
				return nil, s.Source.Findings(problems)
			}
			all.add(s.CRD, step, guesses)
		}
	}
	all.fold()
	for _, s := range subjects {
		var steps []draft.Step
		for _, step := range all.stepsOf(s.CRD.Name) {
			steps = append(steps, draft.Step{Step: step.written, Added: step.added()})
		}
		documents = append(documents, draft.Complete(s.CRD, s.Source, steps))
	}
	return documents, nil
}

// guessesAt is Guesses for the step at some position of a document, whose versions the CRD may lack.
func guessesAt(crd *schemas.CRD, step v1alpha1.Step, position int) ([]Guess, schemas.Problems) {
	if crd.Version(step.From) == nil || crd.Version(step.To) == nil {
		return nil, nil
	}
	guesses, problems := Guesses(crd, step)
	problems = slices.DeleteFunc(problems, func(p schemas.Problem) bool { return p.Drift })
	for i := range problems {
		below := problems[i].Field.String()[len("spec.steps[0"):]
		problems[i].Field = validation.NewPath("spec.steps[" + strconv.Itoa(position) + below)
	}
	return guesses, problems
}

// withMissingSteps joins each version that the steps don't reach to the one before it. One that isn't served
// needs a step too, as objects may be stored in it, or name it in their managedFields.
func withMissingSteps(crd *schemas.CRD, steps []v1alpha1.Step) []v1alpha1.Step {
	var bare v1alpha1.Conversion
	for _, step := range steps {
		bare.Spec.Steps = append(bare.Spec.Steps, v1alpha1.Step{From: step.From, To: step.To})
	}
	versions := crd.OldestFirst()
	for i := 1; i < len(versions); i++ {
		next := v1alpha1.Step{From: versions[i-1].Name, To: versions[i].Name}
		if converter, _ := convert.Compile(crd, &bare); converter != nil && !converter.Reaches(next.From, next.To) {
			bare.Spec.Steps, steps = append(bare.Spec.Steps, next), append(slices.Clip(steps), next)
		}
	}
	return steps
}
