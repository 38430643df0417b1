package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

const text, number = "a: {type: string}", "a: {type: integer, minimum: 0, maximum: 1000}"

func checker(t *testing.T, v1, v2, rules string) *Checker {
	t.Helper()
	files := schematest.CRD(v1, v2) + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
 spec: {steps: [{from: v1, to: v2, rules: [` + rules + "]}]}}"
	snapshot := config.New(manifest.Parse("all.yaml", []byte(files))).Compile()
	if len(snapshot.Errors) > 0 {
		t.Fatal(snapshot.Errors)
	}
	return All(snapshot)[0]
}

func TestGeneratedObjectsShowRulesThatLoadAndAreWrong(t *testing.T) {
	const both = "from: spec.a, to: spec.a, "
	for _, c := range []struct{ v1, v2, rules, want string }{
		{text, "b: {type: string}", "{from: spec.a, to: spec.b}", ""},
		{text, "", "{from: spec.a}", ""},
		{text, "", "{from: spec.a, keep: false}", "a write through v2 erases spec.a"},
		{text, "b: {type: string, maxLength: 1}", "{from: spec.a, to: spec.b}", "can be invalid in v2: spec.b"},
		{number, number, "{" + both + "cel: {up: self + 1, down: self + 1}}", "up and down disagree"},
		{number, number, "{" + both + "cel: {up: self / 0, down: self / 0}}", "never fires from v1 to v2"},
		{"a: {type: string, default: 2s}", "a: {type: integer, default: 2}", "{" + both + "duration: milliseconds}",
			"the default 2s becomes 2000, and the default there is 2"},
	} {
		var got string
		for _, f := range checker(t, c.v1, c.v2, c.rules).Generated(1, 60).Findings {
			got += f.Message + "\n"
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.rules, got, c.want)
		}
	}
}

func TestWhatIsSaidOfAGivenObject(t *testing.T) {
	c := checker(t, text, "a: {type: integer}", "{from: spec.a, to: spec.a, duration: seconds}")
	for _, given := range []struct{ version, spec, want string }{
		{"v1", `{"a":"1m"}`, "[] []"},
		{"v1", `{"a":"soon"}`, "[] [v2 can't express its spec.a, which is left out there]"},
		{"v1", `{"typo":1}`, "[] [the API server would prune fields that v1 doesn't have: spec.typo]"},
		{"v7", `{}`, `[ks.example.com has no version "v7": it has v1, v2] []`},
	} {
		in := fmt.Appendf(nil, `{"apiVersion":"example.com/%s","kind":"K","spec":%s}`, given.version, given.spec)
		if got := fmt.Sprint(c.Given(in, given.version)); got != given.want {
			t.Errorf("%s: got %s, want %s", in, got, given.want)
		}
	}
}

func TestAWebhookThatDisagreesIsTalliedByField(t *testing.T) {
	c := checker(t, text, "b: {type: string}", "{from: spec.a, to: spec.b}")
	resource := func(version, spec string) *unstructured.Unstructured {
		text := "{apiVersion: example.com/" + version + ", kind: K, metadata: {name: k}, spec: {" + spec + "}}"
		return &unstructured.Unstructured{Object: schematest.Decode[object](text)}
	}
	compared := &comparison{c, []schemas.Path{{{Name: "spec"}, {Name: "a"}}}, map[[3]string]*Difference{}}
	for _, view := range []string{"b: x", "b: first", "b: second"} {
		err := compared.add(c.routes[c.CRD.Version("v1")][0], resource("v1", "a: x"), resource("v2", view))
		if err != nil {
			t.Fatal(err)
		}
	}
	const want = `map[[v1 v2 spec.b]:spec.b, from v1 to v2, in 2 objects (such as k)
    the webhook gives "first"
    the rules give "x"]`
	if got := fmt.Sprint(compared.found); got != want {
		t.Errorf("got %s", got)
	}
}

func TestVisibleLeavesOnlyWhatAUserWrote(t *testing.T) {
	for in, want := range map[string]string{
		"{metadata: {annotations: {" + kept.Prefix + "a: x, legacy: x, mine: x}}}": "{metadata: {annotations: " +
			"{mine: x}}}",
		"{metadata: {annotations: {" + kept.Prefix + "a: x}, labels: {}}, spec: {}}": "{spec: {}}",
	} {
		given := schematest.Decode[object](in)
		if diff := cmp.Diff(schematest.Decode[object](want), Visible(given, "legacy")); diff != "" {
			t.Errorf("%s: %s", in, diff)
		}
		if diff := cmp.Diff(schematest.Decode[object](in), given); diff != "" {
			t.Errorf("the input has changed: %s", diff)
		}
	}
}
