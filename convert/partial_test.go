package convert_test

import (
	"encoding/json"
	"testing"
)

var pipelines = props("inputs: " + free + ", outputs: " + free + ", debug: B, mode: {type: string, enum: [a]}")

func TestTextAndListShowThePartsThatFit(t *testing.T) {
	const yamlRule = "{from: spec.c, to: spec.c, text: yaml}"
	for name, c := range map[string]ruleCase{
		"a null, an undeclared key or a value of another kind": {"c: S", "c: " + pipelines, yamlRule, []view{
			{`{c: "inputs: {tcp: {port: 1}}\noutputs:\n"}`, "{c: {inputs: {tcp: {port: 1}}}}", "v1"},
			{`{c: "inputs: {tcp: {port: 1}}\nextra: 1\n"}`, "{c: {inputs: {tcp: {port: 1}}}}", "v1"},
			{`{c: "{inputs: {tcp: }, outputs: 1, mode: b}"}`, "{c: {inputs: {tcp: null}}}", "v1"},
			{`{c: "[1]"}`, "{}", "v1"},
		}},
		"words are strings in YAML 1.2": {"c: S", "c: " + free, yamlRule, []view{
			{`{c: "{country: NO, axis: y, on: push}"}`, `{c: {country: "NO", axis: "y", "on": push}}`, "v1"},
			{`{c: "\"on\": \"NO\"\n"}`, `{c: {"on": "NO"}}`, ""},
		}},
		"but for a field that asks for a boolean": {"c: S", "c: " + pipelines, yamlRule, []view{
			{`{c: "{debug: yes, inputs: {a: yes}}"}`, `{c: {debug: true, inputs: {a: "yes"}}}`, "v1"},
		}},
		"kubectl's dialect": {"c: S", "c: " + free, "{from: spec.c, to: spec.c, text: yaml-1.1}", []view{
			{`{c: "{country: NO, mode: 010}"}`, `{c: {country: false, mode: 8}}`, "v1"},
		}},
		"an item with a default that the single value lacks": {
			"disk: " + props("size: I"), "disks: " + list(props(`index: {type: string, default: "0"}, size: I`)),
			"{from: spec.disk, to: spec.disks, list: first}", []view{
				{"{disk: {size: 5}}", "{disks: [{size: 5}]}", ""},
				{"{disk: {size: 5}}", `{disks: [{size: 5, index: "0"}]}`, "v2"},
				{"{disk: {size: 5}}", `{disks: [{size: 5, index: "1"}]}`, "v2"},
			},
		},
		"a single value with a default that the item lacks": {
			"disk: " + props(`kind: {type: string, default: ssd}, size: I`), "disks: " + list(props("size: I")),
			"{from: spec.disk, to: spec.disks, list: first}", []view{
				{"{disk: {size: 5, kind: ssd}}", "{disks: [{size: 5}]}", "v1"},
			},
		},
	} {
		t.Run(name, c.run)
		t.Run(name+", in a list", c.inList().run)
	}
}

func TestAnEditSparesThePartsThatNeverShowed(t *testing.T) {
	f, problems := twoVersions("c: S", "c: "+pipelines, "{from: spec.c, to: spec.c, text: json}")
	f = must(f, problems.Err())
	there := f.hop(t, job("v1", `{c: '{"inputs": {"a": 1}, "debug": true, "extra": 1, "mode": "b"}'}`), "v2")
	there["spec"] = job("v2", "{c: {inputs: {a: 2}}}")["spec"]
	equal(t, "the text", job("v1", `{c: '{"extra":1,"inputs":{"a":2},"mode":"b"}'}`), f.hop(t, there, "v1"))
	there["spec"] = object{}
	equal(t, "the text, once it is removed", job("v1", `{}`), f.hop(t, there, "v1"))
}

func TestAnEditSparesANumberThatJSONLacks(t *testing.T) {
	f, problems := twoVersions("c: S", "c: "+free, "{from: spec.c, to: spec.c, text: yaml}")
	f = must(f, problems.Err())
	in := job("v1", `{c: "{a: 1, limit: .inf, deep: {xs: [1, .nan, 3]}}"}`)
	_, report, err := f.converter.Convert(must(json.Marshal(in)), "v2")
	equal(t, "the values left out", 1, must(report, err).LeftOut)
	there := f.hop(t, in, "v2")
	equal(t, "what shows", job("v2", "{c: {a: 1, deep: {xs: [1, 3]}}}")["spec"], there["spec"])
	there["spec"] = job("v2", "{c: {a: 2, deep: {xs: [1, 3]}}}")["spec"]
	want := job("v1", `{c: "a: 2\ndeep:\n  xs:\n  - 1\n  - .nan\n  - 3\nlimit: .inf\n"}`)
	equal(t, "the text", want, f.hop(t, there, "v1"))
}

func TestThePartsThatDoNotShowCountAsHidden(t *testing.T) {
	f, problems := twoVersions("c: S", "c: "+pipelines, "{from: spec.c, to: spec.c, text: yaml}")
	f = must(f, problems.Err())
	there := f.hop(t, job("v1", `{c: "{inputs: {}, outputs: , extra: 1, mode: b}"}`), "v2")
	leftOut := map[string]bool{}
	for _, value := range must(f.converter.Hidden(must(json.Marshal(there)))) {
		leftOut[value.At.String()] = value.LeftOut
	}
	equal(t, "where values are hidden", map[string]bool{"spec.c": false, "spec.c.mode": true}, leftOut)
}

func TestAValueThatStandsForAbsenceDoesNotRevive(t *testing.T) {
	parent := "a: " + props("p: I")
	ruleCase{
		parent + ", k: {type: object}", parent + ", k: " + props("new: S"),
		"{from: spec.a.p, to: spec.a.p, absent: {from: 0}}, {to: spec.k.new}",
		[]view{{"{a: {p: 0}, k: {}}", "{a: {}, k: {new: x}}", "v2"}},
	}.run(t)
}
