package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Finding is an error, or all that one likely mistake causes.
type Finding struct {
	schemas.Problem
	// Broken marks an error, such as a broken law.
	Broken bool
	// Name is empty for what is no warning about the rules.
	Name Name
	// Cases are the fields that show it. The message and the example are of the first.
	Cases []Case
	// Reason is that of the acceptance, if one applies.
	Reason string
	// Example is a small object that shows it, shrunk from the one of Seed.
	Example map[string]any
	Seed    uint64
}

// Case is one field of a finding.
type Case struct {
	Path   string `json:"path"`
	Detail string `json:"detail,omitempty"`
	// Objects counts those that show it. It is 0 for what the rules and the schemas show by themselves.
	Objects int `json:"objects,omitempty"`
}

// In places the finding in a document.
func (f Finding) In(source *manifest.Document) manifest.Finding {
	placed := source.Finding(f.Field, f.Message, f.Fix)
	if f.Name != "" {
		placed.Message += " [" + string(f.Name) + "]"
	}
	if f.Example != nil {
		placed.Example, placed.Seed = manifest.YAML(f.Example), f.Seed
	}
	return placed
}

// ExampleLine returns the example on one line, without its kind, or nothing if there is none.
func (f Finding) ExampleLine() string {
	if f.Example == nil {
		return ""
	}
	rest := maps.Clone(f.Example)
	delete(rest, "kind")
	return asJSON(rest)
}

// observation is a warning about one field.
type observation struct {
	name  Name
	route *route
	// In the message, {detail} stands for what the example shows.
	schemas.Problem
	// signal is what objects have shown of the field. Without a tally, the rules show it, and only the subject counts.
	signal
	tally
	// quiet marks what is worth a warning only for an object that the user gave.
	quiet bool
}

// cause is what the observations of one finding share.
type cause struct {
	name         Name
	route        *route
	rule, reason string
}

// findings makes one of each cause, worst first.
func (r *run) findings(observed []observation) (warnings, accepted []Finding) {
	slices.SortStableFunc(observed, func(a, b observation) int {
		return cmp.Or(a.name.Rank()-b.name.Rank(), cmp.Compare(a.seed, b.seed))
	})
	var causes []cause
	byCause := map[cause][]observation{}
	for _, o := range observed {
		c := cause{o.name, o.route, o.Field.String(), r.acceptances.reasonFor(o.name, o.subject)}
		if o.quiet {
			continue
		}
		if o.name == requiredField || o.name == stricterSchema { // the cause is the target's schema
			c.rule = ""
		}
		if byCause[c] == nil {
			causes = append(causes, c)
		}
		byCause[c] = append(byCause[c], o)
	}
	for _, c := range causes {
		if f := r.finding(byCause[c], c.reason); c.reason == "" {
			warnings = append(warnings, f)
		} else {
			accepted = append(accepted, f)
		}
	}
	return warnings, accepted
}

func (r *run) finding(observed []observation, reason string) Finding {
	lead := observed[0]
	f, detail := Finding{Problem: lead.Problem, Name: lead.name, Reason: reason}, lead.detail
	switch {
	case reason != "": // shrinking is slow, and nobody needs the example
	case lead.count > 0:
		f.Seed = lead.seed
		f.Example, detail = r.example(lead.route, lead.signal)
	default:
		f.Example = r.having(lead.route.from, lead.subject)
	}
	for _, o := range observed {
		f.Cases = append(f.Cases, Case{o.subject, o.detail, o.count})
	}
	var counts []string
	if lead.count > 0 {
		counts = append(counts, "in "+counted(lead.count, "object"))
	}
	if len(observed) > 1 {
		counts = append(counts, "and at "+counted(len(observed)-1, "more field"))
	}
	f.Message = strings.Replace(f.Message, "{detail}", detail, 1)
	if counts != nil {
		f.Message += " (" + strings.Join(counts, ", ") + ")"
	}
	return f
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (r *run) brokenLaws(route *route) (findings []Finding) {
	for _, law := range r.subjects(route, broken) {
		s := signal{broken, law}
		example, detail := r.example(route, s)
		message := fmt.Sprintf("from %s through %s, %s", route.from.Name, route.to.Name, detail)
		findings = append(findings, Finding{
			Problem: schemas.Problem{Field: route.at(), Message: message},
			Broken:  true, Example: example, Seed: r.tallies[route][s].seed,
		})
	}
	return findings
}

// example shrinks the first object that showed a signal.
func (r *run) example(route *route, s signal) (example object, detail string) {
	g, seed := generate.New(0), r.tallies[route][s].seed
	example = generate.Shrink(r.object(g, route.from, seed), func(in object) bool {
		_, shows := r.try(g, route, in, seed)[s]
		return shows
	})
	return example, r.try(g, route, example, seed)[s]
}

// having returns an object that has just one field.
func (r *run) having(v *schemas.Version, subject string) object {
	path, _ := schemas.ParsePath(subject) // it was written from one
	has := func(in object) bool { return first(path, in) != nil }
	return generate.Shrink(generate.New(0).Object(r.CRD, v, path), has)
}
