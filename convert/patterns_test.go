package convert_test

import "testing"

func TestPatternsThatEndOpen(t *testing.T) {
	const first = "{from: spec.**, to: spec.**, list: first}"
	runAlsoInLists(t, map[string]ruleCase{
		"lists at any depth, but none that stays a list": {
			"a: " + list(props("k: S, b: "+list(props("z: "+list(text))))) + ", tags: " + list(text),
			"a: " + props("k: S, b: "+props("z: S")) + ", tags: " + list(text),
			first,
			[]view{
				{"{a: [{k: x, b: [{z: [w]}]}], tags: [p, q]}", "{a: {k: x, b: {z: w}}, tags: [p, q]}", ""},
				{"{a: [{b: [{z: [w]}, {z: [v]}]}]}", "{a: {b: {z: w}}}", "v1"},
			},
		},
		"lists in the items of a list that stays": {
			"l: " + list(props("a: "+list(text))), "l: " + list(props("a: S")), first,
			[]view{{"{l: [{a: [p]}, {a: [q]}]}", "{l: [{a: p}, {a: q}]}", ""}},
		},
		"lists in either version": {
			"a: " + list(text) + ", b: S", "a: S, b: " + list(text), first,
			[]view{{"{a: [p], b: q}", "{a: p, b: [q]}", ""}},
		},
		"a list whose key has a default": {"l: " + indexed, "l: " + props("a: S"), first, []view{
			{`{l: [{index: "0", a: x}]}`, "{l: {a: x}}", ""}, {`{l: [{index: "7", a: x}]}`, "{l: {a: x}}", "v1"},
		}},
		"each codec takes the types that it needs": {
			"wait: S, name: S, l: " + list(props("wait: S")), "wait: I, name: S, l: " + props("wait: I"),
			first + ", {from: spec.**, to: spec.**, duration: seconds}",
			[]view{{"{wait: 1s, name: 2s, l: [{wait: 3s}]}", "{wait: 1, name: 2s, l: {wait: 3}}", ""}},
		},
		"a rule that names a field wins": {
			"a: S, b: S", "a: I, b: I",
			"{from: spec.**, to: spec.**, duration: seconds}, {from: spec.b, to: spec.b, duration: minutes}",
			[]view{{"{a: 120s, b: 2m}", "{a: 120, b: 2}", ""}},
		},
		"the longer pattern wins": {
			"a: S, o: " + props("a: S"), "a: I, o: " + props("a: I"),
			"{from: spec.**, to: spec.**, duration: seconds}, {from: spec.o.**, to: spec.o.**, duration: minutes}",
			[]view{{"{a: 120s, o: {a: 2m}}", "{a: 120, o: {a: 2}}", ""}},
		},
		"one path, for all that has no counterpart": {
			"a: S, gone: " + list(props("b: S")) + ", o: " + props("b: S, c: S"), "z: S, o: " + props("b: S"),
			"{from: spec.**}, {from: spec.a, to: spec.z}",
			[]view{{"{a: x, o: {b: p}}", "{z: x, o: {b: p}}", ""}, {"{gone: [{b: x}], o: {c: p}}", "{o: {}}", "v1"}},
		},
		"split into a list": {
			"a: S, n: S", "a: " + list(text) + ", n: " + list("I"),
			`{from: spec.**, to: spec.**, split: {separator: ","}}`,
			[]view{
				{`{a: "p,,q", n: "1,2"}`, `{a: [p, "", q], n: [1, 2]}`, ""}, {`{a: ""}`, "{a: []}", ""},
				{`{n: "1,x"}`, "{}", "v1"}, {"{}", `{a: ["p,q"]}`, "v2"},
			},
		},
		"keyBy": {
			"l: " + list(props("name: S, a: S")), "l: " + mapOf(props("a: S")),
			"{from: spec.**, to: spec.**, keyBy: name}", []view{{"{l: [{name: p, a: x}]}", "{l: {p: {a: x}}}", ""}},
		},
		"wrap": {
			"a: S, k: S", "a: " + props("name: S") + ", k: S", "{from: spec.**, to: spec.**, wrap: name}",
			[]view{{"{a: x, k: z}", "{a: {name: x}, k: z}", ""}},
		},
		"text": {
			"a: S, k: S", "a: " + props("b: I") + ", k: S", "{from: spec.**, to: spec.**, text: json}",
			[]view{{`{a: '{"b":1}', k: z}`, "{a: {b: 1}, k: z}", ""}},
		},
		"split": {
			"a: S, k: S", "a: " + props("h: S, p: I") + ", k: S",
			`{from: spec.**, to: spec.**, split: {separator: ":", fields: [h, p]}}`,
			[]view{{`{a: "x:1", k: z}`, "{a: {h: x, p: 1}, k: z}", ""}},
		},
		"values": {
			"a: B, k: B", "a: S, k: B",
			"{from: spec.**, to: spec.**, values: [{from: true, to: Enabled}, {from: false, to: Disabled}]}",
			[]view{{"{a: true, k: true}", "{a: Enabled, k: true}", ""}},
		},
	})
}

func TestPatternsBelowAParentThatMoved(t *testing.T) {
	const wait = "{from: spec.**.wait, to: spec.**.seconds, duration: seconds}"
	runAlsoInLists(t, map[string]ruleCase{
		"an object": {
			"wait: S, p: " + props("o: "+props("wait: S")), "seconds: I, q: " + props("o: "+props("seconds: I")),
			wait + ", {from: spec.p, to: spec.q}",
			[]view{
				{"{wait: 1s, p: {o: {wait: 2s}}}", "{seconds: 1, q: {o: {seconds: 2}}}", ""},
				{"{p: {o: {wait: 1m}}}", "{q: {o: {seconds: 60}}}", "v1"},
			},
		},
		"a list": {
			"p: " + list(props("wait: S")), "q: " + list(props("seconds: I")), wait + ", {from: spec.p, to: spec.q}",
			[]view{{"{p: [{wait: 1s}, {wait: 2s}]}", "{q: [{seconds: 1}, {seconds: 2}]}", ""}},
		},
		"a list that became its first item": {
			"p: " + list(props("wait: S")), "q: " + props("seconds: I"),
			wait + ", {from: spec.p, to: spec.q, list: first}", []view{{"{p: [{wait: 1s}]}", "{q: {seconds: 1}}", ""}},
		},
		"a parent that another pattern moves": {
			"p: " + props("wait: S"), "q: " + props("seconds: I"), wait + ", {from: spec.**.p, to: spec.**.q}",
			[]view{{"{p: {wait: 1s}}", "{q: {seconds: 1}}", ""}},
		},
		"a pattern that ends open": {
			"p: " + props("a: "+list(text)), "q: " + props("a: S"),
			"{from: spec.**, to: spec.**, list: first}, {from: spec.p, to: spec.q}",
			[]view{{"{p: {a: [x]}}", "{q: {a: x}}", ""}},
		},
		"no pattern reaches into a text": {
			"wait: S, c: S", "seconds: I, c: " + props("seconds: I"), wait + ", {from: spec.c, to: spec.c, text: json}",
			[]view{{`{wait: 1s, c: '{"seconds":2}'}`, "{seconds: 1, c: {seconds: 2}}", ""}},
		},
	})
}

func TestEditsBelowAPattern(t *testing.T) {
	f := loadStep(t, "a: "+list(props("k: S, wait: S")), "a: "+props("k: S, wait: I"),
		"rules: [{from: spec.**, to: spec.**, list: first}, {from: spec.**, to: spec.**, duration: seconds}]")
	const in = "{a: [{k: x, wait: 1m}]}"
	f.expectEdits(t, map[string]editCase{
		"an edit wins over the spelling":     {"v1", in, "{a: {k: x, wait: 5}}", "{a: [{k: x, wait: 5s}]}"},
		"an edit of another field spares it": {"v1", in, "{a: {k: z, wait: 60}}", "{a: [{k: z, wait: 1m}]}"},
	})
}

func TestMistakesInPatterns(t *testing.T) {
	const needs = "a path that ends with ** needs such a path in each version, and a codec that fits by type"
	v1 := "a: " + list(text)
	expectMistakes(t, map[string]mistakeCase{
		"no codec":        {v1, "a: S", "{from: spec.**, to: spec.**}", needs},
		"cel":             {v1, "a: S", "{from: spec.**, to: spec.**, cel: {up: self, down: self}}", needs},
		"one end is open": {v1, "a: S", "{from: spec.**, to: spec.**.a, list: first}", needs},
		"no type differs": {v1, v1, "{from: spec.**, to: spec.**, list: first}", "spec.** matches no field of v1"},
		"a difference in an item": {
			"a: " + list(props("k: S, forgotten: S")), "a: " + props("k: S"),
			"{from: spec.**, to: spec.**, list: first}", "no rule mentions spec.a[*].forgotten",
		},
	})
}
