package compile

import (
	"fmt"
	"slices"
	"strings"

	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// rule is one whose paths were found in the schemas.
type rule struct {
	*plan.Rule
	fromPath, toPath schemas.Path // nil for a side that it doesn't name, or that wasn't found
	pattern          string       // the path with ** that it is a case of
	inLoop           bool         // it is a copy, for the items of a list that recurs
	// like are the paths of the objects that a rule with recur names, in each version.
	like [2]schemas.Path
	// loop marks the copy of such a rule within its own items.
	loop   *rule
	broken bool // it only counts as a mention of its fields
}

func (r *rule) namesMetadata() bool { return plan.InMetadata(r.fromPath) || plan.InMetadata(r.toPath) }

// readRules makes the two sides, and returns the rules with all those that they stand for.
func (l *linker) readRules(written []v1alpha1.Rule, from, to *schemas.Version) (rules []*rule) {
	var recurring []*rule
	var patterns []*plan.Rule
	for i, doc := range written {
		if strings.Contains(doc.From+doc.To, anywhere) {
			patterns = append(patterns, &plan.Rule{Rule: doc, At: l.at.Index(i)})
			continue
		}
		r := l.readRule(doc, from, to, l.at.Index(i))
		rules = append(rules, r)
		r.broken = r.broken || r.Recur != "" && !l.readRecur(r, from, to, recurring)
		if r.Recur != "" && !r.broken {
			recurring = append(recurring, r)
		}
	}
	rules, wide := l.unroll(rules, recurring, from, to)
	// The longest pattern is the most specific.
	slices.SortStableFunc(patterns, func(a, b *plan.Rule) int { return len(b.From+b.To) - len(a.From+a.To) })
	for _, pattern := range patterns {
		rules = append(rules, l.cases(pattern, &wide[0], &wide[1], rules)...)
	}
	return rules
}

func (l *linker) readRule(doc v1alpha1.Rule, from, to *schemas.Version, at *validation.Path) *rule {
	before, named := len(*l.Problems), codec.One(&doc)
	r := &rule{Rule: &plan.Rule{Rule: doc, At: at, Codec: named.Name}}
	if r.Codec == "" && r.Absent != nil {
		r.Codec = "absent"
	}
	r.fromPath = l.readPath(doc.From, from, at.Child("from"))
	r.toPath = l.readPath(doc.To, to, at.Child("to"))
	checkForm(r.Rule, l.Problems)
	plain := r.TwoSided() && !r.Alias && r.Absent == nil && named.Extent != codec.Fields && r.Fields == nil
	switch {
	case len(*l.Problems) > before:
	case r.TwoSided() && countEach(r.fromPath) != countEach(r.toPath):
		l.Problems.Add(at.Child("to"), fmt.Sprintf("%s and %s have different numbers of [*]", r.fromPath, r.toPath),
			"an item maps to an item, so give both the same number")
	case r.namesMetadata() && !plain:
		l.Problems.Add(at,
			"a label or an annotation converts to one field, with no alias, absent, split, wrap or fields",
			"give from, to, and at most a codec such as text")
	}
	r.broken = len(*l.Problems) > before
	return r
}

func (l *linker) readPath(text string, version *schemas.Version, at *validation.Path) schemas.Path {
	if text == "" {
		return nil
	}
	path, node := version.Resolve(text, at, l.Problems)
	switch {
	case node == nil:
		return nil
	case plan.InMetadata(path) && isUsersName(path[2].Name):
		return path
	case plan.InMetadata(path):
		l.Problems.Add(at, path[2].Name+" can't be the name of a label or an annotation of yours",
			"write it like example.com/name")
		return nil
	case plan.IsResourceField(path[0].Name):
		l.Problems.Add(at, path[0].Name+" is the same in every version, and no rule converts it",
			`remove the rule, or name one label or annotation, as in metadata.labels["tier"]`)
		return nil
	}
	for i, segment := range path {
		if !segment.Each && version.Root.Find(path[:i]).Type == schemas.Map {
			l.Problems.AddDrift(at, fmt.Sprintf("%s is a map, whose keys are all converted alike", path[:i]),
				fmt.Sprintf("write %s", path[:i].Each()))
			return nil
		}
	}
	return path
}

// isUsersName reports whether a label or an annotation can have a name, and it isn't Ferry's.
func isUsersName(name string) bool {
	return len(utilvalidation.IsQualifiedName(name)) == 0 && !kept.Is(name)
}

func countEach(path schemas.Path) int {
	return len(slices.DeleteFunc(slices.Clone(path), func(segment schemas.Segment) bool { return !segment.Each }))
}

// namesOf has plan.AnyItem for each [*].
func namesOf(path schemas.Path) (names []string) {
	for _, segment := range path {
		names = append(names, segment.Name)
	}
	return names
}
