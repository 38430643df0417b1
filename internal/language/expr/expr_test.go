package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

var root = schematest.Version(`days: {type: integer}, max-size: {type: integer}, name: {type: string},
every: {type: string, format: duration}, quotas: {type: object, additionalProperties: {type: integer}},
tags: {type: array, items: {type: string}, x-kubernetes-list-type: set},
free: {type: object, x-kubernetes-preserve-unknown-fields: true}`).Root

func scope() *Scope { return PolicyScope(root).At(schemas.Path{{Name: "spec"}}) }

func TestEvalJSON(t *testing.T) {
	object := schematest.Decode[map[string]any](`spec: {days: 2, max-size: 3, name: null, every: 90s,
quotas: {d: 1, b: 1, a: 1, c: 1}, tags: [a, b], free: {deep: [x]}}`)
	review := &admissionv1.AdmissionRequest{Operation: admissionv1.Create}
	for source, want := range map[string]string{
		`self.days * self.max__dash__size`:                       "6",
		`has(self.name)`:                                         "false",
		`self.every + duration("30s")`:                           "2m0s",
		`self.quotas.map(key, key)`:                              "[a, b, c, d]",
		`{"e": 1, "d": 1, "b": 1, "a": 1, "c": 1}.map(key, key)`: "[a, b, c, d, e]",
		`self.tags == ["b", "a"]`:                                "true",
		`self.free.deep[0]`:                                      "x",
		`double(self.days) * 1.5`:                                "3",
		`self.?name`:                                             "null",
		`request.operation == "CREATE" && !request.dryRun && size(request.userInfo.groups) == 0`: "true",
	} {
		var problems schemas.Problems
		program := scope().Compile(source, nil, &problems)
		if program == nil {
			t.Fatalf("%s: %v", source, problems)
		}
		call := &Call{Context: t.Context(), Object: object, Review: review}
		got, err := program.EvalJSON(Vars{Self: object["spec"], Call: call}, nil)
		if diff := cmp.Diff(schematest.Decode[any](want), got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", source, err, diff)
		}
	}
}

func TestOnlyWhatASchemaCouldMendIsDrift(t *testing.T) {
	for source, want := range map[string]struct {
		message string
		drift   bool
	}{
		`self.days >`:    {"Syntax error", false},
		`this.days > 0`:  {"undeclared reference", false},
		`self.weeks > 0`: {"undefined field", true},
		`self.days`:      {"gives int, not a bool", true},
	} {
		var problems schemas.Problems
		program := scope().CompileFor(schemas.Boolean, source, nil, &problems)
		if program != nil || !strings.Contains(problems[0].Message, want.message) || problems[0].Drift != want.drift {
			t.Errorf("%s: got %#v, want %+v", source, problems, want)
		}
	}
}

func TestReads(t *testing.T) {
	var problems schemas.Problems
	program := scope().Compile(`has(self.name) && oldSelf.quotas["a"] < object.spec.max__dash__size`, nil, &problems)
	const want = "[{self name true} {oldSelf quotas.a false} {object spec.max-size false}]"
	if got := fmt.Sprint(program.Reads); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAConversionWithNoCostBoundLoadsWithANote(t *testing.T) {
	for source, bounded := range map[string]bool{
		`string(self.days) + "d"`:                    true,
		`self.tags.all(a, self.tags.all(b, a != b))`: false,
	} {
		var problems, limits schemas.Problems
		program := ConversionScope(root.Fields["spec"], nil, false).CompileBounded(source, nil, &problems, &limits)
		if program == nil || problems != nil || (limits == nil) != bounded {
			t.Errorf("%s: got %v and %v", source, problems, limits)
		}
	}
}

func TestAnExpressionOnWhichTheCheckerPanicsIsAProblem(t *testing.T) {
	var problems schemas.Problems
	if new(Scope).With(Self, Untyped).Compile(`{?"a": self}`, nil, &problems) != nil || len(problems) != 1 {
		t.Errorf("got %v", problems)
	}
}
