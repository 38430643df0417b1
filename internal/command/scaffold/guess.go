// Package scaffold guesses the rules of a Conversion from the schemas, and leaves undecided what they don't tell.
package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// Guess is a rule with the evidence for it. One that the author must decide has a Todo.
type Guess struct {
	Rule     v1alpha1.Rule
	Evidence string
}

type guesser struct {
	crd      *schemas.CRD
	step     v1alpha1.Step
	from, to *version
	guesses  []Guess

	// What the rules so far leave open.
	gone, added []*field
	differing   []pair
	// goesTo holds the path of each counterpart, and moves each pair of parents that a field goes between.
	goesTo map[string]string
	moves  map[[2]string]bool
	mapped []schemas.Path
}

// Guesses returns the rules that a step lacks. Its versions must be the CRD's.
// The problems are those that keep its own rules from loading.
func Guesses(crd *schemas.CRD, step v1alpha1.Step) ([]Guess, schemas.Problems) {
	g := &guesser{crd: crd, step: step, from: newVersion(crd.Version(step.From)), to: newVersion(crd.Version(step.To))}
	if problems := g.survey(); problems.Fatal() {
		return nil, problems
	}
	// Each rule opens the fields below its two, and is evidence for their neighbours.
	for g.accept(g.differing) || g.accept(choose(g.pairs(func(p pair) bool { return p.sure }))) ||
		g.accept(g.aliases()) {
		g.survey()
	}
	g.ask()
	place := func(guess Guess) string {
		return fmt.Sprint(guess.Rule.Todo != "", guess.Rule.From == "", guess.Rule.From, " ", guess.Rule.To)
	}
	slices.SortStableFunc(g.guesses, func(a, b Guess) int { return cmp.Compare(place(a), place(b)) })
	return g.guesses, nil
}

// compile takes an undecided rule as a mention of its fields.
func (g *guesser) compile(more []Guess) (*convert.Converter, schemas.Problems) {
	step := v1alpha1.Step{From: g.step.From, To: g.step.To}
	rules := slices.Clone(g.step.Rules)
	for _, guess := range slices.Concat(g.guesses, more) {
		rules = append(rules, guess.Rule)
	}
	var targets []v1alpha1.Rule
	for _, rule := range rules {
		if rule.Todo != "" && rule.From != "" {
			if rule.To != "" && !rule.Alias {
				targets = append(targets, v1alpha1.Rule{To: strings.TrimRight(rule.To, "[*]")})
			}
			rule = v1alpha1.Rule{From: strings.TrimRight(rule.From, "[*]")}
		}
		rule.Todo = ""
		step.Rules = append(step.Rules, rule)
	}
	step.Rules = append(step.Rules, targets...)
	return convert.Compile(g.crd, &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: []v1alpha1.Step{step}}})
}

func (g *guesser) survey() schemas.Problems {
	converter, problems := g.compile(nil)
	if converter == nil {
		return problems
	}
	g.gone, g.added, g.differing, g.mapped = nil, nil, nil, nil
	g.goesTo, g.moves = map[string]string{"": ""}, map[[2]string]bool{}
	for _, m := range converter.Explain(g.step.From, g.step.To) {
		if len(m.To) == 1 {
			g.goesTo[m.Field.String()], g.mapped = m.To[0].String(), append(g.mapped, m.To[0])
			g.moves[[2]string{m.Field[:len(m.Field)-1].String(), m.To[0][:len(m.To[0])-1].String()}] = true
		}
		if m.Rival != nil {
			g.differing = append(g.differing, g.samePath(m.Field, m.Rival))
		} else if m.Unmentioned {
			g.gone = appendOpen(g.gone, g.from, m.Field)
		}
	}
	for _, m := range converter.Explain(g.step.To, g.step.From) {
		if m.Unmentioned && m.Rival == nil {
			g.added = appendOpen(g.added, g.to, m.Field)
		}
	}
	return problems
}

func appendOpen(fields []*field, v *version, path schemas.Path) []*field {
	open := v.withFields(path)
	open[0].outermost = true
	return append(fields, open...)
}

func (g *guesser) samePath(from, to schemas.Path) pair {
	for from[len(from)-1].Each && to[len(to)-1].Each &&
		g.from.Root.Find(from[:len(from)-1]).Type == g.to.Root.Find(to[:len(to)-1]).Type {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	p := pair{from: g.from.field(from), to: g.to.field(to), reasons: []string{"the names match"}}
	p.fit = fitOf(p.from, p.to)
	return p
}

func (g *guesser) related(from, to *field) bool {
	parents := [2]string{from.parent().String(), to.parent().String()}
	counterpart, has := g.goesTo[parents[0]]
	return g.moves[parents] || has && counterpart == parents[1]
}

func (g *guesser) inOneScope(from, to *field) bool {
	scope, has := g.goesTo[from.scope().String()]
	return has && scope == to.scope().String()
}

func (g *guesser) pairs(wanted func(pair) bool) (pairs []pair) {
	for _, from := range g.gone {
		for _, to := range g.added {
			if !g.inOneScope(from, to) {
				continue
			}
			if p := weigh(from, to, g.related(from, to)); !p.alien && wanted(p) {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}

// accept adds the pairs that leave no doubt and that load, and reports whether there were any.
func (g *guesser) accept(pairs []pair) bool {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return p.doubt != "" })
	var more []Guess
	for _, p := range pairs {
		more = append(more, p.guesses("")...)
	}
	switch {
	case len(pairs) == 0:
		return false
	case g.loads(more):
		g.guesses = append(g.guesses, more...)
		return true
	case len(pairs) == 1:
		return false
	}
	first, second := g.accept(pairs[:len(pairs)/2]), g.accept(pairs[len(pairs)/2:])
	return first || second
}

func (g *guesser) loads(more []Guess) bool {
	_, problems := g.compile(more)
	rules := validation.NewPath("spec", "steps").Index(0).Child("rules")
	for i := range g.step.Rules { // the author's own are no guess's fault
		problems = slices.DeleteFunc(problems, func(p schemas.Problem) bool {
			return p.Drift && p.Within(rules.Index(i))
		})
	}
	return !slices.ContainsFunc(problems, func(p schemas.Problem) bool {
		return !p.Drift || p.Within(rules) && p.Field.String() != rules.String()
	})
}

var exclusive = regexp.MustCompile(`(?i)mutually exclusive|only one of|` +
	`(can ?not|can't|must not|may not) be (used|set|specified|combined) ` +
	`(in conjunction|in combination|together|along|with|at the same time)`)

var identifier = regexp.MustCompile(`\w+`)

// aliases finds the fields whose description names another that both versions have.
func (g *guesser) aliases() (pairs []pair) {
	for _, from := range g.gone {
		description := from.Structural.Description
		names := func(name string) bool {
			return slices.ContainsFunc(identifier.FindAllString(description, -1), func(text string) bool {
				return split(text).Equal(split(name))
			})
		}
		excludes := exclusive.MatchString(strings.Join(strings.Fields(description), " "))
		parent, _ := schemas.ParsePath(g.goesTo[from.parent().String()])
		if !from.outermost || parent == nil || !excludes && !names("deprecated") {
			continue
		}
		for _, path := range g.mapped {
			if len(path) <= len(parent) || !parent.Covers(path) || path[len(parent):].HasEach() ||
				!names(path[len(parent)].Name) {
				continue
			}
			p := weigh(from, g.to.field(path), true)
			level, _ := compareNames(from, p.to)
			if p.alien || len(p.rules) > 1 || level < shareAWord {
				continue
			}
			if !excludes || level < same {
				p.doubt = cmp.Or(p.doubt, "an alias wins where both fields are set; is that right?")
			}
			p.rules[0].Alias, p.reasons = true, append(p.reasons, "its description names "+path[len(parent)].Name)
			pairs = append(pairs, p)
		}
	}
	return choose(pairs)
}

// ask leaves a question on each field that is still open.
func (g *guesser) ask() {
	asked := slices.Clone(g.differing)
	asked = append(asked, choose(g.pairs(func(p pair) bool {
		return p.sure || p.score >= 3 ||
			p.from.outermost && p.to.outermost &&
				(p.score >= 1.75 && g.related(p.from, p.to) || p.score >= 2.5 || g.alone(p))
	}))...)
	for _, p := range g.aliases() {
		if !slices.ContainsFunc(asked, p.excludes) {
			asked = append(asked, p)
		}
	}
	for _, p := range asked {
		p.rules = p.rules[:1]
		g.guesses = append(g.guesses,
			p.guesses(cmp.Or(p.doubt, "are these one field? If not, give each a rule of its own"))...)
	}
	g.survey()
	for _, f := range slices.Concat(g.gone, g.added) {
		rule, other, key := v1alpha1.Rule{From: f.path.String()}, g.to, "to"
		if f.in == g.to {
			rule, other, key = v1alpha1.Rule{To: f.path.String()}, g.from, "from"
		}
		rule.Todo = fmt.Sprintf("add `%s` if it moved; if not, it is kept", key)
		if f.outermost {
			g.guesses = append(g.guesses, Guess{rule, "nothing in " + other.Name + " is clearly the same"})
		}
	}
}

// alone reports whether two fields are the only open ones of their type in their parents.
func (g *guesser) alone(p pair) bool {
	only := func(f *field, among []*field) bool {
		return !slices.ContainsFunc(among, func(other *field) bool {
			return other != f && other.Type == f.Type && slices.Equal(other.parent(), f.parent())
		})
	}
	return g.related(p.from, p.to) && p.from.Type == p.to.Type && only(p.from, g.gone) && only(p.to, g.added)
}
