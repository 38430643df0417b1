package convert

import (
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// codec converts a value in one direction, and returns nil for one that it can't express.
type codec func(r *run, v *rawjson.Value) *rawjson.Value

// rule is a rule of a document whose paths were found in the schemas.
type rule struct {
	v1alpha1.Rule
	at               *validation.Path
	fromPath, toPath schemas.Path // nil for a side that it doesn't name, or that wasn't found
	pattern          string       // the path with ** that it is a case of
	inLoop           bool         // it is a copy, for the items of a list that recurs
	// like are the paths of the objects that a rule with recur names, in each version.
	like [2]schemas.Path
	// loop marks the copy of such a rule within its own items.
	loop   *rule
	broken bool // it only counts as a mention of its fields
}

// linking joins the two fields of a rule, or reports why it can't.
type linking func(l *linker, r *rule, from, to *field) bool

// codecs returns the codecs that r names.
func (r *rule) codecs() (names []string, link linking) {
	link = (*linker).linkPlain
	for _, c := range []struct {
		name  string
		given bool
		link  linking
	}{
		{"values", r.Values != nil, (*linker).linkValues},
		{"duration", r.Duration != "", (*linker).linkDuration},
		{"split", r.Split != nil, (*linker).linkSplit},
		{"keyBy", r.KeyBy != "", (*linker).linkKeyBy},
		{"wrap", r.Wrap != "", (*linker).linkWrap},
		{"cel", r.CEL != nil, (*linker).linkCEL},
		{"text", r.Text != "", (*linker).linkText},
		{"list", r.List != "", (*linker).linkList},
		{"func", r.Func != "", (*linker).linkFunc},
		{"recur", r.Recur != "", (*linker).linkPlain},
	} {
		if c.given {
			names, link = append(names, c.name), c.link
		}
	}
	return names, link
}

func (r *rule) twoSided() bool { return r.From != "" && r.To != "" }

// label names the rule in a message about another one.
func (r *rule) label() string {
	at := r.at.String()
	return at[strings.LastIndexByte(at, '.')+1:]
}

func readRule(doc v1alpha1.Rule, from, to *schemas.Version, at *validation.Path, problems *schemas.Problems) *rule {
	before := len(*problems)
	r := &rule{Rule: doc, at: at}
	r.fromPath = readPath(doc.From, from, at.Child("from"), problems)
	r.toPath = readPath(doc.To, to, at.Child("to"), problems)
	if r.checkForm(problems); len(*problems) == before && r.twoSided() && countEach(r.fromPath) != countEach(r.toPath) {
		problems.Add(at.Child("to"), fmt.Sprintf("%s and %s have different numbers of [*]", r.fromPath, r.toPath),
			"an item maps to an item, so give both the same number")
	}
	if keys := isKeyPath(r.fromPath) || isKeyPath(r.toPath); keys && len(*problems) == before {
		r.checkKeys(problems)
	}
	r.broken = len(*problems) > before
	return r
}

// CheckForm returns the problems of a document that show without its CRD.
func CheckForm(doc *v1alpha1.Conversion) (problems schemas.Problems) {
	for i, step := range doc.Spec.Steps {
		at := validation.NewPath("spec", "steps").Index(i)
		if step.From == "" || step.To == "" || step.From == step.To {
			problems.Add(at, "a step needs two versions", "name them in from and to")
		}
		checkRuleForms(step, at, &problems)
	}
	return problems
}

func checkRuleForms(step v1alpha1.Step, at *validation.Path, problems *schemas.Problems) {
	for i, written := range step.Rules {
		r := &rule{Rule: written, at: at.Child("rules").Index(i)}
		for k, text := range []string{r.From, r.To} {
			if text != "" {
				schemas.ReadPath(strings.Replace(text, anywhere, "any", 1), r.at.Child([]string{"from", "to"}[k]), problems)
			}
		}
		r.checkForm(problems)
	}
}

func (r *rule) checkForm(problems *schemas.Problems) {
	switch names, _ := r.codecs(); {
	case r.Todo != "":
		problems.Add(r.at.Child("todo"), "the rule is undecided: "+r.Todo, "settle the rule, and then remove its todo")
	case r.From == "" && r.To == "":
		problems.Add(r.at, "the rule has no path", "give it from, to or both")
	case len(names) > 1:
		problems.Add(r.at.Child(names[1]), "a rule has at most one codec, and this has "+strings.Join(names, " and "),
			"keep one; cel can do the work of several")
	case !r.twoSided() && len(names) > 0:
		problems.Add(r.at.Child(names[0]), names[0]+" needs a field in each version", "give both from and to, or remove "+names[0])
	case r.Duration != "" && durationUnits[r.Duration].length == 0:
		problems.Add(r.at.Child("duration"), fmt.Sprintf("%q is not a unit", r.Duration), "use nanoseconds, microseconds, milliseconds, seconds, minutes or hours")
	case !slices.Contains([]string{"", "json", "yaml", "yaml-1.1", "number"}, r.Text):
		problems.Add(r.at.Child("text"), fmt.Sprintf("%q is not a form of text", r.Text), "use json, yaml, yaml-1.1 or number")
	case r.List != "" && r.List != "first":
		problems.Add(r.at.Child("list"), fmt.Sprintf("%q is not an item", r.List), "use first")
	case r.Fields != nil && (r.CEL == nil || len(r.Fields) == 0):
		problems.Add(r.at.Child("fields"), "fields needs names, and cel to join them", "add both, or use split")
	case r.Absent != nil && (r.Absent.From == nil && r.Absent.To == nil || r.Absent.From != nil && r.From == "" || r.Absent.To != nil && r.To == ""):
		problems.Add(r.at.Child("absent"), "absent needs a value for a version that has the field", "write it like {to: VALUE}")
	case r.Absent != nil && (r.Alias || r.Split != nil || r.KeyBy != "" || r.Wrap != "" || r.Recur != "" || r.Fields != nil):
		problems.Add(r.at.Child("absent"), "absent goes only with a codec of one value", "use cel, with optional: true")
	case r.Identity != nil && (!r.twoSided() || len(r.Identity) == 0 || r.Alias):
		problems.Add(r.at.Child("identity"), "identity needs a list in each version, and fields of its items", "give from, to and at least one field")
	case r.twoSided() && strings.Count(r.From, anywhere) != strings.Count(r.To, anywhere) || strings.Count(r.From+r.To, anywhere) > 0 && r.Recur != "":
		problems.Add(r.at, "** stands for the same steps in both paths, and doesn't go with recur", "put it in both, or in neither")
	case !r.twoSided() && r.Alias:
		problems.Add(r.at.Child("alias"), "alias needs a field in each version", "give both from and to, or remove alias")
	}
}

func readPath(text string, version *schemas.Version, at *validation.Path, problems *schemas.Problems) schemas.Path {
	if text == "" {
		return nil
	}
	path, node := version.Resolve(text, at, problems)
	if node == nil {
		return nil
	}
	if isKeyPath(path) {
		return readKeyPath(path, at, problems)
	} else if isResourceField(path[0].Name) {
		problems.Add(at, path[0].Name+" is the same in every version, and no rule converts it", `remove the rule, or name one label or annotation, as in metadata.labels["tier"]`)
		return nil
	}
	for i, segment := range path {
		if !segment.Each && version.Root.Find(path[:i]).Type == schemas.Map {
			problems.AddDrift(at, fmt.Sprintf("%s is a map, whose keys are all converted alike", path[:i]), fmt.Sprintf("write %s", path[:i].Each()))
			return nil
		}
	}
	return path
}

func countEach(path schemas.Path) (n int) {
	for _, segment := range path {
		if segment.Each {
			n++
		}
	}
	return n
}
