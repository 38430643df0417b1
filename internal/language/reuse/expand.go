// Package reuse writes out the rules that a step has by way of as, and gathers all that a step takes from other CRDs:
// their rules, their schemas and their labels. A step that carries those compiles by itself, on any replica.
package reuse

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// Rule is one that a step has written, or has by reuse.
type Rule struct {
	v1alpha1.Rule
	// Index is that of the written rule that it is, or that brings it.
	Index int
	// Reused says that it holds only where the schemas have its paths.
	Reused bool
	// Unresolved says that its source is missing, so that its fields are kept whole.
	Unresolved bool
	// Tables are those of the step that has written it.
	Tables []v1alpha1.Table

	from, to schemas.Path
	// likes are the paths whose schemas its fields get if they have none.
	likes []subtree
}

// Paths returns those in From and in To. One that is missing or malformed is nil.
func (r *Rule) Paths() [2]schemas.Path { return [2]schemas.Path{r.from, r.to} }

// subtree is a path of some CRD with its counterpart. The CRD of the step that is expanded is "".
type subtree struct {
	crd      string
	from, to schemas.Path
}

// mostRules bounds what paths that reuse each other can multiply to.
const mostRules = 100_000

type expander struct {
	*Outside
	step    v1alpha1.Step
	crd     *schemas.CRD
	stack   []string
	written int
}

// mistake is a problem with some rule's as.
type mistake struct {
	message, fix string
	drift        bool
}

// Expand returns the rules of a step, and its two versions with a schema for each schemaless field that has as.
func (o *Outside) Expand(
	crd *schemas.CRD, step v1alpha1.Step, at *field.Path, problems *schemas.Problems,
) ([]Rule, [2]schemas.Version) {
	e := &expander{Outside: o, step: step, crd: crd}
	rules := e.rulesOf("", nil, func(i int, m *mistake) {
		*problems = append(*problems,
			schemas.Problem{Field: at.Index(i).Child("as"), Message: m.message, Fix: m.fix, Drift: m.drift})
	})
	return rules, e.lendSchemas(rules)
}

func (e *expander) source(crd string) *Source {
	if crd == "" {
		return &Source{Rules: e.step.Rules, Tables: e.step.Tables}
	}
	return e.sourceOf(crd, e.step)
}

// rulesOf returns the rules of a CRD's step. Of those with as, it writes out the ones that bear on a path, or with nil
// all. report hears of each that it can't.
func (e *expander) rulesOf(crd string, path schemas.Path, report func(int, *mistake)) []Rule {
	source := e.source(crd)
	rules, reusing := make([]Rule, len(source.Rules)), []int(nil)
	for i, written := range source.Rules {
		r := Rule{Rule: written, Index: i, Tables: source.Tables, from: parse(written.From), to: parse(written.To)}
		rules[i] = r
		sound := r.As != nil && r.from != nil && r.to != nil && !strings.Contains(r.From+r.To, Anywhere)
		if sound && (path == nil || r.from.Covers(path) || path.Covers(r.from)) {
			reusing = append(reusing, i)
		}
	}
	// The deepest comes first, as it is the most specific.
	slices.SortStableFunc(reusing, func(a, b int) int {
		return cmp.Or(len(rules[b].from)-len(rules[a].from), cmp.Compare(rules[a].From, rules[b].From))
	})
	for _, i := range reusing {
		copies, m := e.reuse(crd, &rules[i])
		if m != nil {
			rules[i].Unresolved = true
			report(i, m)
		}
		own := rules[:len(source.Rules)]
		for _, copied := range copies {
			if !slices.ContainsFunc(own, func(r Rule) bool { return r.Index != i && r.overrides(&copied, &rules[i]) }) {
				rules = append(rules, copied)
			}
		}
	}
	return rules
}

// overrides reports whether a written rule takes the place of one that another brings.
func (r *Rule) overrides(copied, bringer *Rule) bool {
	whole := r.From == "" || r.To == "" || r.CEL != nil && r.Fields == nil || r.Func != "" || r.As != nil
	takes := func(own, theirs, root schemas.Path) bool {
		return Inside(own, root) && (slices.Equal(own, theirs) || whole && Inside(theirs, own))
	}
	return r.Copy != "up" && copied.Copy != "up" && takes(r.from, copied.from, bringer.from) ||
		r.Copy != "down" && copied.Copy != "down" && !r.Alias && !copied.Alias && takes(r.to, copied.to, bringer.to)
}

// reuse returns the rules that r brings. It gives r itself the codec of the path that it names.
func (e *expander) reuse(within string, r *Rule) (copies []Rule, m *mistake) {
	like := subtree{crd: cmp.Or(r.As.CRD, within), from: parse(r.As.Path), to: parse(r.As.To)}
	if like.crd == e.crd.Name {
		like.crd = ""
	}
	if m := e.check(like, r.As); m != nil {
		return nil, m
	}
	e.stack = append(e.stack, like.crd+" "+like.from.String())
	rules := e.rulesOf(like.crd, like.from, func(_ int, inner *mistake) { m = cmp.Or(m, inner) })
	e.stack, e.written = e.stack[:len(e.stack)-1], e.written+len(rules)
	if m != nil {
		return nil, m
	}
	if like.to == nil {
		like.to = counterpart(rules, like.from)
	}
	if !e.has(like.crd, e.step.To, like.to) {
		return nil, &mistake{fmt.Sprintf("%s has no counterpart %s in %s", like.from, like.to, e.step.To),
			"name its counterpart in as.to", true}
	}
	r.likes = []subtree{like}
	for _, source := range rules {
		for _, copied := range source.moved(like, r) {
			if slices.Equal(copied.from, r.from) && slices.Equal(copied.to, r.to) {
				r.adopt(copied)
			} else {
				copies = append(copies, copied)
			}
		}
	}
	return copies, nil
}

func (e *expander) check(like subtree, as *v1alpha1.As) *mistake {
	switch {
	case like.from == nil || as.To != "" && like.to == nil || strings.Contains(as.Path+as.To, Anywhere):
		return &mistake{message: "as needs the path of one field", fix: "write it like {path: spec.template}"}
	case slices.Contains(e.stack, like.crd+" "+like.from.String()):
		return &mistake{
			message: fmt.Sprintf("the rules of %s lead back to themselves", like.from), fix: "for a tree, use recur",
		}
	case e.written > mostRules:
		return &mistake{message: fmt.Sprintf("the step reuses over %d rules", mostRules), fix: "use patterns"}
	case e.source(like.crd) == nil:
		return &mistake{
			fmt.Sprintf("%s has no working Conversion with a step from %s to %s", like.crd, e.step.From, e.step.To),
			"add that CRD and its Conversion, or correct them", true,
		}
	case !e.has(like.crd, e.step.From, like.from):
		return &mistake{
			fmt.Sprintf("%s is not in the schema of %s of %s", like.from, e.step.From, cmp.Or(like.crd, e.crd.Name)),
			"correct the path", true,
		}
	}
	return nil
}

func counterpart(rules []Rule, path schemas.Path) schemas.Path {
	moves := Moves{}
	for _, r := range rules {
		if !slices.Contains(r.from, anywhere) {
			moves.Add(&r.Rule, r.from, r.to)
		}
	}
	return moves.Images(path)[0]
}

// moved returns what a rule says of a subtree, for the fields of another rule.
func (r Rule) moved(like subtree, to *Rule) (copies []Rule) {
	r.Index, r.Reused = to.Index, true
	if r.Recur != "" {
		tree, found := Below(parse(r.Recur), like.from)
		if !found {
			return nil
		}
		r.Recur = spell(slices.Concat(to.from, tree))
	}
	fromDeep, fromExact := relative(r.from, like.from)
	toDeep, toExact := relative(r.to, like.to)
	for _, rest := range [][2]schemas.Path{{fromDeep, toDeep}, {fromExact, toExact}} {
		if r.From != "" && rest[0] == nil || r.To != "" && rest[1] == nil || r.From+r.To == "" {
			continue
		}
		copied := r
		if r.From != "" {
			copied.from = slices.Concat(to.from, rest[0])
		}
		if r.To != "" {
			copied.to = slices.Concat(to.to, rest[1])
		}
		copied.From, copied.To = spell(copied.from), spell(copied.to)
		if len(rest[0])+len(rest[1]) > 0 || r.From != "" && r.To != "" {
			copies = append(copies, copied)
		}
	}
	return copies
}

// adopt takes the keys of the rule for the reused path itself, unless r has a codec or the like of its own.
func (r *Rule) adopt(source Rule) {
	r.likes = append(r.likes, source.likes...)
	bare := v1alpha1.Rule{
		From: r.From, To: r.To, As: r.As, Keep: r.Keep, OmitEmpty: r.OmitEmpty, Alias: r.Alias, Fallback: r.Fallback,
	}
	if !reflect.DeepEqual(r.Rule, bare) || source.Copy != "" {
		return
	}
	r.Rule, r.Tables = source.Rule, source.Tables
	r.From, r.To, r.As, r.Alias, r.Fallback = bare.From, bare.To, bare.As, bare.Alias, bare.Fallback
	r.Keep, r.OmitEmpty = cmp.Or(bare.Keep, r.Keep), cmp.Or(bare.OmitEmpty, r.OmitEmpty)
}
