package oracles

import (
	"flag"
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/learn"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

var (
	learnAll  = flag.Bool("learn.all", false, "learn the rules of every kind, and not just of a few small ones")
	showRules = flag.Bool("learn.print", false, "print the learned rules")
)

// fewKinds are quick to learn, and have reuse across CRDs.
var fewKinds = []string{"Machine", "MachineSet", "Task", "Pipeline"}

func TestLearningEachProjectsRules(t *testing.T) {
	for _, s := range subjects {
		kinds := slices.DeleteFunc(s.chosenKinds(), func(kind string) bool {
			return !*learnAll && !slices.Contains(fewKinds, kind)
		})
		if len(kinds) > 0 && !testing.Short() {
			t.Run(s.Name, func(t *testing.T) {
				t.Parallel()
				s.learnKinds(t, kinds)
			})
		}
	}
}

func (o *Oracle) box(t *testing.T) *probe.Box {
	webhook := probe.Webhook{
		URL: o.URL + "/convert", Transport: o.client.Transport,
		Timeout: time.Minute, Rate: rate.NewLimiter(rate.Inf, 1),
	}
	return probe.NewBox(t.Context(), webhook.Review, probe.DefaultCalls)
}

// samplesOf stand for a cluster's objects: the project's examples, and a few whose references lead somewhere.
func (s subject) samplesOf(crds catalog, kind string, examples []*manifest.Document) (samples []object) {
	for _, example := range examples {
		if example.Kind == kind && len(samples) < 40 {
			samples = append(samples, must(rawjson.DecodeResource(example.JSON)))
		}
	}
	if s.providers == "" {
		return samples
	}
	m := newMaker(crds, s.hints, kind, s.New)
	m.generator.Reseed(*seed + 1<<32)
	for range 20 {
		if o := m.object(); !m.careless {
			samples = append(samples, o)
		}
	}
	return samples
}

func (s subject) learnKinds(t *testing.T, kinds []string) {
	documents := must(config.Load(slices.Concat(must(s.CRDFiles(t.Context())), must(s.ProviderFiles())), nil))
	crds, oracle, examples := catalog(must(documents.Definitions())), s.Start(t), must(s.Examples(t.Context()))
	var subjects []learn.Subject
	for _, kind := range kinds {
		subjects = append(subjects,
			learn.Subject{CRD: crds.of(kind), Box: oracle.box(t), Samples: s.samplesOf(crds, kind, examples)})
	}
	start := time.Now()
	results := learn.Learn(subjects, learn.Options{Seed: *seed, Count: learn.DefaultCount})
	t.Logf("learning took %s", time.Since(start).Round(time.Second))
	var ready, undecided int
	for _, result := range results {
		document := draft.Complete(result.CRD, nil, result.Steps)
		ready, undecided = ready+document.Ready, undecided+document.Undecided
		t.Logf("%s: %d rules, and %d more with a todo, from %d calls", result.CRD.Kind, document.Ready,
			document.Undecided, result.Box.Calls)
		if *showRules {
			edit := manifest.Edit{JSON: document.JSON, Options: document.Options}
			t.Logf("%s%v", must(document.Source.Rewritten(edit)), result.Losses)
		}
		if result.Box.Stopped != nil {
			t.Error(result.Box.Stopped)
		}
		s.holdToUpstream(t, oracle, crds, result)
	}
	t.Logf("in all, %d rules, and %d more with a todo", ready, undecided)
}

// holdToUpstream compares learned rules with the webhook on objects that learn hasn't made.
func (s subject) holdToUpstream(t *testing.T, oracle *Oracle, crds catalog, result learn.Result) {
	converter, problems := convert.Compile(result.CRD, result.Working)
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	for _, way := range []direction{up, down} {
		c := newComparison(s, oracle, converter, way)
		c.isOpen = func(d difference) bool {
			return slices.ContainsFunc(result.Open, func(p learn.Place) bool {
				return p.Version == d.version.Name && p.Path.Covers(d.path())
			})
		}
		c.compareGenerated(t, newMaker(crds, s.hints, result.CRD.Kind, c.from.Name))
		c.findings.report(t)
	}
}
