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
	"github.com/crdferry/ferry/internal/language/reuse"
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
	// opened says that rules go on below it, and spelt is then the schema of what its text spells.
	opened bool
	spelt  *schemas.Node
	// followed marks a case of a pattern below a parent that has moved.
	followed bool
}

// versions are those of a step, From first.
type versions = [2]schemas.Version

func (r *rule) paths() [2]schemas.Path { return [2]schemas.Path{r.fromPath, r.toPath} }

func (r *rule) namesMetadata() bool { return plan.InMetadata(r.fromPath) || plan.InMetadata(r.toPath) }

// readRules makes the two sides, and returns the rules with all those that they stand for.
func (l *linker) readRules(step v1alpha1.Step) (rules []*rule) {
	written, wide := l.outside.Expand(l.plan.CRD, step, l.at, l.Problems)
	written = keepUnresolved(written)
	named, spelt := spellTexts(written, wide)
	var recurring []*rule
	var patterns []*pattern
	for i, doc := range written {
		base := &plan.Rule{Rule: doc.Rule, At: l.at.Index(doc.Index)}
		if doc.CEL != nil {
			base.Tables = l.outside.Tables(doc.Tables)
		}
		if strings.Contains(doc.From+doc.To, reuse.Anywhere) {
			patterns = append(patterns, &pattern{Rule: base, reused: doc.Reused})
			continue
		}
		if doc.Reused && !declared(named, doc.Paths()) {
			continue
		}
		r := l.readRule(*base, named)
		r.spelt, rules = spelt[i], append(rules, r)
		r.broken = r.broken || r.Recur != "" && !l.readRecur(r, &wide, recurring)
		if r.Recur != "" && !r.broken {
			recurring = append(recurring, r)
		}
	}
	rules = unroll(rules, recurring, &wide)
	l.FromSide = newSide(l.plan.CRD.Version(step.From), wide[0].Root, 0)
	l.ToSide = newSide(l.plan.CRD.Version(step.To), wide[1].Root, 1)
	l.markTrees(rules, recurring)
	return l.withCases(rules, patterns, wide)
}

// declared reports whether the schemas have each of two paths that isn't nil, with no single key of a map in it.
func declared(versions versions, paths [2]schemas.Path) bool {
	for side, path := range paths {
		node := versions[side].Root
		for _, segment := range path {
			if segment.Each {
				node = node.Items
			} else {
				node = node.Fields[segment.Name]
			}
			if node == nil {
				return false
			}
		}
	}
	return true
}

func (l *linker) readRule(written plan.Rule, in versions) *rule {
	before, named, at := len(*l.Problems), codec.One(&written.Rule), written.At
	r := &rule{Rule: &written}
	r.Codec = named.Name
	if r.Codec == "" && r.Copy != "" {
		r.Codec = "copy"
	}
	if r.Codec == "" && r.Absent != nil {
		r.Codec = "absent"
	}
	r.fromPath = l.readPath(r.From, &in[0], at.Child("from"))
	r.toPath = l.readPath(r.To, &in[1], at.Child("to"))
	checkForm(r.Rule, l.Problems)
	plain := r.TwoSided() && !r.Alias && r.Absent == nil && named.Extent != codec.Fields && r.Fields == nil
	if len(*l.Problems) == before && r.namesMetadata() && (!plain || r.Copy != "") {
		l.Problems.Add(at,
			"a label or an annotation needs one field in the other version, and goes only with a codec of one value",
			"give from, to, and at most a codec such as text; for more, use legacies with a name that ends with *")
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
