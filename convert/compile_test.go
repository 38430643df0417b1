package convert_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crdferry/ferry/schemas"
)

// expectProblems checks that there is one problem for each wanted text, in order, and that each has a fix.
func expectProblems(t *testing.T, problems schemas.Problems, want ...string) {
	t.Helper()
	if len(problems) != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), problems.Err())
	}
	for i, p := range problems {
		for part := range strings.SplitSeq(want[i], " ... ") {
			if !strings.Contains(p.Error(), part) || p.Fix == "" {
				t.Errorf("problem %d doesn't say %q, or has no fix:\n%v", i, part, p)
			}
		}
	}
}

func TestLoadErrors(t *testing.T) {
	for name, c := range map[string]struct {
		v1, v2, rules string
		want          []string
	}{
		"a path that isn't in the schema": {
			"image: S", "runner: " + props("image: S"), "{from: spec.image, to: spec.runer.image}",
			[]string{
				"rules[0].to: spec.runer.image is not in the schema of v2 ... did you mean spec.runner.image?",
				"no rule mentions spec.runner,",
			},
		},
		"a forgotten rename": {"cohort: S", "cohortName: S", "",
			[]string{
				`no rule mentions spec.cohort, ... {from: "spec.cohort", to: "spec.cohortName"}`,
				`no rule mentions spec.cohortName, ... {to: "spec.cohortName"}`,
			}},
		"a forgotten field of an item": {
			"l: " + list(props("a: S, b: S")),
			"l: " + list(props("a: S")),
			"",
			[]string{"no rule mentions spec.l[*].b"},
		},
		"a confirmed parent doesn't confirm its fields": {
			"p: " + props("a: S"),
			"p: " + props(""),
			"{from: spec.p, to: spec.p}",
			[]string{"no rule mentions spec.p.a"},
		},
		"a type that differs": {
			"a: S", "a: I", "", []string{"type differs: spec.a is of type string in v1"},
		},
		"an enum that differs": {
			"a: {type: string, enum: [p]}", "a: S", "", []string{`spec.a, whose enum differs: v1 allows "p"`},
		},
		"two rules for one target": {
			"a: S, b: S",
			"c: S",
			"{from: spec.a, to: spec.c}, {from: spec.b, to: spec.c}",
			[]string{"rules[1].to: two rules have the target spec.c: this and rules[0] ... alias"},
		},
		"two rules for one source": {
			"a: S",
			"b: S, c: S",
			"{from: spec.a, to: spec.b}, {from: spec.a, to: spec.c}",
			[]string{"rules[1].from: two rules have the source spec.a"},
		},
		"a move onto a field that stays": {
			"a: S, b: S",
			"b: S",
			"{from: spec.a, to: spec.b}",
			[]string{"no rule mentions spec.b ... as rules[0] takes the field of that name"},
		},
		"no codec for different types": {
			"a: S", "b: I", "{from: spec.a, to: spec.b}", []string{"doesn't fit the types"},
		},
		"duration on a boolean": {
			"a: B",
			"b: I",
			"{from: spec.a, to: spec.b, duration: seconds}",
			[]string{"rules[0].duration: duration doesn't fit the types"},
		},
		"an unknown unit": {
			"a: S", "b: I", "{from: spec.a, to: spec.b, duration: days}", []string{`"days" is not a unit`},
		},
		"keyBy on a string": {
			"a: S", "b: S", "{from: spec.a, to: spec.b, keyBy: name}", []string{"keyBy doesn't fit"},
		},
		"keyBy an unknown field": {
			"a: " + list(props("name: S")),
			"a: " + mapOf(props("")),
			"{from: spec.a, to: spec.a, keyBy: nam}",
			[]string{"did you mean name?"},
		},
		"wrap on a string": {
			"a: S", "b: S", "{from: spec.a, to: spec.b, wrap: name}", []string{"wrap doesn't fit"},
		},
		"split with an unknown part": {
			"a: S",
			"a: " + props("hour: S"),
			`{from: spec.a, to: spec.a, split: {separator: " ", fields: [huor]}}`,
			[]string{"split.fields[0] ... did you mean hour?"},
		},
		"values on a list": {
			"a: " + list(text),
			"b: " + list(text),
			"{from: spec.a, to: spec.b, values: [{from: p, to: q}]}",
			[]string{"end both paths with [*]"},
		},
		"a value outside the enum": {
			"a: S",
			"a: {type: string, enum: [P]}",
			"{from: spec.a, to: spec.a, values: [{from: p, to: Q}]}",
			[]string{`values[0].to: "Q" doesn't fit ... use one of "P"`},
		},
		"enums with nothing in common": {
			"a: {type: string, enum: [p]}",
			"b: {type: string, enum: [P]}",
			"{from: spec.a, to: spec.b}",
			[]string{"no value in common ... values"},
		},
		"two codecs": {
			"a: S", "b: I", "{from: spec.a, to: spec.b, duration: seconds, wrap: x}", []string{"at most one codec"},
		},
		"a codec with one side": {
			"a: S", "", "{from: spec.a, duration: seconds}", []string{"needs a field in each version"},
		},
		"unequal [*]": {
			"a: " + list(text), "b: S", `{from: "spec.a[*]", to: spec.b}`, []string{"different numbers of [*]"},
		},
		"a list index": {
			"a: " + list(text), "a: " + list(text), `{from: "spec.a[0]"}`, []string{"can't read [0]"},
		},
		"metadata": {"", "", "{from: metadata.name}", []string{"no rule converts it"}},
		"CEL that doesn't compile, both ways": {
			"a: I",
			"a: I",
			"{from: spec.a, to: spec.a, cel: {up: self +, down: self.size()}}",
			[]string{"cel.up: the CEL doesn't compile", "cel.down: the CEL doesn't compile"},
		},
		"CEL of the wrong type": {
			"a: I",
			"a: S",
			"{from: spec.a, to: spec.a, cel: {up: self, down: int(self)}}",
			[]string{"cel.up ... it gives int"},
		},
		"CEL with one direction": {
			"a: I",
			"a: I",
			"{from: spec.a, to: spec.a, cel: {up: self}}",
			[]string{"cel.down: the CEL expression is missing"},
		},
		"a rule inside a CEL value": {
			"p: " + props("a: S"),
			"p: S, a: S",
			"{from: spec.p, to: spec.p, cel: {up: self.a, down: '{\"a\": self}'}}, {from: spec.p.a, to: spec.a}",
			[]string{"rules[1]: spec.p.a lies inside spec.p"},
		},
		"an alias with a default": {
			"a: {type: string, default: x}, b: S",
			"b: S",
			"{from: spec.a, to: spec.b, alias: true}",
			[]string{"would win over every write"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := twoVersions(c.v1, c.v2, c.rules)
			expectProblems(t, problems, c.want...)
		})
	}
}

func TestStepErrors(t *testing.T) {
	var versions []string
	for _, name := range []string{"v1", "v2", "v3"} {
		versions = append(versions,
			fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}",
				name, name == "v2"))
	}
	crd := "{metadata: {name: jobs.test.example.com}, spec: {group: test.example.com, " +
		"names: {kind: Job, plural: jobs}, versions: [" + strings.Join(versions, ", ") + "]}}"
	for steps, want := range map[string][]string{
		"{from: v1, to: v2}, {from: v3, to: v2}":                     nil,
		"{from: v1, to: v2}, {from: v2, to: v3}, {from: v3, to: v1}": {"steps[2]: the steps form a cycle"},
		"{from: v1, to: v2}, {from: v2, to: v1}": {
			"steps[1]: the steps form a cycle", "no step reaches version v3",
		},
		"{from: v1, to: v2}, {from: v2, to: v4}": {
			"steps[1].to ... has no version v4 ... v1, v2, v3", "no step reaches version v3",
		},
	} {
		_, problems := compile(crd, "spec: {steps: ["+steps+"]}")
		expectProblems(t, problems, want...)
	}
}

func TestDriftKeepsWhatNoRuleCovers(t *testing.T) {
	f, problems := twoVersions("a: S, b: S, c: S", "b: I, c: S", "{from: spec.c, to: spec.notYet}")
	if len(problems) == 0 || problems.Fatal() {
		t.Fatalf("want only drift, got %v", problems.Err())
	}
	in := job("v1", "{a: p, b: q, c: r}")
	there := f.hop(t, in, "v2")
	equal(t, "v2", job("v2", "{c: r}"), visible(there))
	equal(t, "v1 again", in, f.hop(t, there, "v1"))
}

func TestAFieldThatBecomesAMapIsOnlyDrift(t *testing.T) {
	for _, c := range []struct{ v1, v2, rule, in string }{
		{"p: " + props("a: S"), "p: " + mapOf(text), "{from: spec.p.a, to: spec.p.b}", "{p: {a: x}}"},
		{
			"p: " + list(props("a: S")),
			"p: " + mapOf(props("b: S")),
			`{from: "spec.p[*].a", to: "spec.p[*].b"}`,
			"{p: [{a: x}]}",
		},
	} {
		f, problems := twoVersions(c.v1, c.v2, c.rule)
		if len(problems) == 0 || problems.Fatal() {
			t.Fatalf("%s: want only drift, got %v", c.rule, problems.Err())
		}
		equal(t, c.rule, job("v1", c.in), f.hop(t, f.hop(t, job("v1", c.in), "v2"), "v1"))
	}
}

func TestLimitsNameTheirRules(t *testing.T) {
	var notes []string
	for _, limit := range jobs().converter.Limits() {
		notes = append(notes, limit.Field.String()+": "+limit.Message)
	}
	all := strings.Join(notes, "\n")
	for _, want := range []string{
		"steps[0].rules[5]: dropping a part of spec.schedule from an apply",
		"steps[0].rules[22]: dropping a part of spec.env from an apply",
		"steps[0].rules[2]: where a value was left out of spec.strategy, setting it to its default",
		"steps[0].rules[29]: status.lastError can go stale",
		"steps[0].rules[25]: where spec.legacyFlags is stored in an annotation",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no note says %q:\n%s", want, all)
		}
	}
	if strings.Contains(all, "queueDepth") || strings.Contains(all, "steps[0].rules[18]") {
		t.Errorf("a note names a rule that no limit touches:\n%s", all)
	}
}

// TestRealCRDsLoseNothingWithNoRules converts with drift alone, where every difference is kept.
func TestRealCRDsLoseNothingWithNoRules(t *testing.T) {
	corpus := os.Getenv("FERRY_CORPUS")
	if corpus == "" {
		t.Skip("FERRY_CORPUS doesn't name a folder of real CRDs")
	}
	for name, versions := range map[string][2]string{
		"bgppeer":      {"v1beta1", "v1beta2"},
		"certificate":  {"v1alpha2", "v1"},
		"clusterqueue": {"v1beta1", "v1beta2"},
		"nodepool":     {"v1beta1", "v1"},
	} {
		f, _ := compile(string(must(os.ReadFile(corpus+"/"+name+".yaml"))),
			fmt.Sprintf("spec: {steps: [{from: %s, to: %s}]}", versions[0], versions[1]))
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			g := &generator{t: t}
			from := pick(g, 0, 1)
			in := g.object(f.crd.Version(versions[from]))
			in["apiVersion"], in["kind"] = f.crd.Group+"/"+versions[from], f.crd.Kind
			equal(t, "the round trip", in, f.hop(t, f.hop(t, in, versions[1-from]), versions[from]))
		}))
	}
}

func TestCELThatNoSchemaWouldMendIsNotDrift(t *testing.T) {
	for up, fatal := range map[string]bool{"self +": true, "slef": true, "self.notYet": false} {
		_, problems := twoVersions("a: "+props("b: I"), "a: I",
			`{from: spec.a, to: spec.a, cel: {down: '{"b": self}', up: `+up+"}}")
		if problems.Fatal() != fatal {
			t.Errorf("%s: %v", up, problems.Err())
		}
	}
}

func TestAFieldNamedByAReservedWordHasACostBound(t *testing.T) {
	for _, read := range []string{"parent.namespace", "parent.__namespace__", "object.metadata.namespace"} {
		_, problems := twoVersions("namespace: S, a: S", "namespace: S, a: S",
			`{from: spec.a, to: spec.a, cel: {up: '`+read+` + "/" + self', down: self}}`)
		expectProblems(t, problems)
	}
}
