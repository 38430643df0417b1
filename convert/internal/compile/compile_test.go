package compile_test

import (
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/compile"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

// A fault in these gives the right object, slowly, so no test of results would see it.
func TestWhatCantLoseAnythingIsCopiedUnread(t *testing.T) {
	fields := func(wait string) string {
		return "same: {type: object, properties: {a: {type: string}}}, " +
			"jobs: {type: array, items: {type: object, properties: {name: {type: string}, wait: {type: " + wait + "}}}}"
	}
	doc := schematest.Decode[*v1alpha1.Conversion](`spec: {steps: [{from: v1, to: v2,
rules: [{from: "spec.jobs[*].wait", to: "spec.jobs[*].wait", duration: seconds}]}]}`)
	compiled := compile.Compile(schematest.Parse(schematest.CRD(fields("string"), fields("integer"))), doc, nil)
	if compiled.Problems != nil {
		t.Fatal(compiled.Problems.Err())
	}
	find := func(text string) *plan.Field {
		path, _ := schemas.ParsePath(text)
		return compiled.Plan.Route("v1", "v2")[0].From.Find(path)
	}
	for path, want := range map[string]bool{"spec.same": true, "spec.jobs[*].name": true, "spec.jobs": false} {
		if find(path).Verbatim != want {
			t.Errorf("whether %s is copied unread should be %t", path, want)
		}
	}
	for item, want := range map[string]bool{`{"name":"wait"}`: true, `{"wait":"1s"}`: false} {
		if find("spec.jobs[*]").Differing.AbsentFrom(plan.ParseConstant([]byte(item))) != want {
			t.Errorf("whether %s is copied unread should be %t", item, want)
		}
	}
	if root := find("spec").Scope; root.Unproven || root.Doubts != nil {
		t.Error("each object is converted back whole, though no field moves")
	}
}

func TestAPatternPassesOverTheValuesOfAMapThatBecomesAnObject(t *testing.T) {
	const value = "{type: object, properties: {old: {type: string}}}"
	crd := schematest.CRD(
		"m: {type: object, additionalProperties: "+value+"}", "m: {type: object, properties: {k: "+value+"}}")
	doc := schematest.Decode[*v1alpha1.Conversion](
		`spec: {steps: [{from: v1, to: v2, rules: [{from: spec.m, to: spec.m}, {from: spec.**.old}]}]}`)
	if problems := compile.Compile(schematest.Parse(crd), doc, nil).Problems; problems != nil {
		t.Error(problems.Err())
	}
}
