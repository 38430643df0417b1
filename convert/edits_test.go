package convert_test

import (
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// TestEdits writes a spec in v1, replaces the spec that v2 shows, and reads v1 again.
func TestEdits(t *testing.T) {
	for name, c := range map[string]struct {
		in, edited, want string
		dropped          int
	}{
		"a value that only v2 has is an edit": {"{mode: legacy}", "{strategy: Snapshot}", "{}", 0},
		"a deleted parent stays deleted":      {"{tuning: {turbo: true, level: 1}}", "{}", "{}", 0},
		"an emptied parent keeps what it hid": {
			"{tuning: {turbo: true, level: 1}}", "{tuning: {}}", "{tuning: {turbo: true}}", 0,
		},
		"null is present and empty": {
			"{legacyFlags: {a: b}, retries: 1}", "null", "{legacyFlags: {a: b}}", 0,
		},
		"an edit of the target ends an alias": {
			"{notify: [a]}",
			"{alerts: {receivers: [{name: a}, {name: b}]}}",
			"{alerts: {receivers: [{name: a}, {name: b}]}}",
			0,
		},
		"a cleared target clears an alias": {"{notify: [a]}", "{}", "{}", 0},
		"new keys follow the kept order": {
			"{env: [{name: z, value: x}, {name: b, value: x}]}",
			"{env: {a: x, b: x, z: x}}",
			"{env: [{name: z, value: x}, {name: b, value: x}, {name: a, value: x}]}",
			0,
		},
		"a repeated key goes with the first": {
			"{hooks: [{name: a}, {name: a, command: x}]}", "{hooks: {}}", "{hooks: []}", 0,
		},
		"a stray outlives an edit of its list": {
			"{waits: [soon, 1s]}", "{waits: [1, 2]}", "{waits: [soon, 1s, 2s]}", 0,
		},
		"but not its replacement": {"{waits: [soon, 1s]}", "{waits: [7]}", "{waits: [7s]}", 0},
		"or its clearing":         {"{waits: [soon, 1s]}", "{waits: []}", "{waits: []}", 0},
		"a keyed item moves and changes": {
			"{ports: [{name: a, note: x}, {name: b}]}",
			"{ports: [{name: b}, {name: a, number: 1}]}",
			"{ports: [{name: b}, {name: a, port: 1, note: x}]}",
			0,
		},
		"an unkeyed item changes": {
			"{targets: [{dir: a, weight: 1}]}",
			"{targets: [{path: a, readOnly: true}]}",
			"{targets: [{dir: a, readOnly: true, weight: 1}]}",
			0,
		},
		"an unkeyed item is replaced": {
			"{targets: [{dir: a, weight: 1}, {dir: b, weight: 2}]}",
			"{targets: [{path: c}, {path: b}]}",
			"{targets: [{dir: c}, {dir: b, weight: 2}]}",
			1,
		},
		"twins stay where they were": {
			"{targets: [{dir: a, weight: 1}, {dir: a, weight: 2}]}",
			"{targets: [{path: a}, {path: a}, {path: b}]}",
			"{targets: [{dir: a, weight: 1}, {dir: a, weight: 2}, {dir: b}]}",
			0,
		},
		"one of two twins is deleted": {
			"{targets: [{dir: a, weight: 1}, {dir: a, weight: 2}]}",
			"{targets: [{path: a}]}",
			"{targets: [{dir: a}]}",
			2,
		},
		"of two with one name, one is deleted": {
			"{targets: [{dir: a, weight: 1}, {dir: a, readOnly: true}]}",
			"{targets: [{path: a, readOnly: true}]}",
			"{targets: [{dir: a, readOnly: true}]}",
			1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			there := jobs().hop(t, job("v1", c.in), "v2")
			there["spec"] = job("v2", c.edited)["spec"]
			back, report := jobs().convertReport(t, there, "v1")
			equal(t, "v1", job("v1", c.want), visible(back))
			equal(t, "values dropped", c.dropped, report.Dropped)
		})
	}
}

func TestAGuardSeesThroughTheAPIServersNumbers(t *testing.T) {
	f, _ := twoVersions("a: {type: number}", "a: {type: number}",
		"{from: spec.a, to: spec.a, values: [{from: 1, to: 1.50}, {from: 2, to: 1.50}]}")
	there, _, err := f.converter.Convert([]byte(`{"apiVersion":"test.example.com/v1","kind":"Job","spec":{"a":2.0}}`),
		"v2")
	equal(t, "spec", any(object{"a": 2.0}), f.convert(t, decode(must(there, err)), "v1")["spec"])
}

func TestKeptValuesOutliveAChangeOfRules(t *testing.T) {
	v1 := "a: S, p: " + props("x: I, l: "+list(text))
	before, _ := twoVersions(v1, "k: I", "{from: spec.a}, {from: spec.p}, {to: spec.k}")
	in := job("v1", "{a: one, p: {x: 1, l: [two]}}")
	stored := before.hop(t, in, "v2")
	for _, after := range [][2]string{
		{v1, ""},
		{"b: S, q: " + props("x: I, l: "+list(text)), "{from: spec.a, to: spec.b}, {from: spec.p, to: spec.q}"},
	} {
		f, _ := twoVersions(v1, after[0], after[1])
		equal(t, "once v2 has "+after[0], in, f.hop(t, stored, "v1"))
	}
}

func TestAKeptValueOutlivesAChangeOfDefault(t *testing.T) {
	rule := "{from: spec.a, to: spec.a, duration: seconds}"
	before, _ := twoVersions("a: S", "a: {type: integer, default: 1}", rule)
	after, _ := twoVersions("a: S", "a: {type: integer, default: 2}", rule)
	for _, spec := range []string{"{a: soon}", "{a: 1000ms}"} {
		stored := before.hop(t, job("v1", spec), "v2")
		equal(t, "v1", job("v1", spec), visible(after.hop(t, after.defaulted(stored), "v1")))
	}
}

func TestAnEditToOrFromNullWins(t *testing.T) {
	nullable := func(schema string) string { return "{nullable: true, " + schema[1:] }
	for name, c := range map[string]struct{ v1, v2, rules, in, edited, want string }{
		"a parent": {
			"a: " + nullable(props("k: S")) + ", d: S", "a: " + nullable(props("k: S, d: S")),
			"{from: spec.d, to: spec.a.d}", "{a: null, d: x}", "{a: {}}", "{a: {}}",
		},
		"a split": {
			"a: S", "a: " + nullable(props("h: S, p: I")),
			`{from: spec.a, to: spec.a, split: {separator: ":", fields: [h, p]}}`, "{a: bad}", "{a: null}", "{}",
		},
		"a list": {
			"l: " + nullable(list(text)),
			"l: " + nullable(list("{type: integer}")),
			`{from: "spec.l[*]", to: "spec.l[*]", duration: seconds}`,
			"{l: [bad]}", "{l: null}", "{l: null}",
		},
	} {
		f, _ := twoVersions(c.v1, c.v2, c.rules)
		there := f.hop(t, job("v1", c.in), "v2")
		there["spec"] = job("v2", c.edited)["spec"]
		back := f.hop(t, there, "v1")
		equal(t, name, job("v1", c.want), visible(back))
		equal(t, name+", in v2 again", job("v2", c.edited), f.hop(t, back, "v2"))
	}
}

func TestAKeptNullOutlivesADefault(t *testing.T) {
	f, _ := twoVersions("o: {type: object, nullable: true, properties: {k: S}}",
		"o: {type: object, default: {}, properties: {k: S}}", "")
	stored := f.defaulted(f.hop(t, job("v1", "{o: null}"), "v2"))
	back := f.hop(t, stored, "v1")
	equal(t, "v1", job("v1", "{o: null}"), visible(back))
	equal(t, "v2 again", job("v2", "{o: {}}"), visible(f.hop(t, back, "v2")))
	equal(t, "v1 again", job("v1", "{o: null}"), visible(f.hop(t, f.hop(t, back, "v2"), "v1")))
}

func TestAParentThatAMoveEmptiesIsNotDeleted(t *testing.T) {
	f, _ := chain([]string{
		"b: " + props("k: S, a: {type: integer, default: 3}"),
		"b: " + props("k: S") + ", z: I",
		"b: " + props("k: S, h: S") + ", z: I",
	},
		"{from: spec.b.a, to: spec.z}", "{to: spec.b.h}")
	for _, c := range []struct{ in, edited, want string }{
		{"{b: {h: x}, z: 1}", "{b: {a: 1}}", "{b: {h: x}, z: 1}"},
		{"{b: {h: x}}", "{b: {a: 5}}", "{b: {h: x}, z: 5}"},
		{"{b: {h: x, k: w}, z: 1}", "{b: {a: 1}}", "{b: {h: x}, z: 1}"},
		{"{b: {}}", "{b: {a: 3}}", "{b: {}, z: 3}"},
		{"{b: {h: x}}", "{}", "{}"},
	} {
		for _, via := range []string{"v2", "v3"} { // hop by hop, and at once
			old := f.hop(t, f.hop(t, job("v3", c.in), via), "v1")
			old["spec"] = job("v1", c.edited)["spec"]
			equal(t, c.in+" edited to "+c.edited, job("v3", c.want), f.hop(t, f.hop(t, old, via), "v3"))
		}
	}
}

func TestTheBranchesOfATreeConvertThroughTheirRoot(t *testing.T) {
	f, _ := chain([]string{"a: S, old: S", "b: S", "c: S", "d: S, new: S"})
	f.doc = fromYAML[v1alpha1.Conversion](`spec: {steps: [
{from: v1, to: v2, rules: [{from: spec.a, to: spec.b}, {from: spec.old}]},
{from: v4, to: v2, rules: [{from: spec.d, to: spec.b}, {from: spec.new}]},
{from: v2, to: v3, rules: [{from: spec.b, to: spec.c}]}]}`)
	f.recompile()
	o := f.hop(t, job("v1", "{a: x, old: p}"), "v4")
	equal(t, "v4", job("v4", "{d: x}"), visible(o))
	o["spec"] = job("v4", "{d: w, new: q}")["spec"]
	o = f.hop(t, f.hop(t, o, "v3"), "v1")
	equal(t, "v1", job("v1", "{a: w, old: p}"), visible(o))
	equal(t, "v4 again", job("v4", "{d: w, new: q}"), visible(f.hop(t, o, "v4")))
}
