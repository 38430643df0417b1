package scaffold

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/rewrite"
	"github.com/crdferry/ferry/schemas"
)

// Result is a Conversion with the steps and rules that it lacked.
type Result struct {
	Source *manifest.Document
	JSON   []byte
	// Options write it with the evidence for each new rule.
	Options          rewrite.Options
	Ready, Undecided int
}

// Complete adds to a Conversion, or starts one where doc and source are nil. The findings are mistakes in doc.
func Complete(crd *schemas.CRD, doc *v1alpha1.Conversion, source *manifest.Document) (*Result, manifest.Findings) {
	if doc == nil {
		docs, _ := manifest.Parse(crd.Name,
			fmt.Appendf(nil, "apiVersion: %s\nkind: Conversion\nmetadata:\n  name: %s\n",
				v1alpha1.APIVersion, crd.Name))
		doc, source = &v1alpha1.Conversion{}, docs[0]
	}
	result := &Result{Source: source, Options: rewrite.Options{Notes: map[string][]string{}, Inline: "values"}}
	var arena rawjson.Arena
	root, _ := arena.Parse(source.JSON) // it has been decoded
	written, steps := root.Get("spec").Get("steps").Members(), arena.Container(rawjson.Array, 0)
	for i, step := range withMissingSteps(crd, doc.Spec.Steps) {
		value := encode(&arena, step)
		if i < len(written) {
			value = written[i].Value
		}
		if crd.Version(step.From) == nil || crd.Version(step.To) == nil {
			steps.Append("", value)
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
		rules := arena.Container(rawjson.Array, 0)
		for _, m := range value.Get("rules").Members() {
			rules.Append("", m.Value)
		}
		for _, guess := range guesses {
			result.Options.Notes[fmt.Sprintf("spec/steps/%d/rules/%d", i, rules.Len())] = []string{guess.Evidence}
			rules.Append("", encode(&arena, guess.Rule))
			if guess.Rule.Todo == "" {
				result.Ready++
			} else {
				result.Undecided++
			}
		}
		if guesses != nil {
			value = arena.Set(value, []string{"rules"}, rules)
		}
		steps.Append("", value)
	}
	result.JSON = arena.Set(root, []string{"spec", "steps"}, steps).AppendJSON(nil)
	return result, nil
}

func encode[T v1alpha1.Step | v1alpha1.Rule](arena *rawjson.Arena, value T) *rawjson.Value {
	text, _ := json.Marshal(value) // both always encode
	parsed, _ := arena.Parse(text)
	return parsed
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
