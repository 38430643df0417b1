package convert_test

import "testing"

const (
	nonEmptyText   = "{type: string, minLength: 1}"
	positiveNumber = "{type: integer, minimum: 1}"
)

// TestOmitEmpty pins what v2 shows of a spec in v1. None of them needs an annotation.
func TestOmitEmpty(t *testing.T) {
	const onStep = "omitEmpty: from, "
	everyType := "o: " + props("s: S, i: I, b: B, l: "+list(text)+", m: "+mapOf(text)) + ", k: S"
	for name, c := range map[string]struct {
		v1, v2, keys string
		shows        map[string]string
	}{
		"on a step, what the other version refuses": {
			"s: S, i: I, l: " + list(text) + ", m: " + mapOf(text),
			"s: " + nonEmptyText + ", i: " + positiveNumber + ", l: {type: array, minItems: 1, items: " + text + "}, " +
				"m: {type: object, minProperties: 1, additionalProperties: " + text + "}",
			onStep,
			map[string]string{
				`{s: "", i: 0, l: [], m: {}}`:       "{}",
				`{s: x, i: 1, l: [x], m: {a: "x"}}`: "{s: x, i: 1, l: [x], m: {a: x}}",
			},
		},
		"on a step, what the other version can't express": {
			"wait: S, mode: S", "wait: I, mode: {type: string, enum: [a]}",
			onStep + "rules: [{from: spec.wait, to: spec.wait, duration: seconds}, {from: spec.mode, to: spec.mode}]",
			map[string]string{`{wait: "", mode: ""}`: "{}", "{wait: 0s}": "{wait: 0}"},
		},
		"on a step, no other empty value": {
			everyType, everyType, onStep,
			map[string]string{
				`{o: {s: "", i: 0, b: false, l: [], m: {}}}`: `{o: {s: "", i: 0, b: false, l: [], m: {}}}`,
			},
		},
		"on a step, an object that is left empty only if that is refused too": {
			"p: " + props("s: S") + ", q: " + props("s: S"),
			"p: {type: object, minProperties: 1, properties: {s: " + nonEmptyText + "}}, " +
				"q: " + props("s: "+nonEmptyText),
			onStep, map[string]string{`{p: {s: ""}, q: {s: ""}}`: "{q: {}}"},
		},
		"on a rule, all below it": {
			everyType, everyType, "rules: [{from: spec.o, to: spec.o, omitEmpty: from}]",
			map[string]string{
				`{o: {s: "", i: 0, b: false, l: [], m: {}}, k: ""}`: `{k: ""}`,
				`{o: {s: x, i: 0}}`: "{o: {s: x}}",
			},
		},
		"on a rule, a field with no counterpart": {
			"old: S", "", "rules: [{from: spec.old, omitEmpty: from}]", map[string]string{`{old: ""}`: "{}"},
		},
		"on a rule, no field below it that is required": {
			"o: {type: object, required: [a], properties: {a: I, b: I}}", "o: " + props("a: I, b: I"),
			"rules: [{from: spec.o, to: spec.o, omitEmpty: from}]",
			map[string]string{"{o: {a: 0, b: 0}}": "{o: {a: 0}}"},
		},
		"no item of a list, and no value of a map": {
			everyType, everyType, "rules: [{from: spec.o, to: spec.o, omitEmpty: from}]",
			map[string]string{`{o: {l: [""], m: {a: ""}}}`: `{o: {l: [""], m: {a: ""}}}`},
		},
		"no key of a list": {
			"l: " + indexed, "l: " + indexed, "rules: [{from: spec.l, to: spec.l, omitEmpty: from}]",
			map[string]string{`{l: [{index: "", a: ""}]}`: `{l: [{index: ""}]}`},
		},
		"no part of a split": {
			"a: " + props("h: S, p: I"), "a: S",
			`rules: [{from: spec.a, to: spec.a, split: {separator: ":", fields: [h, p]}, omitEmpty: from}]`,
			map[string]string{"{a: {h: x, p: 0}}": `{a: "x:0"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := loadStep(t, c.v1, c.v2, c.keys)
			f.expectViews(t)
			for in, want := range c.shows {
				equal(t, in, job("v2", want), f.hop(t, job("v1", in), "v2"))
			}
		})
	}
}

func TestOmitEmptyIsForTheVersionsThatItNames(t *testing.T) {
	for sides, omits := range map[string]map[string]bool{
		"from": {"v1": true, "v2": false}, "to": {"v1": false, "v2": true}, "both": {"v1": true, "v2": true},
	} {
		f := loadStep(t, "a: B", "a: B", "rules: [{from: spec.a, to: spec.a, omitEmpty: "+sides+"}]")
		for version, omitted := range omits {
			in, other := job(version, "{a: false}"), otherVersion(version)
			there := f.hop(t, in, other)
			if omitted {
				equal(t, sides+": "+version+" in "+other, job(other, "{}"), there)
			} else {
				equal(t, sides+": "+version+" converted back", in, f.hop(t, there, version))
			}
		}
	}
}

func TestOmitEmptyOnAStepKeepsAFieldWithNoCounterpart(t *testing.T) {
	loadStep(t, "old: I", "", "omitEmpty: from, rules: [{from: spec.old}]").expectViews(t, view{"{old: 0}", "{}", "v1"})
}

func TestAnEditToAnEmptyValueRemovesTheField(t *testing.T) {
	f := loadStep(t, "a: S, k: S", "a: "+nonEmptyText+", k: S, new: S", "omitEmpty: from, rules: [{to: spec.new}]")
	there := f.hop(t, job("v2", "{a: x, new: w}"), "v1")
	there["spec"] = job("v1", `{a: "", k: z}`)["spec"]
	equal(t, "v2", job("v2", "{k: z, new: w}"), f.hop(t, there, "v2"))
}

func TestAnEmptyValueThatIsMeantOutlivesAnEdit(t *testing.T) {
	f := loadStep(t, "a: B, k: S", "a: B, k: S", "rules: [{from: spec.a, to: spec.a, omitEmpty: from}]")
	for edit, want := range map[string]string{"{k: x}": "{a: false, k: x}", "{a: true}": "{a: true}"} {
		there := f.hop(t, job("v2", "{a: false}"), "v1")
		for name, value := range job("v1", edit)["spec"].(object) {
			there["spec"].(object)[name] = value
		}
		equal(t, "after the patch "+edit, job("v2", want), f.hop(t, there, "v2"))
	}
}

func TestMistakesInOmitEmpty(t *testing.T) {
	for keys, at := range map[string]string{
		"omitEmpty: v1": "steps[0]", "rules: [{from: spec.a, to: spec.a, omitEmpty: v1}]": "rules[0]",
	} {
		_, problems := oneStep("a: S", "a: S", keys)
		expectProblems(t, problems, at+`.omitEmpty: "v1" names no version of the step; use from, to or both`)
	}
}

func TestAValueThatItsCodecMakesEmptyIsLeftOutWhereThatIsRefused(t *testing.T) {
	f := loadStep(t, "wait: S", "wait: {type: integer, minimum: 1}",
		"omitEmpty: from, rules: [{from: spec.wait, to: spec.wait, duration: seconds}]")
	there := f.hop(t, job("v1", "{wait: 0s}"), "v2")
	equal(t, "v2", job("v2", "{}"), visible(there))
	equal(t, "v1 again", job("v1", "{wait: 0s}"), f.hop(t, there, "v1"))
}
