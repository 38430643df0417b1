package learn

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

type field = probe.Field

// link is a field of each version of a step, From first. One is nil in a rule with one path.
type link [2]*field

// rule is one with its fields.
type rule struct {
	v1alpha1.Rule
	fields link
	// unsaid says that no codec is known for its two fields, so that they are kept until the author gives one.
	unsaid bool
	// aside says that it only holds a todo, and wouldn't load.
	aside bool
	// fills are the CEL for the value that each version gets in place of none.
	fills   [2]string
	example *probe.Mismatch
}

func ruleFor(k link) rule {
	r := rule{fields: k}
	if k[0] != nil {
		r.From = k[0].String()
	}
	if k[1] != nil {
		r.To = k[1].String()
	}
	return r
}

// learner learns one step. Whatever it has two of is by the side of the step, From first.
type learner struct {
	*course
	// step has no rules. written is the author's, or nil.
	step    v1alpha1.Step
	written *v1alpha1.Step
	sides   [2]*probe.Survey

	rules     []rule
	converter *convert.Converter
	// partner has each field's counterpart, whether a rule names it or not.
	partner map[*field]*field
	// remarks are todos that are about no field.
	remarks []rule
	losses  []probe.Loss

	// examples have each shown a mismatch, and unexplained are those that still do.
	fresh, examples [2][]*probe.Trial
	unexplained     []probe.Mismatch
	// shown are examples for the rules that give a schemaless field its schema.
	shown [2][]*probe.Trial
	// open are the fields of the rules that have a todo.
	open []Place

	// literal are the rules before they were folded. digest is of what they make of the witnesses.
	literal   []rule
	witnesses [2][]*probe.Trial
	digest    *[sha256.Size]byte
}

func (l *learner) survey() {
	if l.sides[0] == nil {
		up := probe.Explore(l.Box, l.CRD, l.CRD.Version(l.step.From), l.CRD.Version(l.step.To), l.Samples, l.Seed)
		l.sides = [2]*probe.Survey{up, up.Back}
	}
}

func (l *learner) learn() {
	l.survey()
	l.findAnnotations()
	l.findTexts()
	t := l.trace()
	// Only From can have an alias.
	if l.written == nil && t.extras(1) > t.extras(0) {
		l.step.From, l.step.To, l.sides = l.step.To, l.step.From, [2]*probe.Survey{l.sides[1], l.sides[0]}
		l.fresh = [2][]*probe.Trial{l.fresh[1], l.fresh[0]}
		t = l.trace()
	}
	l.losses = slices.Concat(l.sides[0].Losses(), l.sides[1].Losses())
	l.writeRules(t)
	l.findEmpties()
	l.repair()
	if l.lend(nil) {
		l.repair()
	}
}

func (l *learner) sideOf(f *field) int { return slices.Index(l.sides[:], f.Survey) }

// linked puts a field and one of the other version in order. other may be nil.
func (l *learner) linked(f, other *field) link {
	if l.sideOf(f) == 0 {
		return link{f, other}
	}
	return link{other, f}
}

func (l *learner) trials(side int) []*probe.Trial {
	return slices.Concat(l.sides[side].Trials, l.sides[side].Real, l.examples[side], l.fresh[side])
}

// working returns the step as it loads, and for each of its rules the position of the one that it stands for.
func (l *learner) working(rules []rule) (step v1alpha1.Step, origins []int) {
	step = l.step
	for i, r := range rules {
		r.Todo = ""
		forms := []v1alpha1.Rule{r.Rule}
		if r.unsaid {
			forms = []v1alpha1.Rule{{From: r.From}, {To: r.To}}
		}
		if r.aside {
			forms = nil
		}
		for _, form := range forms {
			step.Rules, origins = append(step.Rules, form), append(origins, i)
		}
	}
	return step, origins
}

// compile returns the problems of the step alone. The converter may be nil.
func (l *learner) compile(rules []rule) (*convert.Converter, schemas.Problems) {
	step, _ := l.working(rules)
	doc := l.resolved(&v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: []v1alpha1.Step{step}}})
	converter, problems := convert.Compile(l.CRD, doc)
	return converter, slices.DeleteFunc(problems, func(p schemas.Problem) bool {
		return p.Field.String() == "spec.steps"
	})
}

var inRule = regexp.MustCompile(`\.rules\[(\d+)\]`)

// writeRules leaves out of each further try the pairs of fields whose rule hasn't loaded.
func (l *learner) writeRules(t *trace) {
	refused := map[link]bool{}
	for {
		l.rules, l.partner = t.write(refused)
		converter, problems := l.compile(l.rules)
		_, origins := l.working(l.rules)
		before := len(refused)
		for _, p := range problems {
			if match := inRule.FindStringSubmatch(p.Field.String()); match != nil {
				i, _ := strconv.Atoi(match[1]) // it is digits
				refuse(refused, l.rules[origins[i]].fields)
			}
		}
		if len(refused) > before {
			continue
		}
		if l.converter = converter; converter == nil {
			l.rules = nil
			l.converter, _ = l.compile(nil)
		}
		for _, p := range problems {
			l.remark(p.Message+"; "+p.Fix, nil)
		}
		return
	}
}

// refuse goes on to the lists around two fields, if those have been refused before or are items.
func refuse(refused map[link]bool, k link) {
	for k[0] != nil && k[1] != nil && (refused[k] || k[0].IsItem() || k[1].IsItem()) {
		refused[k] = true
		k = link{collectionAround(k[0]), collectionAround(k[1])}
	}
	refused[k] = true
}

func collectionAround(f *field) *field {
	if around := collectionsAround(f); around != nil {
		return around[len(around)-1]
	}
	return nil
}

// collectionsAround returns the lists and maps that f lies in, outermost first.
func collectionsAround(f *field) (around []*field) {
	for f = f.Parent; f != nil; f = f.Parent {
		if f.Items != nil {
			around = slices.Insert(around, 0, f)
		}
	}
	return around
}

// outward returns f and the fields around it, without the root.
func outward(f *field) (fields []*field) {
	for ; f.Parent != nil; f = f.Parent {
		fields = append(fields, f)
	}
	return fields
}

func leavesOf(f *field) []*field {
	return slices.DeleteFunc(f.All(), func(g *field) bool { return !g.IsLeaf() })
}
