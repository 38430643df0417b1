package plan_test

import (
	"testing"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func parse(text string) *rawjson.Value { return plan.ParseConstant([]byte(text)) }

var spec = plan.NewField(schematest.Version(`size: {type: integer, default: 1, maximum: 5},
mode: {type: string, enum: [a], nullable: true}, tags: {type: array, items: {type: string}},
free: {type: object, x-kubernetes-preserve-unknown-fields: true}`).Root.Fields["spec"], nil, nil)

func TestAValueFitsByTypeEnumAndFields(t *testing.T) {
	for value, want := range map[string]bool{
		`{"size":9,"mode":null}`: true, `{"size":1.0,"mode":"a","free":{"x":null}}`: true,
		`{"size":1.5}`: false, `{"size":null}`: false, `{"mode":"b"}`: false, `{"tags":[1]}`: false, `{"x":1}`: false,
	} {
		if new(plan.Work).Fits(spec, parse(value)) != want {
			t.Errorf("whether %s fits should be %t", value, want)
		}
	}
}

func TestWhatApplyHasPrunedIsCompleted(t *testing.T) {
	for value, want := range map[string]string{
		`{"tags":null,"mode":null}`: `{"mode":null,"size":1,"tags":[]}`,
		`{"size":2,"free":null}`:    `{"free":{},"size":2}`,
	} {
		if got := new(plan.Work).Completed(spec, parse(value)).AppendSorted(nil); string(got) != want {
			t.Errorf("%s gives %s, and should give %s", value, got, want)
		}
	}
}
