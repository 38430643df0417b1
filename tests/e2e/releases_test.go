package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"os/exec"
	"testing"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/testing/lawtest"
	"github.com/crdferry/ferry/schemas"
)

var releaseProblems = flag.Uint64("upgrade.problems", 40, "on how many generated problems to compare the two releases")

// Whatever the last release brought back by itself comes back with either release on either leg.
func TestEachReleaseOpensWhatTheOtherHasKept(t *testing.T) {
	last, compared := newFleet(t).last, 0
	for seed := range *releaseProblems {
		problem := lawtest.Generate(seed)
		crd, _ := schemas.New(problem.CRD())
		converter, _ := convert.Compile(crd, problem.Conversion())
		documents := writeTemp(t, string(must(json.Marshal(problem.CRD())))+"\n---\n"+
			string(must(json.Marshal(problem.Conversion()))))
		byLast := func(objects []object, version string) []object {
			return convertByProgram(last.Program, documents, objects, version)
		}
		byThis := func(objects []object, version string) (converted []object) {
			for _, o := range objects {
				text, _, err := converter.Convert(must(json.Marshal(o)), version)
				converted = append(converted, parse(string(must(text, err))))
			}
			return converted
		}
		versions := problem.VersionNames()
		home, away := versions[int(seed)%len(versions)], versions[int(seed+1)%len(versions)]
		var written []object
		for trial := range problem.Trials(seed, 60) {
			if trial.Law == lawtest.Lossless && trial.Object["apiVersion"] == lawtest.Group+"/"+home {
				written = append(written, trial.Object)
			}
		}
		stored := byLast(written, away)
		if converter == nil || stored == nil {
			continue // the rules need a Go function, or something that the last release lacks
		}
		shown := func(o object) object { return lawtest.Visible(crd.Version(home).WithDefaults(o)) }
		upgraded, rolledBack := byThis(stored, home), byLast(byThis(written, away), home)
		for i, back := range byLast(stored, home) {
			want := shown(written[i])
			if !jsondiff.Equal(want, shown(back)) {
				continue
			}
			compared++
			for way, got := range map[string]object{"an upgrade": upgraded[i], "a rollback": rolledBack[i]} {
				if !jsondiff.Equal(want, shown(got)) {
					t.Errorf("seed %d, through %s: %v", seed, away, differs("after "+way, want, shown(got)))
				}
			}
		}
	}
	if compared == 0 {
		t.Error("no object was compared")
	}
	t.Log(compared, "objects compared")
}

// convertByProgram returns nil if the program fails, or for fewer than two objects.
func convertByProgram(program, documents string, objects []object, version string) []object {
	command := exec.Command(program, "convert", "-f", documents, "--to", version, "-o", "json", "-")
	command.Stdin = bytes.NewReader(must(json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": objects})))
	text, err := command.Output()
	if err != nil {
		return nil
	}
	var converted []object
	items, _ := parse(string(text))["items"].([]any)
	for _, item := range items {
		converted = append(converted, item.(object))
	}
	return converted
}
