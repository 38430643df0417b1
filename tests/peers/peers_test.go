package peers

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// visible decodes an object without its kept values, and counts those.
func visible(text []byte) (object map[string]any, kept int) {
	must(0, json.Unmarshal(text, &object))
	// Kueue writes null for some absent fields, which the API server prunes.
	maps.DeleteFunc(object["status"].(map[string]any), func(_ string, value any) bool { return value == nil })
	metadata := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	kept = len(annotations)
	if maps.DeleteFunc(annotations, func(name string, _ any) bool { return strings.HasPrefix(name, v1alpha1.KeptPrefix) }); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return object, kept - len(annotations)
}

// TestBothSidesOfTheBenchmarkDoTheSameWork holds Ferry's output to Kueue's, and each case to its name.
func TestBothSidesOfTheBenchmarkDoTheSameWork(t *testing.T) {
	ferry, kueue := NewCaller(Ferry(Documents().Compile()), "/convert"), NewCaller(Upstream(), "/convert")
	cases := must(Cases(ferry))
	for i, c := range cases {
		for j, object := range c.Objects {
			got, keptAfter := visible(must(ferry.Convert(object, c.To)))
			want, _ := visible(must(kueue.Convert(object, c.To)))
			if c.Keeps && strings.HasSuffix(c.To, "v1beta1") { // here Kueue has lost what Ferry restores
				want, _ = visible(cases[i-1].Objects[j])
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", c.Name, diff)
			}
			if _, keptBefore := visible(object); keptBefore+keptAfter != map[bool]int{true: 4}[c.Keeps] {
				t.Errorf("%s: %d kept values before, and %d after", c.Name, keptBefore, keptAfter)
			}
		}
	}
}

// BenchmarkFerry is for profiling. make bench gives the ratios.
func BenchmarkFerry(b *testing.B) {
	handler := Ferry(Documents().Compile())
	ferry := NewCaller(handler, "/convert")
	for _, c := range must(Cases(ferry)) {
		b.Run(c.Name, c.Benchmark(ferry))
	}
	for _, w := range must(Writes(ferry)) {
		b.Run(w.Name, w.Benchmark(handler))
	}
}

func TestBothSidesOfTheAdmissionBenchmarkDoTheSameWork(t *testing.T) {
	ferry, typed := Ferry(Documents().Compile()), must(Typed())
	for _, w := range must(Writes(NewCaller(ferry, "/convert"))) {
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
	old := must(Writes(NewCaller(ferry, "/convert")))[1].Reviews[0].Validate
	var review admissionv1.AdmissionReview
	must(0, json.Unmarshal(old, &review))
	review.Request.Object.Raw = must(jsonpatch.MergePatch(review.Request.Object.Raw, must(yaml.YAMLToJSON([]byte(`
metadata: {labels: {example.com/tier: lead}}
spec: {cohortName: other, queueingStrategy: StrictFIFO, stopPolicy: Hold, namespaceSelector: {matchLabels: null}, preemption: {reclaimWithinCohort: Never, borrowWithinCohort: {policy: LowerPriority}},
  admissionChecksStrategy: {admissionChecks: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}]},
  resourceGroups: [{coveredResources: [memory], flavors: [{name: Spot, resources: [{name: cpu, nominalQuota: "-1"}]}]}]}`)))))
	var fields [2][]string
	for i, handler := range []http.Handler{ferry, typed} {
		for _, cause := range must(NewCaller(handler, "/validate").Admit(must(json.Marshal(review)))).Result.Details.Causes {
			fields[i] = append(fields[i], cause.Field)
		}
		slices.Sort(fields[i])
	}
	if diff := cmp.Diff(fields[0], fields[1]); diff != "" || len(fields[0]) != 10 {
		t.Errorf("the fields refused: %v\n%s", fields[0], diff)
	}
}
