package peers

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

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
	ferry, kueue := NewCaller(must(Ferry())), NewCaller(must(Kueue()))
	cases := must(Cases(ferry))
	for i, c := range cases {
		for j, object := range c.Objects {
			got, keptAfter := visible(must(ferry.Convert(object, c.To)))
			want, _ := visible(must(kueue.Convert(object, c.To)))
			if c.Keeps && c.To == "v1beta1" { // here Kueue has lost what Ferry restores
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
	ferry := NewCaller(must(Ferry()))
	for _, c := range must(Cases(ferry)) {
		b.Run(c.Name, c.Benchmark(ferry))
	}
}
