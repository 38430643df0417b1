package convert_test

import (
	"strings"
	"testing"
)

func TestOptionsOfRules(t *testing.T) {
	const timeout, level = "{from: spec.t, to: spec.t, duration: seconds, ", "{type: string, enum: [Low, High, Other]}"
	const fallback = "{from: spec.old, to: spec.a, alias: true, fallback: true}"
	for name, c := range map[string]ruleCase{
		"a duration in Go's spelling": {"t: S", "t: I", timeout + "spelling: go}", []view{
			{"{t: 1m30s}", "{t: 90}", ""}, {"{t: 0s}", "{t: 0}", ""}, {"{t: -1h0m0s}", "{t: -3600}", ""},
			{"{t: 90s}", "{t: 90}", "v1"}, {"{t: 1.5s}", "{}", "v1"},
		}},
		"a duration that is truncated": {"t: S", "t: I", timeout + "round: truncate}", []view{
			{"{t: 1s}", "{t: 1}", ""}, {"{t: 1999ms}", "{t: 1}", "v1"}, {"{t: -1999ms}", "{t: -1}", "v1"},
			{"{t: soon}", "{}", "v1"},
		}},
		"a duration that is rounded": {"t: S", "t: I", timeout + "round: nearest}", []view{
			{"{t: 1499ms}", "{t: 1}", "v1"}, {"{t: 1500ms}", "{t: 2}", "v1"},
		}},
		"a duration that is too long for its field": {
			"t: S", "t: {type: integer, format: int32}", timeout + "round: truncate}",
			[]view{{"{t: 1000000h}", "{t: 2147483647}", "v1"}},
		},
		"a value for what a codec can't convert": {"t: S", "t: I", timeout + "otherwise: {to: 60}}", []view{
			{"{t: soon}", "{t: 60}", "v1"}, {"{t: 60s}", "{t: 60}", ""}, {"{}", "{}", ""},
		}},
		"a value for where CEL fails, in each direction": {
			"t: S", "t: I", "{from: spec.t, to: spec.t, otherwise: {from: many, to: -1}, " +
				"cel: {up: 'int(self) * 2', down: '[\"0\", \"1\"][self / 2]'}}",
			[]view{{`{t: "1"}`, "{t: 2}", ""}, {"{t: x}", "{t: -1}", "v1"}, {"{t: many}", "{t: 8}", "v2"}},
		},
		"a value for all that are in no pair": {
			"l: S", "l: " + level,
			"{from: spec.l, to: spec.l, values: [{from: low, to: Low}], otherwise: {from: unknown, to: Other}}",
			[]view{
				{"{l: low}", "{l: Low}", ""}, {"{}", "{}", ""}, {"{l: unknown}", "{l: Other}", ""},
				{"{l: High}", "{l: Other}", "v1"}, {"{l: unknown}", "{l: High}", "v2"},
			},
		},
		"a fallback": {"a: S, old: S", "a: S", fallback, []view{
			{"{a: x}", "{a: x}", ""}, {"{old: z}", "{a: z}", "v1"}, {"{a: x, old: z}", "{a: x}", "v1"},
			{`{a: "", old: z}`, "{a: z}", "v1"},
		}},
		"an alias wins over a fallback": {
			"a: S, old: S, older: S", "a: S", fallback + ", {from: spec.older, to: spec.a, alias: true}",
			[]view{{"{a: x, old: z, older: w}", "{a: w}", "v1"}},
		},
		"a fallback wins over a default": {"a: {type: string, default: d}, old: S", "a: S", fallback, []view{
			{"{a: d, old: z}", "{a: z}", "v1"},
		}},
	} {
		t.Run(name, c.run)
		t.Run(name+", in a list", c.inList().run)
	}
}

func TestEditsOfRulesWithOptions(t *testing.T) {
	f := loadStep(t, "t: S, u: S, a: S, old: S, k: S", "t: I, u: I, a: S, k: S", `rules: [
		{from: spec.t, to: spec.t, duration: seconds, spelling: go, round: nearest},
		{from: spec.u, to: spec.u, duration: seconds, otherwise: {to: 60}},
		{from: spec.old, to: spec.a, alias: true, fallback: true}]`)
	f.expectEdits(t, map[string]editCase{
		"an edit of the number ends the exact text": {"v1", "{t: 1500ms}", "{t: 90}", "{t: 1m30s}"},
		"an edit of the stand-in ends the text":     {"v1", "{u: soon}", "{u: 61}", "{u: 61s}"},
		"so does its removal":                       {"v1", "{u: soon}", "{}", "{}"},
		"an edit ends a fallback that has won":      {"v1", "{old: z}", "{a: w}", "{a: w}"},
		"and one that has lost":                     {"v1", "{a: x, old: z}", "{a: w}", "{a: w}"},
		"an edit of another field spares them all": {
			"v1", "{t: 1500ms, u: soon, a: x, old: z}", "{t: 2, u: 60, a: x, k: w}",
			"{t: 1500ms, u: soon, a: x, old: z, k: w}",
		},
	})
}

func TestAFallbackThatHasLostDoesNotReplaceARemovedValue(t *testing.T) {
	f, problems := twoVersions("a: S, old: S", "a: S", "{from: spec.old, to: spec.a, alias: true, fallback: true}")
	f = must(f, problems.Err())
	there := f.hop(t, job("v1", "{a: x, old: z}"), "v2")
	there["spec"] = object{}
	equal(t, "the object", job("v1", "{}"), f.hop(t, there, "v1"))
}

func TestMistakesInOptions(t *testing.T) {
	const pair = "values: [{from: a, to: 1}], "
	for keys, want := range map[string]string{
		"round: nearest":                   "round: round goes only with duration",
		pair + "spelling: go":              "spelling: spelling goes only with duration",
		"duration: seconds, round: up":     `"up" is not a way to round`,
		"duration: seconds, spelling: iso": `"iso" is not a spelling`,
		"wrap: a, otherwise: {to: 1}":      "otherwise needs a field in each version, and a rule for one value",
		pair + "otherwise: {}":             "otherwise has no value",
		pair + "otherwise: {to: x}":        `otherwise.to: "x" doesn't fit spec.t in v2`,
		pair + "fallback: true":            "fallback goes only with alias",
	} {
		_, problems := twoVersions("t: S", "t: I", "{from: spec.t, to: spec.t, "+keys+"}")
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("%s gives %v, and should say %s", keys, problems.Err(), want)
		}
	}
}

func TestIgnoreEnumPassesAValueThrough(t *testing.T) {
	const v1, v2 = "a: {type: string, enum: [p]}", "a: {type: string, enum: [p, q]}"
	loadStep(t, v1, v2, "rules: [{from: spec.a, to: spec.a}]").expectViews(t, view{"{}", "{a: q}", "v2"})
	loadStep(t, v1, v2, "rules: [{from: spec.a, to: spec.a, ignoreEnum: true}]").
		expectViews(t, view{"{a: q}", "{a: q}", ""})
}
