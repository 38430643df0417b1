package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// mostShrunk bounds the examples of one route that are made smaller, as that takes calls.
const mostShrunk = 20

// Against compares the rules with a webhook, on an object for each field, on count fresh objects for each route, and on
// some real ones.
func (c *Checker) Against(
	box *probe.Box, samples []map[string]any, ignore []schemas.Path, seed uint64, count int,
) LiveReport {
	report, surveys := LiveReport{CRD: c.CRD.Name, Differences: []*Difference{}}, map[*route]*probe.Survey{}
	for _, from := range c.CRD.OldestFirst() {
		for _, r := range c.routes[from] {
			if surveys[r] == nil {
				isBack := func(other *route) bool { return other.to == from }
				back := c.routes[r.to][slices.IndexFunc(c.routes[r.to], isBack)]
				surveys[r] = probe.Explore(box, c.CRD, r.from, r.to, samples, seed)
				surveys[back] = surveys[r].Back
				r.prepare(surveys[r])
				back.prepare(surveys[back])
			}
			s := surveys[r]
			s.Back.FeedBack()
			trials := slices.Concat(s.Trials, s.Real, s.Edges(), s.Fresh(count, r.focus(s)))
			report.Objects += len(trials)
			report.Differences = append(report.Differences, r.compare(s, trials, ignore)...)
			for _, f := range s.Root.Refused() {
				report.Refused = append(report.Refused, cmp.Or(f.String(), "the whole object")+" in "+from.Name)
			}
		}
	}
	if report.Refusal = box.Reason; box.Stopped != nil {
		report.Stopped = box.Stopped.Error()
	}
	return report
}

// prepare tells a survey what the rules know, and chance wouldn't find.
func (r *route) prepare(s *probe.Survey) {
	s.Ignored, s.LacksSource = r.legacy, r.lacksSource
	var trials []*probe.Trial
	for _, m := range r.ruled {
		if m.Field[0].Name == "metadata" {
			s.AddMetadata(m.Field[1].Name, m.Field[2].Name)
		}
		f := s.Root.Find(m.Field)
		if f == nil {
			continue
		}
		if f.Is(schemas.List) {
			f.Key = f.Items.Child(m.Rule.KeyBy)
		}
		for _, pair := range m.Rule.Values {
			for _, text := range [][]byte{pair.From.Raw, pair.To.Raw} {
				if value, _ := rawjson.Decode(string(text)); f.Takes(value) { // the rule has compiled
					trials = append(trials, f.Further(value)...)
				}
			}
		}
	}
	s.Try(trials)
}

func (r *route) focus(s *probe.Survey) (fields []*probe.Field) {
	for _, m := range r.ruled {
		if f := s.Root.Find(m.Field); f != nil {
			fields = append(fields, f)
		}
	}
	return fields
}

func (r *route) lacksSource(m probe.Mismatch) bool {
	for f := m.Target; f.Parent != nil; f = f.Parent {
		for _, path := range r.back[f.String()].To {
			if f.Survey.Back.Root.Find(path).IsLacking(m.In, f == m.Target) {
				return true
			}
		}
	}
	return false
}

func (r *route) compare(s *probe.Survey, trials []*probe.Trial, ignore []schemas.Path) (differences []*Difference) {
	pathOf := func(m probe.Mismatch) schemas.Path { return r.to.Root.Generalize(m.Place) }
	mismatches := slices.DeleteFunc(s.Mismatches(r.Converter, trials), func(m probe.Mismatch) bool {
		return m.Partial || slices.ContainsFunc(ignore, func(p schemas.Path) bool { return p.Covers(pathOf(m)) })
	})
	for i, g := range probe.Grouped(mismatches) {
		if i < mostShrunk {
			g.Mismatch = s.Shrink(r.Converter, g.Mismatch)
		}
		input := maps.Clone(g.In)
		delete(input, "kind")
		differences = append(differences, &Difference{
			From: r.from.Name, To: r.to.Name, Field: pathOf(g.Mismatch).String(),
			Tally: survey.Tally{Objects: g.Objects}, Webhook: g.Webhook, Rules: g.Rules, Input: input,
		})
	}
	return differences
}
