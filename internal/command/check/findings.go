package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/scaffold"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Finding is a broken law, or else a likely mistake.
type Finding struct {
	schemas.Problem
	Broken bool
	// Example is a small object that shows it, shrunk from the one of Seed.
	Example map[string]any
	Seed    uint64
}

// In places the finding in its Conversion.
func (f Finding) In(source *manifest.Document) manifest.Finding {
	placed := source.Finding(f.Field, f.Message, f.Fix)
	placed.Example, placed.Seed = manifest.YAML(f.Example), f.Seed
	return placed
}

// enough is the number of objects from which "never" and "mostly" are concluded.
const enough = 10

// judge turns the tallies of a route into findings.
func (r *run) judge(route *route) (findings []Finding) {
	steps := field.NewPath("spec", "steps")
	if route.step >= 0 {
		steps = steps.Index(route.step)
	}
	for _, law := range r.subjects(route, broken) {
		f, detail := r.example(route, signal{broken, law})
		f.Broken, f.Field = true, steps
		f.Message = fmt.Sprintf("from %s through %s, %s", route.from.Name, route.to.Name, detail)
		findings = append(findings, f)
	}
	if route.step < 0 {
		return findings
	}
	for _, paths := range byEnding(r.subjects(route, invalid)) {
		path := paths[0]
		f, detail := r.example(route, signal{invalid, path})
		if len(paths) > 1 {
			detail += fmt.Sprintf(" (and at %d more paths that end alike)", len(paths)-1)
		}
		f.Problem = schemas.Problem{
			Field: cmp.Or(route.ruleFor(path), steps),
			Message: fmt.Sprintf("what is valid in %s can be invalid in %s: %s",
				route.from.Name, route.to.Name, detail),
			Fix: "correct the rule, or make the two schemas agree",
		}
		findings = append(findings, f)
	}
	for _, m := range route.ruled {
		findings = append(findings, r.judgeRule(route, m)...)
	}
	if r.Conversion.Spec.Steps[route.step].From == route.from.Name {
		findings = append(findings, r.secondOpinion(route, steps)...)
	}
	return findings
}

// byEnding groups paths by their last two names, as a type that is used in many places has the same fault in each.
func byEnding(paths []string) (groups [][]string) {
	index := map[string]int{}
	for _, path := range paths {
		names := strings.Split(path, ".")
		ending := strings.Join(names[max(0, len(names)-2):], ".")
		if _, seen := index[ending]; !seen {
			index[ending], groups = len(groups), append(groups, nil)
		}
		groups[index[ending]] = append(groups[index[ending]], path)
	}
	return groups
}

// ruleFor returns the nearest rule that names a target's field or one of its parents, or nil.
func (r *route) ruleFor(text string) *field.Path {
	path, _ := schemas.ParsePath(text)
	for ; len(path) > 0; path = path[:len(path)-1] {
		if m := r.back[path.String()]; m.At != nil {
			return m.At
		}
	}
	return nil
}

// example shrinks the first object that showed a signal.
func (r *run) example(route *route, s signal) (f Finding, detail string) {
	g := generate.New(0)
	f.Seed = r.tallies[route][s].seed
	f.Example = generate.Shrink(r.object(g, route.from, f.Seed), func(in object) bool {
		_, shows := r.try(g, route, in, f.Seed)[s]
		return shows
	})
	return f, r.try(g, route, f.Example, f.Seed)[s]
}

// having is a finding with an object that has just one field.
func (r *run) having(v *schemas.Version, path schemas.Path, p schemas.Problem) Finding {
	has := func(in object) bool { return first(path, in) != nil }
	return Finding{Problem: p, Example: generate.Shrink(generate.New(0).Object(r.CRD, v, path), has)}
}

func (r *run) judgeRule(there *route, m convert.Mapping) (findings []Finding) {
	subject, up := m.Field.String(), r.Conversion.Spec.Steps[there.step].From == there.from.Name
	times := func(k kind) int { return r.tallies[there][signal{k, subject}].count }
	timesBack := func(k kind) int {
		i := slices.IndexFunc(r.routes[there.to], func(back *route) bool { return back.to == there.from })
		if i < 0 || len(m.To) == 0 {
			return 0
		}
		return r.tallies[r.routes[there.to][i]][signal{k, m.To[0].String()}].count
	}
	// In a message, {detail} stands for what the example shows.
	report := func(k kind, message, fix string) {
		f, detail := r.example(there, signal{k, subject})
		f.Problem = schemas.Problem{Field: m.At, Message: strings.Replace(message, "{detail}", detail, 1), Fix: fix}
		findings = append(findings, f)
	}
	mostlyInexact := 2*times(inexact) > times(fired) && 2*timesBack(inexact) > timesBack(fired)
	switch {
	case times(fired) == 0 && times(leftOut) >= enough:
		report(leftOut, fmt.Sprintf("the rule never fires from %s to %s: it left out each %s of %d objects",
			there.from.Name, there.to.Name, subject, times(leftOut)), "correct its codec")
	case up && m.Codec == "cel" && times(fired) >= enough && mostlyInexact:
		report(inexact, "up and down disagree, so that most values must be kept in both directions: "+
			"{detail}, which comes back as another", "make one undo the other")
	case up && times(leftOut) > 0 && timesBack(leftOut) > 0 &&
		there.from.Root.Find(m.Field).Enum() != nil && there.to.Root.Find(m.To[0]).Enum() != nil:
		report(leftOut, "each version has a value of "+subject+" that the other can't show, such as {detail}",
			"if two of them mean the same, add that pair to values")
	}
	if times(otherDefault) > 0 && up {
		report(otherDefault, "the default {detail}", "correct the codec, unless the default is meant to change")
	}
	if times(letGo) > 0 && m.Field[0].Name != "status" {
		report(letGo, fmt.Sprintf("a write through %s erases %s", there.to.Name, subject),
			"remove keep: false, unless nobody needs that value")
	}
	if !up {
		return findings
	}
	for i, pair := range m.Rule.Values {
		sameTo := func(other v1alpha1.ValuePair) bool { return bytes.Equal(other.To.Raw, pair.To.Raw) }
		if slices.ContainsFunc(m.Rule.Values[:i], sameFrom(pair)) && slices.ContainsFunc(m.Rule.Values[:i], sameTo) {
			findings = append(findings, r.having(there.from, m.Field, schemas.Problem{
				Field:   m.At.Child("values").Index(i),
				Message: "the pair never fires: earlier ones match both its values", Fix: "correct it, or remove it",
			}))
		}
	}
	return findings
}

func sameFrom(pair v1alpha1.ValuePair) func(v1alpha1.ValuePair) bool {
	return func(other v1alpha1.ValuePair) bool { return bytes.Equal(other.From.Raw, pair.From.Raw) }
}

// secondOpinion names the rules that go against what the schemas clearly say.
// Kept values would hide those from every round trip.
func (r *run) secondOpinion(route *route, step *field.Path) (findings []Finding) {
	// A step with no rules has no mistakes.
	guesses, _ := scaffold.Guesses(r.CRD, v1alpha1.Step{From: route.from.Name, To: route.to.Name})
	for _, guess := range guesses {
		want := guess.Rule
		m, found := route.forth[want.From]
		if want.Todo != "" || !found || m.Holder || m.Codec == "cel" || m.Codec == "split" {
			continue
		}
		target, _ := schemas.ParsePath(want.To)
		got, suggestion := cmp.Or(m.Rule, &v1alpha1.Rule{}), ""
		differs := func(a, b string) bool { return a != "" && b != "" && a != b }
		switch {
		case len(m.To) == 0 || !target.Covers(m.To[0]) && !m.To[0].Covers(target):
			suggestion = "to: " + want.To
		case differs(got.Duration, want.Duration):
			suggestion = "duration: " + want.Duration
		case differs(got.KeyBy, want.KeyBy):
			suggestion = "keyBy: " + want.KeyBy
		case differs(got.Wrap, want.Wrap):
			suggestion = "wrap: " + want.Wrap
		}
		for _, pair := range want.Values {
			i := slices.IndexFunc(got.Values, sameFrom(pair))
			if i >= 0 && !bytes.Equal(got.Values[i].To.Raw, pair.To.Raw) {
				suggestion = cmp.Or(suggestion, fmt.Sprintf("{from: %s, to: %s}", pair.From.Raw, pair.To.Raw))
			}
		}
		if suggestion != "" {
			findings = append(findings, r.having(route.from, m.Field, schemas.Problem{
				Field:   cmp.Or(m.At, step),
				Message: fmt.Sprintf("for %s the schemas suggest `%s` (%s)", want.From, suggestion, guess.Evidence),
				Fix:     "use that, unless you know better",
			}))
		}
	}
	return findings
}
