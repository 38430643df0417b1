package convert_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const markedSplit = `{from: spec.a, to: spec.a, split: {separator: ":", fields: [h, p], absent: "*"}`

// marks returns the names of the annotations that stand for parts, by the last name of each part.
func marks(o object) map[string]string {
	found := map[string]string{}
	for name, text := range kept(o) {
		var stored struct {
			Values []struct {
				Path  []any
				Value any
			}
		}
		err := json.Unmarshal([]byte(text.(string)), &stored)
		for _, entry := range must(stored, err).Values {
			if slices.Contains(entry.Path, "crdferry.io/parts") && entry.Value == true {
				found[fmt.Sprint(entry.Path[len(entry.Path)-1])] = name
			}
		}
	}
	return found
}

// TestMarkParts removes the annotation of the part p from an object in v1, as an apply that drops p does.
func TestMarkParts(t *testing.T) {
	parts := props("h: S, p: S")
	const whole, rest = "{a: {h: x, p: z}}", "{a: {h: x}}"
	for name, c := range map[string]struct{ v1, v2, rules, in, shows, rest string }{
		"split": {"a: S", "a: " + parts, markedSplit + ", markParts: true}", whole, `{a: "x:z"}`, rest},
		"list": {
			"a: " + list(parts), "a: " + parts, "{from: spec.a, to: spec.a, list: first, markParts: true}",
			whole, "{a: [{h: x, p: z}]}", rest,
		},
		"a list with rules below it": {
			"a: " + list(props("h: S, q: S")), "a: " + parts,
			`{from: spec.a, to: spec.a, list: first, markParts: true}, {from: "spec.a[*].q", to: spec.a.p}`,
			whole, "{a: [{h: x, q: z}]}", rest,
		},
		"text, with a part further down": {
			"a: S", "a: " + props("h: S, o: "+props("p: S")), "{from: spec.a, to: spec.a, text: json, markParts: true}",
			"{a: {h: x, o: {p: z}}}", `{a: '{"h":"x","o":{"p":"z"}}'}`, rest,
		},
		"cel": {
			"a: {type: string, maxLength: 9}", "a: " + parts,
			`{from: spec.a, to: spec.a, markParts: true, cel: {down: 'self.h + ":" + self.?p.orValue("")',
			up: '{"h": self.split(":")[0], "p": self.split(":")[1]}'}}`,
			whole, `{a: "x:z"}`, rest,
		},
		"an object that is atomic in one version": {
			"a: {type: object, x-kubernetes-map-type: atomic, properties: {h: S, p: S}}", "a: " + parts,
			"{from: spec.a, to: spec.a, markParts: true}", whole, whole, rest,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := loadStep(t, c.v1, c.v2, "rules: ["+c.rules+"]")
			f.expectViews(t)
			there := f.hop(t, job("v2", c.in), "v1")
			equal(t, "v1", job("v1", c.shows), visible(there))
			equal(t, "the parts with a mark", []string{"h", "p"}, slices.Sorted(maps.Keys(marks(there))))
			equal(t, "the annotations, with the list of parts", 3, len(kept(there)))
			equal(t, "v2 again", job("v2", c.in), f.hop(t, there, "v2"))

			delete(annotations(there), marks(there)["p"])
			equal(t, "v2, without the mark", job("v2", c.rest), visible(f.hop(t, there, "v2")))
		})
	}
}

func TestMarksRemoveNothingElse(t *testing.T) {
	load := func(option string) *fixture {
		return loadStep(t, "a: S", "a: "+props("h: S, p: S"), "rules: ["+markedSplit+option+"}]")
	}
	f, in := load(", markParts: true"), job("v2", "{a: {h: x, p: z}}")
	there := f.hop(t, in, "v1")
	equal(t, "with no annotation at all", in, f.hop(t, visible(there), "v2"))
	equal(t, "with no value to mark", job("v1", "{}"), f.hop(t, job("v2", "{}"), "v1"))

	delete(annotations(there), marks(there)["p"])
	equal(t, "once the rule has lost the option", in, load("").hop(t, there, "v2"))
	there["spec"] = object{"a": "w:z"}
	equal(t, "after an edit of the whole", job("v2", "{a: {h: w, p: z}}"), f.hop(t, there, "v2"))
}

func TestMarkPartsLiftsTheLimitOfItsRule(t *testing.T) {
	for option, limited := range map[string]bool{"": true, ", markParts: true": false} {
		f := loadStep(t, "a: S", "a: "+props("h: S, p: S"), "rules: ["+markedSplit+option+"}]")
		equal(t, "a note for "+markedSplit+option+"}", limited,
			strings.Contains(fmt.Sprint(f.converter.Limits()), "dropping a part of spec.a"))
	}
}

func TestMistakesInMarkParts(t *testing.T) {
	const needsAnObject = "markParts is for an object that is one value in the other version"
	parts := "a: " + props("h: S")
	expectMistakes(t, map[string]mistakeCase{
		"no object": {"a: S", "a: I", "{from: spec.a, to: spec.a, duration: seconds, markParts: true}", needsAnObject},
		"no unit":   {parts, parts, "{from: spec.a, to: spec.a, markParts: true}", needsAnObject},
		"one path":  {parts, "", "{from: spec.a, markParts: true}", "markParts needs a field in each version"},
	})
}
