package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/testing/lawtest"
)

var replayed = flag.Int("replay.problems", 12, "on how many generated problems to replay histories of apply")

// The law of apply is tested in process. This shows that the API server does what that imitation does.
func TestGeneratedHistoriesGoAsInProcess(t *testing.T) {
	type installed struct {
		*resource
		problem *lawtest.Loaded
		seed    uint64
	}
	var all []installed
	var documents string
	for seed := uint64(1); len(all) < *replayed; seed++ {
		problem := lawtest.Generate(seed).Servable()
		if problem == nil {
			continue
		}
		crd, conversion := string(must(json.Marshal(problem.CRD()))), string(must(json.Marshal(problem.Conversion())))
		ownGroup(lawtest.Group, &crd, &conversion)
		all = append(all, installed{install(t, crd), problem, seed})
		documents += "\n---\n" + conversion
	}
	ferry, applies := startFerry(t, documents), 0
	for _, it := range all {
		t.Run(fmt.Sprint("seed-", it.seed), func(t *testing.T) {
			it.t, it.ferry = t, ferry
			it.awaitConversion(map[bool]string{true: "v2", false: "v1"}[it.problem.Stored == "v1"])
			for i := range uint64(4) {
				history := it.problem.Playable(it.problem.History(it.seed<<8 + i))
				it.replay(it.problem, fmt.Sprint("h", i), history)
				applies += len(history)
			}
		})
	}
	t.Logf("%d applies on %d problems", applies, len(all))
	if applies < len(all) {
		t.Error("too few applies were playable")
	}
}

func (r *resource) replay(problem *lawtest.Loaded, name string, history []lawtest.Apply) {
	server := problem.NewServer()
	for i, apply := range history {
		setField(apply.Object, "metadata.name", name) // a rule may read it
		text := strings.Replace(string(must(json.Marshal(apply.Object))), lawtest.Group, r.group, 1)
		applied := &unstructured.Unstructured{}
		check(r.t, applied.UnmarshalJSON([]byte(text)))
		trial := lawtest.Trial{Law: lawtest.ApplySafe, History: history[:i+1]}
		story := lawtest.Case{Problem: problem.Problem, Trial: trial}
		want, got := server.Apply(apply, false), r.tryApply(apply.Manager, applied)
		if (want == nil) != (got == nil) {
			r.t.Fatalf("the last apply gives %v, and in process %v\n%s", got, want, story)
		}
		for _, version := range problem.VersionNames() {
			if imitated := server.Get(version); imitated != nil {
				equal(r.t, fmt.Sprintf("after\n%s%s", story, version), shownOf(imitated), shownOf(r.get(version, name)))
			}
		}
	}
}

// shownOf is what rules can give an object.
func shownOf(o object) object {
	o = lawtest.Visible(o)
	o["metadata"] = object{"labels": at(o, "metadata.labels"), "annotations": at(o, "metadata.annotations")}
	delete(o, "apiVersion")
	return o
}
