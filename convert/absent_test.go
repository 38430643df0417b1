package convert_test

import "testing"

const constantInNewParent = "{to: spec.o.engine, absent: {to: classic}}"

func TestAbsentInAParentWithNoCounterpart(t *testing.T) {
	runAlsoInLists(t, map[string]ruleCase{
		"the parent is made for it": {"k: S", "k: S, o: " + props("engine: S"), constantInNewParent, []view{
			{"{}", "{o: {engine: classic}}", ""},
			{"{}", "{o: {engine: turbo}}", "v2"},
			{"{}", "{o: {}}", "v2"},
			{"{}", "{}", "v2"},
		}},
		"the parent exists only with a field that moves into it": {
			"a: S", "o: " + props("a: S, engine: S"), constantInNewParent + ", {from: spec.a, to: spec.o.a}",
			[]view{
				{"{a: x}", "{o: {a: x, engine: classic}}", ""},
				{"{}", "{}", ""},
				{"{a: x}", "{o: {a: x}}", "v2"},
				{"{}", "{o: {engine: classic}}", "v2"},
			},
		},
		"in the earlier version": {
			"o: " + props("engine: S"), "", "{from: spec.o.engine, absent: {from: classic}}",
			[]view{{"{o: {engine: classic}}", "{}", ""}, {"{o: {engine: turbo}}", "{}", "v1"}},
		},
	})
}

func TestEditsBesideAValueForAbsence(t *testing.T) {
	f := loadStep(t, "a: S", "o: "+props("a: S, engine: S"),
		"rules: ["+constantInNewParent+", {from: spec.a, to: spec.o.a}]")
	f.expectEdits(t, map[string]editCase{
		"the first field brings it":     {"v2", "{}", "{a: x}", "{o: {a: x, engine: classic}}"},
		"the last field takes it along": {"v2", "{o: {a: x, engine: classic}}", "{}", "{}"},
		"another value survives":        {"v2", "{o: {a: x, engine: turbo}}", "{a: z}", "{o: {a: z, engine: turbo}}"},
	})
}

func TestMistakesInAbsent(t *testing.T) {
	const rule = "{from: spec.a, to: spec.a, absent: {to: x}, "
	expectMistakes(t, map[string]mistakeCase{
		"optional CEL": {
			"a: S", "a: S", rule + "cel: {optional: true, up: self, down: self}}", "with alias or absent",
		},
		"CEL that reads parent": {
			"a: S, k: S", "a: S, k: S", rule + "cel: {up: parent.k, down: self}}", "with alias or absent",
		},
		"recur": {
			"a: " + list(free), "a: " + list(free), rule + "recur: spec}",
			"absent doesn't go with alias, recur or fields",
		},
	})
}
