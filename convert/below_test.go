package convert_test

import "testing"

var (
	disksV1 = "disks: " + list(props("name: S, sizeGb: I, old: S, keys: "+list(props("id: S"))))
	diskV2  = "disk: " + props("name: S, size: I, new: S, key: "+props("ref: S"))

	waitInV2 = "c: " + props("k: S, waitSeconds: I")

	// indexed is a list whose key has a default.
	indexed = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [index], " +
		"items: " + props(`index: {type: string, default: "0"}, a: S`) + "}"
)

const (
	diskRules = `{from: spec.disks, to: spec.disk, list: first}, {from: "spec.disks[*].sizeGb", to: spec.disk.size},
		{from: "spec.disks[*].old"}, {to: spec.disk.new}, {from: "spec.disks[*].keys", to: spec.disk.key, list: first},
		{from: "spec.disks[*].keys[*].id", to: spec.disk.key.ref}`
	waitRules = `{from: spec.c, to: spec.c, text: json},
		{from: spec.c.wait, to: spec.c.waitSeconds, duration: seconds}`
	absentRules = `{from: spec.o, to: spec.o, absent: {to: {b: auto}}}, {from: spec.o.a, to: spec.o.b},
		{from: spec.o.old}`
)

func TestRulesBelowACodec(t *testing.T) {
	runAlsoInLists(t, map[string]ruleCase{
		"below a list, and a list in that": {disksV1, diskV2, diskRules, []view{
			{"{disks: [{name: a, sizeGb: 1, keys: [{id: k}]}]}", "{disk: {name: a, size: 1, key: {ref: k}}}", ""},
			{"{disks: [{}]}", "{disk: {}}", ""},
			{"{}", "{}", ""},
			{"{disks: []}", "{}", "v1"},
			{"{disks: [{sizeGb: 1}, {sizeGb: 2}]}", "{disk: {size: 1}}", "v1"},
			{"{disks: [{keys: [{id: k}, {id: l}]}]}", "{disk: {key: {ref: k}}}", "v1"},
			{"{disks: [{sizeGb: 1, old: x}]}", "{disk: {size: 1}}", "v1"},
			{"{disks: [{sizeGb: 1}]}", "{disk: {size: 1, new: x}}", "v2"},
		}},
		"below a list in the later version": {
			"o: " + props("wait: S"), "l: " + list(props("seconds: I")),
			`{from: spec.o, to: spec.l, list: first}, {from: spec.o.wait, to: "spec.l[*].seconds", duration: seconds}`,
			[]view{
				{"{o: {wait: 90s}}", "{l: [{seconds: 90}]}", ""},
				{"{o: {wait: 1m30s}}", "{l: [{seconds: 90}]}", "v1"},
				{"{o: {wait: 1s}}", "{l: [{seconds: 1}, {seconds: 2}]}", "v2"},
			},
		},
		"a key with a default needs no rule": {
			"l: " + indexed, "o: " + props("b: S"),
			`{from: spec.l, to: spec.o, list: first}, {from: "spec.l[*].a", to: spec.o.b}`,
			[]view{
				{`{l: [{index: "0", a: x}]}`, "{o: {b: x}}", ""},
				{`{l: [{index: "7", a: x}]}`, "{o: {b: x}}", "v1"},
			},
		},
		"below a text": {"c: S", waitInV2, waitRules, []view{
			{`{c: '{"k":"x","wait":"90s"}'}`, "{c: {k: x, waitSeconds: 90}}", ""},
			{`{c: '{"wait":"1m30s"}'}`, "{c: {waitSeconds: 90}}", "v1"},
			{`{c: '{"k":"x","wait":"soon"}'}`, "{c: {k: x}}", "v1"},
			{`{c: '{"waitSeconds":1}'}`, "{c: {}}", "v1"},
			{`{c: '{'}`, "{}", "v1"},
		}},
		"below a text in the later version": {
			"c: " + props("a: S"), "c: S", "{from: spec.c, to: spec.c, text: yaml}, {from: spec.c.a, to: spec.c.p.b}",
			[]view{{"{c: {a: x}}", `{c: "p:\n  b: x\n"}`, ""}, {"{c: {a: x}}", `{c: "{p: {b: x}}"}`, "v2"}},
		},
		"below absent": {"o: " + props("a: S, old: S"), "o: " + props("b: S"), absentRules, []view{
			{"{}", "{o: {b: auto}}", ""},
			{"{o: {a: x}}", "{o: {b: x}}", ""},
			{"{o: {}}", "{o: {}}", ""},
			{"{o: {a: auto}}", "{o: {b: auto}}", "v1"},
			{"{o: {a: x, old: z}}", "{o: {b: x}}", "v1"},
		}},
	})
}

func TestEditsBelowAList(t *testing.T) {
	loadStep(t, disksV1, diskV2, "rules: ["+diskRules+"]").expectEdits(t, map[string]editCase{
		"a field with no counterpart survives": {
			"v1", "{disks: [{sizeGb: 1, old: x}]}", "{disk: {size: 2}}", "{disks: [{sizeGb: 2, old: x}]}",
		},
		"so does one of the single value": {
			"v2", "{disk: {size: 1, new: x}}", "{disks: [{sizeGb: 2}]}", "{disk: {size: 2, new: x}}",
		},
		"a removed field stays removed": {
			"v1", "{disks: [{name: a, sizeGb: 1, old: x}]}", "{disk: {name: a}}", "{disks: [{name: a, old: x}]}",
		},
		"the other items go": {
			"v1", "{disks: [{sizeGb: 1}, {sizeGb: 2}]}", "{disk: {size: 3}}", "{disks: [{sizeGb: 3}]}",
		},
		"but not those of an inner list that wasn't touched": {
			"v1", "{disks: [{sizeGb: 1, keys: [{id: k}, {id: l}]}]}", "{disk: {size: 2, key: {ref: k}}}",
			"{disks: [{sizeGb: 2, keys: [{id: k}, {id: l}]}]}",
		},
		"a removed value takes all along": {"v1", "{disks: [{sizeGb: 1, old: x}, {sizeGb: 2}]}", "{}", "{}"},
	})
}

func TestEditsBelowAText(t *testing.T) {
	const in = `{c: '{"wait": "1m30s", "k": "x", "extra": 1}'}`
	loadStep(t, "c: S", waitInV2, "rules: ["+waitRules+"]").expectEdits(t, map[string]editCase{
		"an edit wins over the spelling": {
			"v1", in, "{c: {k: x, waitSeconds: 5}}", `{c: '{"extra":1,"k":"x","wait":"5s"}'}`,
		},
		"an edit of another field spares it": {
			"v1", in, "{c: {k: z, waitSeconds: 90}}", `{c: '{"extra":1,"k":"z","wait":"1m30s"}'}`,
		},
		"a removed value takes all along": {"v1", in, "{}", "{}"},
	})
}

func TestEditsBelowAbsent(t *testing.T) {
	f := loadStep(t, "o: "+props("a: S, old: S"), "o: "+props("b: S"), "rules: ["+absentRules+"]")
	f.expectEdits(t, map[string]editCase{
		"an edit of what stood for absence": {"v1", "{}", "{o: {b: x}}", "{o: {a: x}}"},
		"an edit to it":                     {"v1", "{o: {a: x}}", "{o: {b: auto}}", "{}"},
		"a field with no counterpart survives": {
			"v1", "{o: {a: x, old: w}}", "{o: {b: z}}", "{o: {a: z, old: w}}",
		},
	})
}

func TestAKeptKeyOutlivesAnEditOfItsItem(t *testing.T) {
	f := loadStep(t, "l: "+indexed, "o: "+props("b: S"),
		`rules: [{from: spec.l, to: spec.o, list: first}, {from: "spec.l[*].a", to: spec.o.b}]`)
	f.expectEdits(t, map[string]editCase{
		"the default": {"v1", `{l: [{index: "0", a: x}]}`, "{o: {b: z}}", `{l: [{index: "0", a: z}]}`},
		"another key": {"v1", `{l: [{index: "7", a: x}]}`, "{o: {b: z}}", `{l: [{index: "7", a: z}]}`},
	})
}

func TestMistakesBelowACodec(t *testing.T) {
	const first, whole = "{from: spec.l, to: spec.o, list: first}, ", ", which is converted as a whole"
	items := "l: " + list(props("a: S"))
	expectMistakes(t, map[string]mistakeCase{
		"a move out of a list": {
			items, "o: " + props("") + ", a: S", first + `{from: "spec.l[*].a", to: spec.a}`,
			"rules[1]: the rule leads into or out of spec.l" + whole + " ... keep its other path inside spec.o",
		},
		"a move out of one whole value, into another": {
			"b: " + props("a: S, k: S"), "b: " + props("k: S") + ", m: " + props("d: S"),
			"{from: spec.b.a, to: spec.m, wrap: d, absent: {from: x}}, " +
				"{from: spec.b, to: spec.b, absent: {from: {k: x}}}",
			"rules[0]: the rule leads into or out of spec.b" + whole,
		},
		"a move into the single value": {
			items + ", b: S", "o: " + props("a: S, b: S"), first + "{from: spec.b, to: spec.o.b}",
			"rules[1]: the rule leads into or out of spec.o" + whole,
		},
		"a move out of a text": {
			"c: S", "c: " + props("k: S") + ", a: S",
			"{from: spec.c, to: spec.c, text: json}, {from: spec.c.a, to: spec.a}",
			"rules[1]: the rule leads into or out of spec.c" + whole,
		},
		"a move out of a value with absent": {
			"o: " + props("a: S"), "o: " + props("") + ", a: S",
			"{from: spec.o, to: spec.o, absent: {to: {}}}, {from: spec.o.a, to: spec.a}",
			"rules[1]: the rule leads into or out of spec.o" + whole,
		},
		"a difference with no rule, beside one with a rule": {
			"l: " + list(props("a: S, forgotten: S")), "o: " + props("b: S"),
			first + `{from: "spec.l[*].a", to: spec.o.b}`, "no rule mentions spec.l[*].forgotten",
		},
		"a [*] on one side, with no list codec": {
			items, "o: " + props("a: S"), `{from: "spec.l[*].a", to: spec.o.a}`, "different numbers of [*]",
		},
	})
}
