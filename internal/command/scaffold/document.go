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

// Complete adds to a Conversion, or starts one where doc and source are nil. The findings are mistakes in doc.
func Complete(
	crd *schemas.CRD, doc *v1alpha1.Conversion, source *manifest.Document,
) (*draft.Document, manifest.Findings) {
	var steps []draft.Step
	for i, step := range withMissingSteps(crd, cmp.Or(doc, &v1alpha1.Conversion{}).Spec.Steps) {
		steps = append(steps, draft.Step{Step: step})
		if crd.Version(step.From) == nil || crd.Version(step.To) == nil {
			continue
		}
		guesses, problems := Guesses(crd, step)
		problems = slices.DeleteFunc(problems, func(p schemas.Problem) bool { return p.Drift })
		if len(problems) > 0 {
			for j := range problems {
				below := problems[j].Field.String()[len("spec.steps[0"):]
				problems[j].Field = validation.NewPath("spec.steps[" + strconv.Itoa(i) + below)
			}
			return nil, source.Findings(problems)
		}
		for _, guess := range guesses {
			steps[i].Added = append(steps[i].Added, draft.Rule{Rule: guess.Rule, Comment: []string{guess.Evidence}})
		}
	}
	return draft.Complete(crd, source, steps), nil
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
