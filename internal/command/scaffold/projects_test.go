package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
	"github.com/crdferry/ferry/tests/oracles"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// subjectsOf reads CRDs and Conversions as the command does.
func subjectsOf(t *testing.T, docs []*manifest.Document) (subjects []Subject) {
	documents := config.New(docs, nil)
	for _, d := range must(documents.Definitions()) {
		doc, source, findings := documents.Conversion(d.CRD.Name)
		if findings != nil {
			t.Fatal(findings)
		}
		subjects = append(subjects, Subject{d.CRD, doc, source})
	}
	return subjects
}

func parse(t *testing.T, text []byte) []*manifest.Document {
	docs, findings := manifest.Parse("test", text)
	if findings != nil {
		t.Fatal(findings)
	}
	return docs
}

func completeAll(t *testing.T, subjects []Subject) []*draft.Document {
	drafts, findings := CompleteAll(subjects)
	if findings != nil {
		t.Fatal(findings)
	}
	return drafts
}

// scaffolded returns the CRDs with what is printed for them, to which a second run must add nothing.
func scaffolded(t *testing.T, docs []*manifest.Document) []Subject {
	crds := where(docs, func(doc *manifest.Document) bool { return doc.Kind != "Conversion" })
	for _, d := range completeAll(t, subjectsOf(t, docs)) {
		crds = append(crds, parse(t, must(d.Source.Rewritten(manifest.Edit{JSON: d.JSON, Options: d.Options})))...)
	}
	subjects := subjectsOf(t, crds)
	for _, again := range completeAll(t, subjects) {
		if again.Ready+again.Undecided > 0 {
			t.Errorf("a second run adds %d rules: %s", again.Ready+again.Undecided, again.JSON)
		}
	}
	return subjects
}

// converters compiles the documents with every todo removed.
func converters(t *testing.T, subjects []Subject) (compiled []*convert.Converter) {
	all := &project{}
	for _, s := range subjects {
		for _, step := range s.Doc.Spec.Steps {
			var guesses []Guess
			for _, rule := range step.Rules {
				guesses = append(guesses, Guess{Rule: rule})
			}
			all.add(s.CRD, v1alpha1.Step{From: step.From, To: step.To, Tables: step.Tables}, guesses)
		}
	}
	for _, s := range subjects {
		_, doc := all.Conversion(s.CRD.Name)
		doc.Spec.Steps = reuse.Resolve(s.CRD, doc.Spec.Steps, all)
		for i, step := range doc.Spec.Steps {
			doc.Spec.Steps[i] = form(asConfirmed).of(step)
		}
		converter, problems := convert.Compile(s.CRD, doc)
		if converter == nil {
			t.Fatal(problems.Err())
		}
		compiled = append(compiled, converter)
	}
	return compiled
}

// codecOf leaves out what no schema tells, such as omitEmpty, absent and round.
func codecOf(m convert.Mapping) v1alpha1.Rule {
	r := optionsOf(m.Rule)
	return v1alpha1.Rule{
		Values: r.Values, Duration: r.Duration, Split: r.Split, KeyBy: r.KeyBy, Wrap: r.Wrap, CEL: r.CEL, Text: r.Text,
		List: r.List, Alias: r.Alias, Fallback: r.Fallback, Copy: r.Copy,
	}
}

// faults returns how the fields that no todo covers differ from the right ones. The key is the rule that is at fault,
// or the field if it is left to its name.
func faults(got, right []convert.Mapping) map[string]string {
	rightOf, ruleOf, found := map[string]convert.Mapping{}, map[string]convert.Mapping{}, map[string]string{}
	for _, m := range right {
		rightOf[reuse.Key(m.Field)] = m
	}
	for _, m := range got {
		ruled := ruleOf[reuse.Key(parentOf(m.Field))]
		if m.Rule != nil {
			ruled = m
		}
		ruleOf[reuse.Key(m.Field)] = ruled
		want, explained := rightOf[reuse.Key(m.Field)]
		undecided := len(m.To) == 0 || m.Unmentioned || ruled.Rule != nil && ruled.Rule.Keep != nil
		if undecided || m.Rule == nil && !explained || want.Holder { // a holder is judged by its fields
			continue
		}
		wrongCodec := m.Rule != nil && !reflect.DeepEqual(codecOf(m), codecOf(want)) ||
			m.Codec != want.Codec && (want.Codec == "as" || want.Codec == "recur")
		if wrongCodec || !slices.EqualFunc(m.To, want.To, slices.Equal[schemas.Path]) {
			culprit := m.Field.String()
			if ruled.Rule != nil {
				culprit = ruled.At.String()
			}
			found[culprit] = fmt.Sprintf("%s goes to %v %s, not %v %s", m.Field, m.To, m.Codec, want.To, want.Codec)
		}
	}
	return found
}

// TestNeverSureAndWrong holds what is printed with no todo, or left to its name, to the rules in examples.
func TestNeverSureAndWrong(t *testing.T) {
	files := map[string]func(*testing.T) []string{}
	for _, p := range []*oracles.Project{oracles.ClusterAPI, oracles.Tekton, oracles.OpenTelemetry} {
		files[p.Name] = func(t *testing.T) []string {
			schematest.Slow(t)
			return must(p.CRDFiles(t.Context()))
		}
	}
	// A scaffold that asks everything is never wrong either.
	for name, want := range map[string]struct{ leastSure, mostTodos int }{
		"cluster-api": {70, 30}, "tekton": {6, 30}, "opentelemetry": {1, 12}, "clusterqueue": {2, 5},
		"alertmanagerconfig": {1, 4}, "certificate": {6, 1}, "nodepool": {1, 6}, "bgppeer": {0, 1}, "cronjob": {0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var paths []string
			if files[name] != nil {
				paths = files[name](t)
			} else {
				paths = []string{schematest.Corpus(t, name+".yaml")}
			}
			var crds []*manifest.Document
			for _, path := range paths {
				crds = append(crds, parse(t, must(os.ReadFile(path)))...)
			}
			rules := parse(t, must(os.ReadFile(filepath.Join("../../../examples", name, "conversion.yaml"))))
			printed, todos, wrong := judge(t, scaffolded(t, crds), subjectsOf(t, slices.Concat(crds, rules)))
			t.Logf("%d rules printed, %d with a todo, %d sure and right, %d sure and wrong",
				printed, todos, printed-todos-wrong, wrong)
			if printed-todos < want.leastSure || todos > want.mostTodos {
				t.Errorf("want %+v", want)
			}
		})
	}
}

func judge(t *testing.T, drafts, examples []Subject) (printed, todos, wrong int) {
	got, right := converters(t, drafts), converters(t, examples)
	for i, s := range drafts {
		wrongRules := sets.New[string]()
		for _, step := range s.Doc.Spec.Steps {
			printed += len(step.Rules)
			todos += len(where(step.Rules, func(r v1alpha1.Rule) bool { return r.Todo != "" }))
			for _, way := range [][2]string{{step.From, step.To}, {step.To, step.From}} {
				for culprit, fault := range faults(got[i].Explain(way[0], way[1]), right[i].Explain(way[0], way[1])) {
					t.Errorf("%s, from %s: %s: %s", s.CRD.Kind, way[0], culprit, fault)
					if strings.HasPrefix(culprit, "spec.steps[") {
						wrongRules.Insert(culprit)
					}
				}
			}
		}
		wrong += wrongRules.Len()
	}
	return printed, todos, wrong
}
