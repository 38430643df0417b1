package convert_test

import "testing"

func TestCopy(t *testing.T) {
	runAlsoInLists(t, map[string]ruleCase{
		"up": {"a: S", "a: S, b: S", "{from: spec.a, to: spec.b, copy: up}", []view{
			{"{a: x}", "{a: x, b: x}", ""}, {"{}", "{}", ""},
			{"{a: x}", "{a: x, b: z}", "v2"}, {"{a: x}", "{a: x}", "v2"}, {"{}", "{b: z}", "v2"},
		}},
		"down": {"a: S, b: S", "a: S", "{from: spec.b, to: spec.a, copy: down}", []view{
			{"{a: x, b: x}", "{a: x}", ""}, {"{a: x, b: z}", "{a: x}", "v1"},
		}},
		"of a field that moves": {
			"o: " + props("a: S"), "p: " + props("a: S") + ", b: S",
			"{from: spec.o, to: spec.p}, {from: spec.o.a, to: spec.b, copy: up}",
			[]view{{"{o: {a: x}}", "{p: {a: x}, b: x}", ""}, {"{o: {}}", "{p: {}}", ""}},
		},
		"with a codec": {"a: S", "a: S, b: I", "{from: spec.a, to: spec.b, copy: up, duration: seconds}", []view{
			{"{a: 1m30s}", "{a: 1m30s, b: 90}", ""}, {"{a: soon}", "{a: soon}", ""},
		}},
		"with one expression": {
			"a: I", "a: I, b: B", "{from: spec.a, to: spec.b, copy: up, cel: {up: self > 0}}",
			[]view{{"{a: 1}", "{a: 1, b: true}", ""}, {"{a: 0}", "{a: 0, b: true}", "v2"}},
		},
		"into a new parent": {"a: S", "a: S, o: " + props("b: S"), "{from: spec.a, to: spec.o.b, copy: up}", []view{
			{"{a: x}", "{a: x, o: {b: x}}", ""}, {"{}", "{}", ""},
		}},
		"into a parent that has a counterpart": {
			"a: S, o: " + props(""), "a: S, o: " + props("b: S"), "{from: spec.a, to: spec.o.b, copy: up}",
			[]view{{"{a: x, o: {}}", "{a: x, o: {b: x}}", ""}, {"{a: x}", "{a: x}", ""}},
		},
	})
}

func TestEditsOfACopy(t *testing.T) {
	f := loadStep(t, "a: S, k: S", "a: S, b: S, k: S", "rules: [{from: spec.a, to: spec.b, copy: up}]")
	f.expectEdits(t, map[string]editCase{
		"it follows its source":         {"v2", "{a: x, b: x}", "{a: z}", "{a: z, b: z}"},
		"it goes with its source":       {"v2", "{a: x, b: x}", "{}", "{}"},
		"it never writes to its source": {"v1", "{a: x}", "{a: x, b: z}", "{a: x}"},
		"one that differs is kept":      {"v2", "{a: x, b: w}", "{a: x, k: z}", "{a: x, b: w, k: z}"},
	})
}

func TestMistakesInCopy(t *testing.T) {
	const needs = "copy needs a field in each version, and goes only with a codec of one value"
	expectMistakes(t, map[string]mistakeCase{
		"no direction": {"a: S", "a: S, b: S", "{from: spec.a, to: spec.b, copy: both}", `"both" is not a direction`},
		"one path":     {"a: S", "a: S, b: S", "{to: spec.b, copy: up}", needs},
		"an alias":     {"a: S", "a: S, b: S", "{from: spec.a, to: spec.b, copy: up, alias: true}", needs},
		"wrap":         {"a: S", "a: S, b: " + props("k: S"), "{from: spec.a, to: spec.b, copy: up, wrap: k}", needs},
		"a target that has a rule": {
			"a: S, c: S", "a: S, b: S", "{from: spec.c, to: spec.b}, {from: spec.a, to: spec.b, copy: up}",
			"two rules have the target spec.b",
		},
	})
}
