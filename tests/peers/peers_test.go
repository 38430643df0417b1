package peers

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// visible decodes an object without its kept values, and counts those.
func visible(text []byte) (object map[string]any, kept int) {
	object = must(rawjson.DecodeResource(text))
	return check.Visible(object), len(check.KeptFields(object))
}

// TestBothSidesOfTheBenchmarkDoTheSameWork holds Ferry's output to upstream's, and each case to its name.
func TestBothSidesOfTheBenchmarkDoTheSameWork(t *testing.T) {
	snapshot := Documents().Compile()
	ferry, upstream := NewCaller(Ferry(snapshot), "/convert"), NewCaller(Upstream(), "/convert")
	cases := Cases(ferry, snapshot.Resources[Alerts] != nil)
	for i, c := range cases {
		for j, object := range c.Objects {
			got, keptAfter := visible(must(ferry.Convert(object, c.To)))
			want, _ := visible(must(upstream.Convert(object, c.To)))
			if strings.HasSuffix(c.Name, "restoring") { // here upstream has lost what Ferry restores
				want, _ = visible(cases[i-1].Objects[j])
			}
			found := slices.DeleteFunc(jsondiff.Differences(want, got), jsondiff.Difference.OfZeros)
			if len(found) > 0 {
				t.Errorf("%s: %+v", c.Name, found)
			}
			if _, keptBefore := visible(object); keptBefore+keptAfter >= 3 != c.Keeps {
				t.Errorf("%s: %d kept values before, and %d after", c.Name, keptBefore, keptAfter)
			}
		}
	}
}

// BenchmarkFerry is for profiling. make bench gives the ratios.
func BenchmarkFerry(b *testing.B) {
	snapshot := Documents().Compile()
	handler := Ferry(snapshot)
	ferry := NewCaller(handler, "/convert")
	for _, c := range Cases(ferry, snapshot.Resources[Alerts] != nil) {
		b.Run(c.Name, Timing(handler, c.Reviews()...))
	}
	for _, w := range Writes(ferry) {
		b.Run(w.Name, w.Benchmark(handler))
	}
}

func TestBothSidesOfTheAdmissionBenchmarkDoTheSameWork(t *testing.T) {
	ferry, typed := Ferry(Documents().Compile()), must(Typed())
	for _, w := range Writes(NewCaller(ferry, "/convert")) {
		for _, reviews := range w.Reviews {
			var review admissionv1.AdmissionReview
			must(0, json.Unmarshal(reviews.Validate, &review))
			want, _ := visible(review.Request.Object.Raw)
			for _, handler := range []http.Handler{ferry, typed} {
				got, _ := visible(must(patched(NewCaller(handler, "/mutate"), reviews.Mutate)))
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", w.Name, diff)
				}
				if response := must(NewCaller(handler, "/validate").Admit(reviews.Validate)); !response.Allowed {
					t.Errorf("%s: %s", w.Name, response.Result.Message)
				}
			}
		}
	}
	// An update that breaks all ten.
	old := Writes(NewCaller(ferry, "/convert"))[1].Reviews[0].Validate
	var review admissionv1.AdmissionReview
	must(0, json.Unmarshal(old, &review))
	review.Request.Object.Raw = must(jsonpatch.MergePatch(review.Request.Object.Raw, must(yaml.YAMLToJSON([]byte(`
metadata: {labels: {example.com/tier: lead}}
spec: {cohortName: other, queueingStrategy: StrictFIFO, stopPolicy: Hold, namespaceSelector: {matchLabels: null},
  preemption: {reclaimWithinCohort: Never, borrowWithinCohort: {policy: LowerPriority}},
  admissionChecksStrategy: {admissionChecks: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}]},
  resourceGroups: [{coveredResources: [memory],
      flavors: [{name: Spot, resources: [{name: cpu, nominalQuota: "-1"}]}]}]}`)))))
	var fields [2][]string
	for i, handler := range []http.Handler{ferry, typed} {
		response := must(NewCaller(handler, "/validate").Admit(must(json.Marshal(review))))
		for _, cause := range response.Result.Details.Causes {
			fields[i] = append(fields[i], cause.Field)
		}
		slices.Sort(fields[i])
	}
	if diff := cmp.Diff(fields[0], fields[1]); diff != "" || len(fields[0]) != 10 {
		t.Errorf("the fields refused: %v\n%s", fields[0], diff)
	}
}

func TestAllocationsOnRealObjects(t *testing.T) {
	snapshot := Documents().Compile()
	ferry := NewCaller(Ferry(snapshot), "/convert")
	for _, c := range Cases(ferry, snapshot.Resources[Alerts] != nil) {
		review := c.Reviews()[0]
		if got := testing.AllocsPerRun(100, func() { ferry.Call(review) }); got > 20 {
			t.Errorf("%s: %.0f allocations, and 20 are allowed", c.Name, got)
		}
	}
}
