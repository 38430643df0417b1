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
	return checkerOf(t, v1, v2, "steps: [{from: v1, to: v2, rules: ["+rules+"]}]")
}

func messages(findings []Finding) (text string) {
	for _, f := range findings {
		text += fmt.Sprintf("%s [%s]\n", f.Message, f.Name)
	}
	return text
}

// expectOne wants a finding that has a text, or for no text, no finding.
func expectOne(t *testing.T, about string, findings []Finding, want string) {
	t.Helper()
	if got := messages(findings); !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Errorf("%s: got %q, want %q", about, got, want)
	}
}

func checkerOf(t *testing.T, v1, v2, spec string) *Checker {
	t.Helper()
	files := schematest.CRD(v1, v2) + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
 spec: {` + spec + "}}"
	snapshot := config.New(manifest.Parse("all.yaml", []byte(files))).Compile()
	if len(snapshot.Errors) > 0 {
		t.Fatal(snapshot.Errors)
	}
	return All(snapshot)[0]
}

func TestGeneratedObjectsShowRulesThatLoadAndAreWrong(t *testing.T) {
	const both = "from: spec.a, to: spec.a, "
	const annotation = `{from: 'metadata.annotations["x.io/a"]', to: spec.a, `
	only := func(test string) string {
		return "{" + both + "cel: {up: '" + test + " ? optional.of(self) : optional.none()', down: self}}"
	}
	for _, c := range []struct{ v1, v2, rules, want string }{
		{text, "b: {type: string}", "{from: spec.a, to: spec.b}", ""},
		{text, "", "{from: spec.a}", ""},
		{text, "", "{from: spec.a, keep: false}", "a write through v2 erases spec.a"},
		{text, "b: {type: string, maxLength: 1}", "{from: spec.a, to: spec.b}", "can be invalid in v2: spec.b"},
		{number, number, "{" + both + "cel: {up: self + 1, down: self + 1}}", "up and down disagree"},
		{number, number, "{" + both + "cel: {up: self / 0, down: self / 0}}", "never fires from v1 to v2"},
		{"a: {type: string, default: 2s}", "a: {type: integer, default: 2}", "{" + both + "duration: milliseconds}",
			`the default "2s" becomes 2000, and the default there is 2`},
		{"", "a: {type: boolean}", annotation + "cel: {up: bool(self), down: 'string(!self)'}}", "disagree"},
		{"", "a: {type: boolean}", annotation + "cel: {up: bool(self), down: string(self)}}", ""},
		{"", text, annotation + "cel: {up: string(1/0), down: self}}", "never fires from v1 to v2"},
		{text, text, only(`self == "magic"`), ""},
		{text, text, only(`self.startsWith("x-") && size(self) > 2`), ""},
		{text, text, only(`self.matches("^v[0-9]{4}$")`), ""},
		{"a: {type: object, required: [x], properties: {x: {type: integer, enum: [1]}}}", number,
			"{" + both + `cel: {up: self.x / 0, down: '{"x": 7}'}}`, `such as {"x":1}`},
	} {
		expectOne(t, c.rules, checker(t, c.v1, c.v2, c.rules).Generated(1, 60).Findings, c.want)
	}
}

func TestAFewObjectsDontAccuseARule(t *testing.T) {
	c := checker(t, text, "a: {type: integer}", "{from: spec.a, to: spec.a, duration: seconds}")
	for seed := range uint64(20) {
		expectOne(t, fmt.Sprint("seed ", seed), c.Generated(seed, 1).Findings, "")
	}
}

func TestOneFindingForEachCauseWorstFirst(t *testing.T) {
	const short = "{type: string, maxLength: 1}"
	c := checker(t, text+", b: {type: string}, c: {type: string}", "a: "+short+", b: "+short,
		"{from: spec.c, keep: false}")
	var got []string
	for _, f := range c.Generated(1, 60).Findings {
		got = append(got, fmt.Sprint(f.Name, " ", len(f.Cases)))
	}
	if diff := cmp.Diff([]string{"erases 1", "stricter-schema 2"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestALegacyAnnotationAloneMustBringBackItsFields(t *testing.T) {
	const write, read = `{"h": object.spec.h, "of": object.metadata.namespace}`, `{"spec": {"h": self.h}}`
	for _, c := range []struct{ write, read, want string }{
		{write, read, ""},
		{write, `{"spec": {"hh": self.h}}`, "x.io/d alone doesn't bring back spec.h"},
		{`{"h": object.spec.hx}`, read, "is lost"},
		{write, `{"spec": {"h": self.of}}`, `comes back as "example"`},
	} {
		legacy := fmt.Sprintf("{annotation: x.io/d, version: v2, cel: {paths: [spec.h], write: '%s', read: '%s'}}",
			c.write, c.read)
		checked := checkerOf(t, text, text+", h: {type: string}, other: {type: string}",
			"steps: [{from: v1, to: v2, legacy: "+legacy+", rules: [{to: spec.h}, {to: spec.other}]}]")
		expectOne(t, legacy, checked.Generated(1, 30).Findings, c.want)
	}
}

func TestARequiredFieldThatARuleOfSeveralFieldsDoesntGive(t *testing.T) {
	files := strings.Replace(schematest.CRD(text+", b: {type: string}", "c: {type: string}"),
		"properties: {a:", "required: [a], properties: {a:", 1) + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, spec: {steps: [{from: v1, to: v2,
 rules: [{from: spec, to: spec.c, fields: [a, b], cel: {up: self.a, down: '{"a": self}'}}]}]}}`
	c := All(config.New(manifest.Parse("all.yaml", []byte(files))).Compile())[0]
	findings := c.Given([]byte(`{"apiVersion":"example.com/v2","kind":"K","spec":{}}`), "v2")
	expectOne(t, "no spec.c", findings, "it is not valid in v1: spec.a: Required value")
}

func TestWhatIsSaidOfAGivenObject(t *testing.T) {
	c := checker(t, text, "a: {type: integer}", "{from: spec.a, to: spec.a, duration: seconds}")
	for _, given := range []struct{ version, spec, want string }{
		{"v1", `{"a":"1m"}`, ""},
		{"v1", `{"a":"soon"}`, "v2 can't express its spec.a, which is left out there [left-out]"},
		{"v1", `{"typo":1}`, "the API server would prune fields that v1 doesn't have: spec.typo"},
		{"v7", `{}`, `ks.example.com has no version "v7": it has v1, v2`},
	} {
		in := fmt.Appendf(nil, `{"apiVersion":"example.com/%s","kind":"K","spec":%s}`, given.version, given.spec)
		expectOne(t, string(in), c.Given(in, given.version), given.want)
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
