package compile

import (
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// CheckForm returns the problems of a document that show without its CRD.
func CheckForm(doc *v1alpha1.Conversion) (problems schemas.Problems) {
	for i, step := range doc.Spec.Steps {
		if step.From == "" || step.To == "" || step.From == step.To {
			problems.Add(stepsPath.Index(i), "a step needs two versions", "name them in from and to")
		}
		checkRuleForms(step, stepsPath.Index(i), &problems)
	}
	return problems
}

func checkRuleForms(step v1alpha1.Step, at *validation.Path, problems *schemas.Problems) {
	for i, written := range step.Rules {
		r := &plan.Rule{Rule: written, At: at.Child("rules").Index(i)}
		for _, end := range []struct{ key, path string }{{"from", r.From}, {"to", r.To}} {
			if end.path != "" {
				schemas.ReadPath(strings.Replace(end.path, anywhere, "any", 1), r.At.Child(end.key), problems)
			}
		}
		checkForm(r, problems)
	}
}

// checkForm reports the first mistake in how a rule combines its keys.
func checkForm(r *plan.Rule, problems *schemas.Problems) {
	var names []string
	for _, c := range codec.Of(&r.Rule) {
		names = append(names, c.Name)
	}
	named := codec.One(&r.Rule)
	mistake, fix := named.Check(&r.Rule)
	option, needs := codec.StrayOption(&r.Rule)
	switch {
	case r.Todo != "":
		problems.Add(r.At.Child("todo"), "the rule is undecided: "+r.Todo, "settle the rule, and then remove its todo")
	case r.From == "" && r.To == "":
		problems.Add(r.At, "the rule has no path", "give it from, to or both")
	case len(names) > 1:
		problems.Add(r.At.Child(names[1]), "a rule has at most one codec, and this has "+strings.Join(names, " and "),
			"keep one; cel can do the work of several")
	case !r.TwoSided() && len(names) > 0:
		problems.Add(r.At.Child(named.Name), named.Name+" needs a field in each version",
			"give both from and to, or remove "+named.Name)
	case mistake != "":
		problems.Add(r.At.Child(named.Name), mistake, fix)
	case option != "":
		problems.Add(r.At.Child(option), option+" goes only with "+needs, "add "+needs+", or remove "+option)
	case r.Fallback && !r.Alias:
		problems.Add(r.At.Child("fallback"), "fallback goes only with alias", "add alias: true, or remove fallback")
	case r.Fields != nil && (r.CEL == nil || len(r.Fields) == 0):
		problems.Add(r.At.Child("fields"), "fields needs names, and cel to join them", "add both, or use split")
	case r.Absent != nil && !absentHasItsField(r):
		problems.Add(r.At.Child("absent"), "absent needs a value for a version that has the field",
			"write it like {to: VALUE}")
	case r.Absent != nil && (r.Alias || named.Extent != codec.OneValue || r.Fields != nil):
		problems.Add(r.At.Child("absent"), "absent goes only with a codec of one value", "use cel, with optional: true")
	case r.Identity != nil && (!r.TwoSided() || len(r.Identity) == 0 || r.Alias):
		problems.Add(r.At.Child("identity"), "identity needs a list in each version, and fields of its items",
			"give from, to and at least one field")
	case !patternsAgree(r):
		problems.Add(r.At, "** stands for the same steps in both paths, and doesn't go with recur",
			"put it in both, or in neither")
	case !r.TwoSided() && r.Alias:
		problems.Add(r.At.Child("alias"), "alias needs a field in each version",
			"give both from and to, or remove alias")
	}
}

func absentHasItsField(r *plan.Rule) bool {
	forFrom, forTo := r.Absent.From != nil, r.Absent.To != nil
	return (forFrom || forTo) && (!forFrom || r.From != "") && (!forTo || r.To != "")
}

func patternsAgree(r *plan.Rule) bool {
	inFrom, inTo := strings.Count(r.From, anywhere), strings.Count(r.To, anywhere)
	return (!r.TwoSided() || inFrom == inTo) && (inFrom+inTo == 0 || r.Recur == "")
}
