package convert_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crdferry/ferry/internal/json/jsondiff"
)

// TestMain seeds the property tests. -rapid.seed and -rapid.checks on the command line win.
func TestMain(m *testing.M) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"}
	for name, value := range defaults {
		must(0, flag.Set(name, value))
	}
	os.Exit(m.Run())
}

var versions = []string{"v1", "v2", "v3"}

// drawJob returns a generated object and another version.
func drawJob(g *generator) (object, string) {
	from := pick(g, versions...)
	in := g.object(jobs().crd.Version(from))
	to := pick(g, slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return v == from })...)
	g.t.Logf("to %s: %s", to, must(json.Marshal(in)))
	return in, to
}

// oracleRoute returns the oracle of each step between two versions, and the object after each, the input first.
func oracleRoute(in object, to string) (steps []*oracle, images []object) {
	images = []object{in}
	for i, goal := slices.Index(versions, versionOf(in)), slices.Index(versions, to); i != goal; {
		next := i + max(-1, min(1, goal-i))
		step := newOracle(jobs(), versions[i], versions[next])
		steps, images, i = append(steps, step), append(images, step.convert(images[len(images)-1])), next
	}
	return steps, images
}

// letGo removes the field that the rules don't keep.
func letGo(o object) object {
	o = clone(o)
	if status, ok := o["status"].(object); ok && versionOf(o) == "v1" {
		delete(status, "queueDepth")
	}
	return o
}

func engineEqualsOracle(t *rapid.T) {
	in, to := drawJob(&generator{t: t})
	_, images := oracleRoute(in, to)
	there := jobs().convert(t, in, to)
	equal(t, "one way", images[len(images)-1], visible(there))
	equal(t, "the way back", letGo(in), jobs().convert(t, there, versionOf(in)))
}

func TestEngineEqualsOracle(t *testing.T) { rapid.Check(t, engineEqualsOracle) }

func FuzzEngineEqualsOracle(f *testing.F) {
	for seed := range byte(8) {
		choices := make([]byte, 16<<10)
		must(rand.NewChaCha8([32]byte{seed}).Read(choices))
		f.Add(choices)
	}
	f.Fuzz(rapid.MakeFuzz(engineEqualsOracle))
}

func TestLawTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{t: t, junk: true}
		in, to := drawJob(g)
		there := jobs().convert(t, in, to)
		equal(t, "even junk comes back", letGo(in), visible(jobs().convert(t, there, versionOf(in))))

		// Kept values that meet another object, or none of the metadata, convert too.
		other := g.object(jobs().crd.Version(to))
		other["metadata"] = pick(g, there["metadata"], there["metadata"], nil, "junk")
		if _, ok := jobs().convert(t, other, pick(g, versions...))["metadata"].(object); !ok {
			t.Fatalf("the result has no metadata")
		}
	})
}

func TestLawLiveDataWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, g := jobs(), &generator{t: t, distinct: true}
		in, to := drawJob(g)
		stored := f.defaulted(f.hop(t, in, to))
		edited := clone(stored)
		for range pick(g, 1, 2, 3) {
			edited["spec"] = g.edit("spec", f.crd.Version(to).Root.Fields["spec"], edited["spec"])
		}
		edited = f.defaulted(edited)
		t.Logf("edited: %s", must(json.Marshal(visible(edited))))

		steps, images := oracleRoute(letGo(in), to)
		before, want := visible(stored), visible(edited)
		for i, step := range slices.Backward(steps) {
			before, want = step.back.restore(images[i], images[i+1], before, want)
		}
		back := f.hop(t, edited, versionOf(in))
		equal(t, "the first version after the edit", want, visible(back))
		equal(t, "the edited version again", visible(edited), visible(f.hop(t, back, to)))
	})
}

func TestLawLossless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, g := jobs(), &generator{t: t}
		in, to := drawJob(g)
		route := append([]string{to}, rapid.SliceOfN(rapid.SampledFrom(versions), 0, 4).Draw(t, "route")...)
		plain, filled := in, in
		for _, version := range append(route, versionOf(in)) {
			plain = f.hop(t, plain, version)
			filled = f.hop(t, filled, version)
			if g.oneIn(2) {
				filled = f.defaulted(filled)
			}
		}
		equal(t, "with pruning between hops", letGo(in), plain)
		for _, change := range jsondiff.Changes(letGo(in), visible(filled)) {
			defaults := []any{int64(77), "77s", "Full", "full"}
			if change.Op != jsondiff.Add || !slices.Contains(defaults, soleValue(change.Value)) {
				t.Fatalf("with defaulting between hops: %+v", change)
			}
		}
	})
}

// soleValue looks through the parents that a default needed.
func soleValue(value any) any {
	if fields, ok := value.(object); ok && len(fields) == 1 {
		return soleValue(slices.Collect(maps.Values(fields))[0])
	}
	return value
}

type storedEntry struct{ In, Path []any }

// TestLawApplySafe checks what apply relies on: it prunes an object, converts both, and removes
// from the whole what the pruned one lacks. tests/e2e has the same on the real API server.
func TestLawApplySafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, g := jobs(), &generator{t: t, distinct: true}
		in := g.object(f.crd.Version("v1"))
		in["spec"] = g.fields(f.crd.Version("v1").Root.Fields["spec"])
		pruned := clone(in)
		spec := pruned["spec"].(object)
		name := pick(g, "legacyFlags", "sidecars", "ports", "hooks", "tuning", "timeout", "mode")
		switch v := spec[name].(type) {
		case object:
			if len(v) > 1 {
				delete(v, pick(g, slices.Sorted(maps.Keys(v))...))
			}
		case []any:
			if len(v) > 1 {
				spec[name] = v[1:]
			}
		default:
			delete(spec, name)
		}
		to := pick(g, "v2", "v3")
		whole, rest := f.hop(t, in, to), f.hop(t, pruned, to)
		// Pruning may add two: the order of the hooks that are left, and the presence of an emptied tuning.
		for name := range kept(rest) {
			_, found := kept(whole)[name]
			if !found && !strings.Contains(name, ".hooks.") && !strings.Contains(name, ".tuning.") {
				t.Fatalf("pruning renamed or added the annotation %s", name)
			}
		}
		maps.DeleteFunc(annotations(whole), func(name string, _ any) bool { return annotations(rest)[name] == nil })
		rest["metadata"] = whole["metadata"]
		equal(t, "what is left", letGo(pruned), visible(f.hop(t, rest, "v1")))
	})
}

func TestLawMinimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, g := jobs(), &generator{t: t}
		in, to := drawJob(g)
		if spec, ok := in["spec"].(object); ok { // small objects often lose nothing
			for _, name := range slices.Sorted(maps.Keys(spec)) {
				if !g.oneIn(3) {
					delete(spec, name)
				}
			}
		}
		steps, images := oracleRoute(letGo(in), to)
		lost := map[string]bool{}
		for i, step := range steps {
			for _, change := range jsondiff.Changes(images[i], step.back.convert(images[i+1])) {
				lost[step.from.Name+" "+strings.Join(change.Path[:min(2, len(change.Path))], ".")] = true
			}
		}
		there := f.hop(t, in, to)
		held := map[string]bool{}
		for _, text := range kept(there) {
			annotation := fromYAML[struct {
				From   string
				Values []storedEntry
			}](text.(string))
			for _, e := range annotation.Values {
				path := slices.Concat(e.In, e.Path)
				held[annotation.From+" "+path[0].(string)+"."+path[1].(string)] = true
			}
		}
		if lost["v1 spec.notify"] { // an alias that wins also decides whether the first source is there
			delete(lost, "v1 spec.alerts")
			delete(held, "v1 spec.alerts")
		}
		if lost["v1 spec.tuning"] && !lost["v2 spec.tuning"] { // the parent of a kept value is pinned where it moves on
			delete(held, "v2 spec.tuning")
		}
		equal(t, "the fields with kept values are those that the rules alone lose", lost, held)
		equal(t, "the annotations after converting back", annotations(in), annotations(f.hop(t, there, versionOf(in))))
	})
}

func TestLawPure(t *testing.T) {
	again, _ := compile(string(must(os.ReadFile("testdata/crd.yaml"))),
		string(must(os.ReadFile("testdata/conversion.yaml"))))
	for _, step := range again.doc.Spec.Steps {
		slices.Reverse(step.Rules)
	}
	slices.Reverse(again.doc.Spec.Steps)
	again.recompile()
	rapid.Check(t, func(t *rapid.T) {
		in, to := drawJob(&generator{t: t, junk: true})
		text := must(json.Marshal(in))
		first, _, err := jobs().converter.Convert(text, to)
		second, _, _ := again.converter.Convert(text, to)
		equal(t, "the bytes, with the rules in another order", string(must(first, err)), string(second))

		var spaced bytes.Buffer
		must(0, json.Indent(&spaced, text, "", "\t"))
		third, _, _ := jobs().converter.Convert(spaced.Bytes(), to)
		equal(t, "the value, with other white space", decode(first), decode(third))
	})
}
