package frozen

import (
	"encoding/json"
	"os"
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The record holds the rules and schemas that its steps took from another CRD, and the rows from that CRD's label.
func TestARecordOfPlansConvertsWithoutItsSources(t *testing.T) {
	text := read(t, "3/registered.json")
	definition := schematest.Decode[*apiextensionsv1.CustomResourceDefinition](text)
	record := plans.Read(definition, "ferry")
	steps := record.Steps[record.Current]
	if id := plans.ID(definition.Name, steps); id != record.Current {
		t.Fatalf("the record names the plan %q, and its steps open as %q: %v", record.Current, id, steps)
	}
	doc := &v1alpha1.Conversion{Spec: v1alpha1.ConversionSpec{Steps: steps}}
	converter, problems := convert.Compile(schematest.Parse(text), doc)
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	samples := schematest.Decode[struct {
		Cases []struct {
			Name   string          `json:"name"`
			Object json.RawMessage `json:"object"`
			Expect struct {
				Converted map[string]any `json:"converted"`
			} `json:"expect"`
		} `json:"cases"`
	}](read(t, "3/cases.yaml"))
	if len(samples.Cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, c := range samples.Cases {
		version := path.Base(c.Expect.Converted["apiVersion"].(string))
		got, _, err := converter.Convert(c.Object, version)
		if err != nil {
			t.Fatal(err)
		}
		diff := cmp.Diff(c.Expect.Converted["spec"], schematest.Decode[map[string]any](string(got))["spec"])
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.Name, diff)
		}
	}
}
