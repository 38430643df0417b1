package scaffold

import (
	"reflect"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// proposal is a rule to print.
type proposal struct {
	Guess
	// cases are the rules that it stands for, if it is a pattern, and notes the lines of comment that list them.
	cases []v1alpha1.Rule
	notes []string
}

func (p *proposal) paths() link { return link{pathOf(p.Rule.From), pathOf(p.Rule.To)} }

// folding makes fewer rules of a step's guesses. It compiles each attempt, and takes only one that changes nothing.
type folding struct {
	project *project
	crd     *schemas.CRD
	// written is the step as the author has it, and own the same as it compiles.
	written, own v1alpha1.Step
	proposals    []*proposal
	outcome
}

// outcome is what the rules do, once the author has confirmed all.
type outcome struct {
	forth, back []convert.Mapping
	// problems count for the fields that aren't explained, such as those below a list.
	problems int
}

func (f *folding) from() *schemas.Version { return f.crd.Version(f.written.From) }

func (f *folding) to() *schemas.Version { return f.crd.Version(f.written.To) }

func (f *folding) hasVersions() bool { return f.from() != nil && f.to() != nil }

func (f *folding) joinsVersionsOf(other *folding) bool {
	return f.written.From == other.written.From && f.written.To == other.written.To
}

func (f *folding) fold() {
	if !f.change(f.proposals, anyOutcome) {
		return
	}
	f.askOfSchemaless()
	sites := f.sites()
	f.foldCodecs()
	f.foldReuse(sites)
	f.foldNamesakes()
	f.foldOneSided()
	f.project.sites = append(f.project.sites, sites...)
}

func (f *folding) stepWith(proposals []*proposal) v1alpha1.Step {
	step := f.own
	step.Rules = slices.Clone(step.Rules)
	for _, p := range proposals {
		step.Rules = append(step.Rules, p.Rule)
	}
	return step
}

func (f *folding) compile(proposals []*proposal, as form) (*convert.Converter, schemas.Problems) {
	steps := reuse.Resolve(f.crd, []v1alpha1.Step{f.stepWith(proposals)}, f.project)
	steps, _ = reuse.Inherit(steps, []v1alpha1.Step{f.own}) // the author's sources needn't be in the project
	return compileStep(f.crd, steps[0], as)
}

func (f *folding) outcomeOf(proposals []*proposal) (o outcome, loads bool) {
	converter, problems := f.compile(proposals, asConfirmed)
	if converter == nil {
		return o, false
	}
	from, to := f.written.From, f.written.To
	return outcome{converter.Explain(from, to), converter.Explain(to, from), len(problems)}, true
}

// change takes other proposals if they load and their outcome is wanted.
func (f *folding) change(proposals []*proposal, wanted func(outcome) bool) bool {
	o, loads := f.outcomeOf(proposals)
	if !loads || !wanted(o) {
		return false
	}
	if _, problems := f.compile(proposals, asMentions); problems.Fatal() { // as the next run will compile them
		return false
	}
	f.proposals, f.outcome = proposals, o
	return true
}

func anyOutcome(outcome) bool { return true }

func (f *folding) replacing(old []*proposal, by *proposal) []*proposal {
	return append(where(f.proposals, func(p *proposal) bool { return !slices.Contains(old, p) }), by)
}

// replace puts one proposal in the place of several, if every field then has the same fate.
func (f *folding) replace(old []*proposal, by *proposal) bool {
	return f.change(f.replacing(old, by), f.equal)
}

func (o outcome) equal(other outcome) bool {
	return o.problems == other.problems &&
		slices.EqualFunc(o.forth, other.forth, sameFate) && slices.EqualFunc(o.back, other.back, sameFate)
}

func sameFate(a, b convert.Mapping) bool {
	return slices.Equal(a.Field, b.Field) && slices.EqualFunc(a.To, b.To, slices.Equal) && a.Codec == b.Codec &&
		a.Keep == b.Keep && a.Unmentioned == b.Unmentioned &&
		(len(a.To) == 0 || a.Rule == nil && b.Rule == nil || reflect.DeepEqual(optionsOf(a.Rule), optionsOf(b.Rule)))
}

// optionsOf returns what a rule says besides where it applies. rule may be nil.
func optionsOf(rule *v1alpha1.Rule) (options v1alpha1.Rule) {
	if rule != nil {
		options = *rule
		options.From, options.To, options.As, options.Recur = "", "", nil, ""
	}
	return options
}

func (f *folding) added() (rules []draft.Rule) {
	slices.SortStableFunc(f.proposals, func(a, b *proposal) int { return inReadingOrder(a.Guess, b.Guess) })
	for _, p := range f.proposals {
		rules = append(rules, draft.Rule{Rule: p.Rule, Comment: append(wrapped(p.Evidence, "; "), p.notes...)})
	}
	return rules
}
