package compile

import (
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// CheckForm returns the problems of a document that show without its CRD.
func CheckForm(doc *v1alpha1.Conversion) (problems schemas.Problems) {
	for i, step := range doc.Spec.Steps {
		if step.From == "" || step.To == "" || step.From == step.To {
			problems.Add(stepsPath.Index(i), "a step needs two versions", "name them in from and to")
		}
		checkStepForm(step, stepsPath.Index(i), &problems)
		checkRuleForms(step, stepsPath.Index(i), &problems)
	}
	return problems
}

func checkStepForm(step v1alpha1.Step, at *validation.Path, problems *schemas.Problems) {
	reuse.CheckTables(step.Tables, at.Child("tables"), problems)
	checkOmitEmpty(step.OmitEmpty, at, problems)
}

func checkOmitEmpty(sides string, at *validation.Path, problems *schemas.Problems) {
	if !slices.Contains([]string{"", "from", "to", "both"}, sides) {
		problems.Add(at.Child("omitEmpty"), fmt.Sprintf("%q names no version of the step", sides),
			"use from, to or both")
	}
}

func checkRuleForms(step v1alpha1.Step, at *validation.Path, problems *schemas.Problems) {
	for i, written := range step.Rules {
		r := &plan.Rule{Rule: written, At: at.Child("rules").Index(i)}
		for _, end := range []struct{ key, path string }{{"from", r.From}, {"to", r.To}} {
			if end.path != "" {
				schemas.ReadPath(strings.Replace(end.path, reuse.Anywhere, "any", 1), r.At.Child(end.key), problems)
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
	case !r.TwoSided() && len(names) > 0 && !computesItsField(r):
		problems.Add(r.At.Child(named.Name), named.Name+" needs a field in each version",
			"give both from and to, or remove "+named.Name+oneSidedCEL(r))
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
	case r.Absent != nil && (r.Alias || r.Recur != "" || r.Fields != nil):
		problems.Add(r.At.Child("absent"), "absent doesn't go with alias, recur or fields",
			"use cel, with optional: true")
	case r.Identity != nil && (!r.TwoSided() || len(r.Identity) == 0 || r.Alias):
		problems.Add(r.At.Child("identity"), "identity needs a list in each version, and fields of its items",
			"give from, to and at least one field")
	case !patternsAgree(r):
		problems.Add(r.At, "** stands for the same steps in both paths, and doesn't go with recur",
			"put it in both, or in neither")
	case !r.TwoSided() && r.Alias:
		problems.Add(r.At.Child("alias"), "alias needs a field in each version",
			"give both from and to, or remove alias")
	default:
		checkOptions(r, named, problems)
	}
}

// checkOptions is checkForm for the keys that go with many codecs.
func checkOptions(r *plan.Rule, named *codec.Codec, problems *schemas.Problems) {
	ofOneValue := named.Extent == codec.OneValue && (r.CEL == nil || !r.CEL.Optional && r.Fields == nil)
	switch {
	case r.Otherwise != nil && (!ofOneValue || !r.TwoSided() || r.Copy != "" && r.Values == nil):
		problems.Add(r.At.Child("otherwise"), "otherwise needs a field in each version, and a rule for one value",
			"remove it, or use cel")
	case r.Otherwise != nil && r.Otherwise.From == nil && r.Otherwise.To == nil:
		problems.Add(r.At.Child("otherwise"), "otherwise has no value", "write it like {to: VALUE}")
	case r.Copy != "" && r.Copy != "up" && r.Copy != "down":
		problems.Add(r.At.Child("copy"), fmt.Sprintf("%q is not a direction", r.Copy),
			"use up if to is the copy, and down if from is")
	case r.Copy != "" && (!r.TwoSided() || !ofOneValue || r.Alias || r.Absent != nil || r.As != nil || r.MarkParts):
		problems.Add(r.At.Child("copy"), "copy needs a field in each version, and goes only with a codec of one value",
			"give from, to, and at most a codec such as duration, with no optional, fields, alias, absent or as")
	case r.As != nil && (!r.TwoSided() || r.Recur != "" || strings.Contains(r.From, reuse.Anywhere)):
		problems.Add(r.At.Child("as"), "as needs one field in each version, and doesn't go with recur",
			"give from and to, with no **")
	case r.IgnoreEnum && !r.TwoSided():
		problems.Add(r.At.Child("ignoreEnum"), "ignoreEnum needs a field in each version", "give both from and to")
	case r.MarkParts && (!r.TwoSided() || r.Alias):
		problems.Add(r.At.Child("markParts"), "markParts needs a field in each version, with no alias",
			"give from and to, or remove markParts")
	case isOpenEnded(r.From) != isOpenEnded(r.To) && r.TwoSided(),
		isOpenEnded(r.From+r.To) && (named.Name == "" && r.TwoSided() || r.Absent != nil && !r.TwoSided() ||
			r.CEL != nil || r.Func != "" || r.Alias || r.Copy != ""):
		problems.Add(r.At, "a path that ends with ** needs such a path in each version, and a codec that fits by type",
			"write it like {from: spec.**, to: spec.**, list: first}")
	default:
		checkOmitEmpty(r.OmitEmpty, r.At, problems)
	}
}

// computesItsField reports whether a rule with one path has just the expression that gives its field.
func computesItsField(r *plan.Rule) bool {
	c := r.CEL
	return c != nil && !c.Optional && r.Fields == nil && r.Absent == nil &&
		(c.Up != "") == (r.To != "") && (c.Down != "") == (r.From != "")
}

func oneSidedCEL(r *plan.Rule) string {
	if r.CEL == nil {
		return ""
	}
	return "; to compute a field with no counterpart, give only the expression that leads to its version"
}

func absentHasItsField(r *plan.Rule) bool {
	forFrom, forTo := r.Absent.From != nil, r.Absent.To != nil
	return (forFrom || forTo) && (!forFrom || r.From != "") && (!forTo || r.To != "")
}

func patternsAgree(r *plan.Rule) bool {
	inFrom, inTo := strings.Count(r.From, reuse.Anywhere), strings.Count(r.To, reuse.Anywhere)
	return (!r.TwoSided() || inFrom == inTo) && (inFrom+inTo == 0 || r.Recur == "")
}
