package learn_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/command/learn"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/testing/lawtest"
	"github.com/crdferry/ferry/schemas"
)

var (
	firstSeed = flag.Uint64("learn.seed", 1, "the seed from which to look for rule sets with no CEL")
	ruleSets  = flag.Int("learn.sets", 40, "how many rule sets to learn")
	shown     = flag.Int64("learn.shown", 0, "how many of those that get a todo to print")
)

type object = map[string]any

// knownWrong are the first thousand rule sets' faults, which docs/real-crds.md counts. They still count as wrong here.
var knownWrong = map[uint64]string{
	570:  "absent names a value that no schema and no object shows",
	586:  "as hides only a value of the wrong type, and learn copies that",
	799:  "recur hides only a value of the wrong type, and learn copies that",
	857:  "as hides only a value of the wrong type, and learn copies that",
	1327: "learn joins other versions, and so spells an absent list in another way",
	1460: "absent gives an empty object, in which the rules fill in a default",
	1810: "absent gives the schema's default, which learn takes for no value",
}

// boxOf hides a converter.
func boxOf(t *testing.T, converter *convert.Converter) *probe.Box {
	return probe.NewBox(t.Context(), func(_ context.Context, objects [][]byte, apiVersion string) ([][]byte, error) {
		var converted [][]byte
		for _, o := range objects {
			out, _, err := converter.Convert(o, apiVersion[strings.Index(apiVersion, "/")+1:])
			if err != nil {
				return nil, err
			}
			converted = append(converted, out)
		}
		return converted, nil
	}, 5000)
}

func hasCode(p *lawtest.Loaded) bool {
	return p.AnyRule(func(r v1alpha1.Rule) bool { return r.CEL != nil || r.Func != "" }) ||
		slices.ContainsFunc(p.Steps, func(step v1alpha1.Step) bool {
			return strings.Contains(string(must(json.Marshal(step))), `"cel"`)
		})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// objectsOf come from the generator of the laws, which knows the hidden rules, and not from learn's own.
func objectsOf(p *lawtest.Loaded, seed uint64, count int) (objects []object) {
	for trial := range p.Trials(seed, count) {
		if trial.Law == lawtest.Pure {
			objects = append(objects, trial.Object)
		}
	}
	return objects
}

func TestLearningFerrysOwnRules(t *testing.T) {
	var seeds []uint64
	for seed := *firstSeed; len(seeds) < *ruleSets; seed++ {
		if !hasCode(lawtest.Generate(seed)) {
			seeds = append(seeds, seed)
		}
	}
	var next, undecided, wrong atomic.Int64
	var group sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(seeds)); i = next.Add(1) - 1 {
				h := hide(t, seeds[i])
				if contradiction := h.contradiction(); contradiction != "" {
					wrong.Add(1)
					if knownWrong[seeds[i]] == "" {
						t.Errorf("seed %d: %s\n%s", seeds[i], contradiction, h)
					}
				} else if h.todos() > 0 && undecided.Add(1) <= *shown {
					t.Logf("seed %d has a todo\n%s", seeds[i], h)
				}
			}
		})
	}
	group.Wait()
	t.Logf("of %d rule sets, %d have a todo, and %d are wrong", len(seeds), undecided.Load(), wrong.Load())
	if 10*int(undecided.Load()) > len(seeds) {
		t.Error("more than a tenth have a todo")
	}
}

// hidden is a generated rule set, with what has been learned of it.
type hidden struct {
	*lawtest.Loaded
	seed      uint64
	crd       *schemas.CRD
	converter *convert.Converter
	learn.Result
}

func hide(t *testing.T, seed uint64) *hidden {
	h := &hidden{Loaded: lawtest.Generate(seed), seed: seed}
	h.crd, _ = schemas.New(h.Loaded.CRD())
	h.converter, _ = convert.Compile(h.crd, h.Conversion())
	// As in a cluster, real objects show the values that only a table knows.
	subject := learn.Subject{CRD: h.crd, Box: boxOf(t, h.converter), Samples: objectsOf(h.Loaded, seed, 60)}
	h.Result = learn.Learn([]learn.Subject{subject}, learn.Options{Seed: seed, Count: 300})[0]
	return h
}

func (h *hidden) todos() (count int) {
	for _, step := range h.Steps {
		for _, rule := range step.Added {
			if rule.Todo != "" {
				count++
			}
		}
	}
	return count
}

func (h *hidden) String() string {
	var text strings.Builder
	for _, name := range h.VersionNames() {
		fmt.Fprintf(&text, "%s: %s\n", name, probe.JSON(h.Versions[name]))
	}
	for _, step := range h.Loaded.Steps {
		fmt.Fprintf(&text, "hidden: %s\n", probe.JSON(step))
	}
	for _, step := range h.Steps {
		fmt.Fprintf(&text, "learned: %s\n", probe.JSON(step))
	}
	return text.String()
}

// contradiction returns a difference between the hidden and the learned rules that has no todo, or nothing.
func (h *hidden) contradiction() string {
	learned, problems := convert.Compile(h.crd, h.Working)
	if learned == nil || len(problems) > 0 && h.todos() == 0 {
		return problems.Err().Error()
	}
	for _, in := range objectsOf(h.Loaded, h.seed+1<<40, 100) {
		from := strings.TrimPrefix(in["apiVersion"].(string), lawtest.Group+"/")
		for _, to := range h.crd.Versions {
			joins := func(s v1alpha1.Step) bool {
				return s.From == from && s.To == to.Name || s.To == from && s.From == to.Name
			}
			// The fields of a todo are known only in the versions of its step.
			if to.Name == from || h.todos() > 0 && !slices.ContainsFunc(h.Working.Spec.Steps, joins) {
				continue
			}
			want, got := h.visible(h.converter, in, to), h.visible(learned, in, to)
			for _, d := range jsondiff.Differences(want, got) {
				if !probe.Same(d.Before, d.After) && !speltEmpty(d) && !isDefault(to, d) && !h.isOpen(to, d) {
					return fmt.Sprintf("%s in %s is %s, and not %s, for %s",
						strings.Join(d.Path, "."), to.Name, probe.JSON(d.After), probe.JSON(d.Before), probe.JSON(in))
				}
			}
		}
	}
	return ""
}

// visible is what a client sees, without the empty values.
func (h *hidden) visible(converter *convert.Converter, in object, to *schemas.Version) object {
	text, _, _ := converter.Convert([]byte(probe.JSON(in)), to.Name)
	var legacies []string
	for _, step := range slices.Concat(h.Loaded.Steps, h.Working.Spec.Steps) {
		for _, legacy := range append(step.Legacies, *cmp.Or(step.Legacy, &v1alpha1.Legacy{})) {
			legacies = append(legacies, legacy.Annotation)
		}
	}
	return jsondiff.WithoutZeros(check.Visible(must(rawjson.DecodeResource(text)), legacies...))
}

func (h *hidden) isOpen(to *schemas.Version, d jsondiff.Difference) bool {
	path := to.Root.Generalize(d.Path)
	return slices.ContainsFunc(h.Open, func(p learn.Place) bool {
		return p.Version == to.Name && (p.Path.Covers(path) || path.Covers(p.Path))
	})
}

// isDefault reports whether one side has what the API server fills in for the other.
func isDefault(to *schemas.Version, d jsondiff.Difference) bool {
	node := to.Root.Find(to.Root.Generalize(d.Path))
	return node != nil && node.Structural.Default.Object != nil && (d.Before == nil || d.After == nil) &&
		(probe.Same(d.Before, node.Structural.Default.Object) || probe.Same(d.After, node.Structural.Default.Object))
}

// speltEmpty reports whether one side is absent, and the other a text that stands for an empty value.
func speltEmpty(d jsondiff.Difference) bool {
	before, _ := d.Before.(string)
	after, _ := d.After.(string)
	text := before + after
	return (d.Before == nil || d.After == nil) && (text == "0s" || text != "" && probe.IsEmpty(probe.Parse(text)))
}
