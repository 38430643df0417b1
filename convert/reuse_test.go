package convert_test

import "testing"

var (
	mainV1 = props("a: S, wait: S, old: S")
	mainV2 = props("b: S, wait: I")
)

const (
	mainRules = `{from: spec.main.a, to: spec.main.b}, {from: spec.main.wait, to: spec.main.wait, duration: seconds},
		{from: spec.main.old}, `
	spareAsMain = "{from: spec.spare, to: spec.spare, as: {path: spec.main}}"
)

// withMain is a case with a field whose rules can be reused.
func withMain(v1, v2, rules string, views ...view) ruleCase {
	return ruleCase{"main: " + mainV1 + ", " + v1, "main: " + mainV2 + ", " + v2, mainRules + rules, views}
}

func TestAsWithinAStep(t *testing.T) {
	runAlsoInLists(t, map[string]ruleCase{
		"a field that moves": withMain("spare: "+mainV1, "other: "+mainV2,
			"{from: spec.spare, to: spec.other, as: {path: spec.main}}",
			view{"{main: {a: x}, spare: {a: z, wait: 1s}}", "{main: {b: x}, other: {b: z, wait: 1}}", ""},
			view{"{spare: {old: x}}", "{other: {}}", "v1"}),
		"the items of a list": withMain("l: "+list(mainV1), "l: "+list(mainV2),
			`{from: "spec.l[*]", to: "spec.l[*]", as: {path: spec.main}}`,
			view{"{l: [{a: x}, {wait: 1s}]}", "{l: [{b: x}, {wait: 1}]}", ""}),
		"a rule with fields is no move of its object": {
			"main: " + props("h: S, p: S") + ", spare: " + props("h: S, p: S"),
			"main: " + props("url: S") + ", spare: " + props("url: S"),
			`{from: spec.main, to: spec.main.url, fields: [h, p], cel: {up: 'self.h + ":" + self.p',
			down: '{"h": self.split(":")[0], "p": self.split(":")[1]}'}}, ` + spareAsMain,
			[]view{{"{spare: {h: a, p: b}}", `{spare: {url: "a:b"}}`, ""}},
		},
		"the codec of the path itself": withMain("pause: S", "pause: I",
			"{from: spec.pause, to: spec.pause, as: {path: spec.main.wait}}", view{"{pause: 5s}", "{pause: 5}", ""}),
		"a rule whose paths are missing is passed over": withMain("spare: "+props("a: S"), "spare: "+props("b: S"),
			spareAsMain, view{"{spare: {a: x}}", "{spare: {b: x}}", ""}),
		"a rule of one's own wins": withMain("spare: "+mainV1, "spare: "+mainV2,
			spareAsMain+", {from: spec.spare.wait, to: spec.spare.wait, duration: minutes}",
			view{"{main: {wait: 2s}, spare: {a: x, wait: 2m}}", "{main: {wait: 2}, spare: {b: x, wait: 2}}", ""}),
		"rules that are reused in turn": withMain("spare: "+mainV1+", third: "+mainV1,
			"spare: "+mainV2+", third: "+mainV2,
			spareAsMain+", {from: spec.third, to: spec.third, as: {path: spec.spare}}",
			view{"{third: {a: x}}", "{third: {b: x}}", ""}),
		"a path that has moved": {
			"p: " + props("a: S") + ", r: " + props("a: S"), "q: " + props("b: S") + ", r: " + props("b: S"),
			"{from: spec.p, to: spec.q}, {from: spec.p.a, to: spec.q.b}, " +
				"{from: spec.r, to: spec.r, as: {path: spec.p}}",
			[]view{{"{r: {a: x}}", "{r: {b: x}}", ""}},
		},
		"a path that a pattern has moved": {
			"p: " + props("a: S") + ", r: " + props("a: S"), "q: " + props("b: S") + ", r: " + props("b: S"),
			"{from: spec.**.p, to: spec.**.q}, {from: spec.p.a, to: spec.q.b}, " +
				"{from: spec.r, to: spec.r, as: {path: spec.p, to: spec.q}}",
			[]view{{"{r: {a: x}}", "{r: {b: x}}", ""}},
		},
		"a rule that leads out of the path isn't reused": {
			"p: " + props("a: S") + ", r: " + props("a: S"), "p: " + props("") + ", a: S, r: " + props("a: S"),
			"{from: spec.p.a, to: spec.a}, {from: spec.r, to: spec.r, as: {path: spec.p}}",
			[]view{{"{p: {a: x}, r: {a: z}}", "{a: x, r: {a: z}}", ""}},
		},
	})
}

func TestAsGivesAFieldASchema(t *testing.T) {
	const anything = "{x-kubernetes-preserve-unknown-fields: true}"
	runAlsoInLists(t, map[string]ruleCase{
		"in both versions": withMain("spare: "+free, "spare: "+free, spareAsMain,
			view{"{spare: {a: x, wait: 1s}}", "{spare: {b: x, wait: 1}}", ""},
			view{"{spare: {a: x, undeclared: [1]}}", "{spare: {b: x, undeclared: [1]}}", ""},
			view{"{spare: {wait: soon, old: x}}", "{spare: {}}", "v1"}),
		"in one version": withMain("spare: "+free, "spare: "+mainV2, spareAsMain,
			view{"{spare: {a: x}}", "{spare: {b: x}}", ""},
			view{"{spare: {a: x, undeclared: 1}}", "{spare: {b: x}}", "v1"}),
		"that holds a list": withMain("l: "+anything, "l: "+anything,
			`{from: "spec.l[*]", to: "spec.l[*]", as: {path: spec.main}}`,
			view{"{l: [{a: x}, {wait: 1s}]}", "{l: [{b: x}, {wait: 1}]}", ""}),
		"whose fields one's own rules name": withMain("spare: "+free, "spare: "+free,
			spareAsMain+", {from: spec.spare.wait, to: spec.spare.wait, duration: minutes}",
			view{"{spare: {a: x, wait: 2m}}", "{spare: {b: x, wait: 2}}", ""}),
	})
}

func TestEditsOfAFieldWithReusedRules(t *testing.T) {
	const in = "{spare: {a: x, wait: 1m, old: w}}"
	for name, c := range map[string]ruleCase{
		"with a schema": withMain("spare: "+mainV1, "spare: "+mainV2, spareAsMain),
		"with none":     withMain("spare: "+free, "spare: "+free, spareAsMain),
	} {
		t.Run(name, func(t *testing.T) {
			loadStep(t, c.v1, c.v2, "rules: ["+c.rules+"]").expectEdits(t, map[string]editCase{
				"an edit wins":    {"v1", in, "{spare: {b: x, wait: 5}}", "{spare: {a: x, wait: 5s, old: w}}"},
				"the rest stays":  {"v1", in, "{spare: {b: z, wait: 60}}", "{spare: {a: z, wait: 1m, old: w}}"},
				"a deleted field": {"v1", in, "{}", "{}"},
			})
		})
	}
}

func TestMistakesInAs(t *testing.T) {
	both := "p: " + props("sub: "+free) + ", q: " + props("sub: "+free)
	as := func(field, source string) string {
		return "{from: spec." + field + ", to: spec." + field + ", as: {" + source + "}}, "
	}
	const cycle = "rules[0].as: the rules of ... lead back to themselves; for a tree, use recur"
	forgotten := withMain("spare: "+props("a: S"), "spare: "+props("c: S"), spareAsMain)
	expectMistakes(t, map[string]mistakeCase{
		"a field as itself":       {both, both, as("p", "path: spec.p"), cycle},
		"a field as its parent":   {both, both, as("p.sub", "path: spec.p"), cycle},
		"two fields as the other": {both, both, as("p", "path: spec.q") + as("q", "path: spec.p"), cycle},
		"no path":                 {both, both, as("p", ""), "as needs the path of one field"},
		"a pattern for a path":    {both, both, as("p", "path: spec.**.sub"), "as needs the path of one field"},
		"an unknown path":         {both, both, as("p", "path: spec.r"), "spec.r is not in the schema of v1"},
		"a rule with one path":    {both, both, "{from: spec.p, as: {path: spec.q}}", "as needs one field in each"},
		"a path with no counterpart": {
			both + ", r: S", both, as("p", "path: spec.r") + "{from: spec.r}", "has no counterpart ... as.to",
		},
		"a CRD that isn't there": {
			both, both, as("p", "crd: others.example.com, path: spec"),
			"others.example.com has no working Conversion with a step from v1 to v2",
		},
		"a field that the reused rules don't cover": {
			forgotten.v1, forgotten.v2, forgotten.rules, "no rule mentions spec.spare.a",
		},
	})
}
