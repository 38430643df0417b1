package diff

import (
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func classes(before, after string) string {
	definition := func(text string) config.Definition {
		return config.Definition{
			Written: schematest.Decode[*apiextensionsv1.CustomResourceDefinition](text), CRD: schematest.Parse(text),
		}
	}
	var found []string
	for _, c := range Revisions(definition(before), definition(after), "old", "new", nil) {
		for _, change := range c.Changes {
			found = append(found, fmt.Sprint(change.Class, " ", change.Kind))
		}
	}
	return strings.Join(found, ", ")
}

func TestEachChangeOfAFieldAndItsReverse(t *testing.T) {
	const object, list = "type: object, properties: {k: {type: string}}", "type: array, items: {type: string}"
	for _, c := range []struct{ before, after, forth, back string }{
		{"type: object", object, "safe added", "loses-data removed"},
		{"type: object", object + ", required: [k]", "breaking required", "loses-data removed"},
		{object, object + ", required: [k]", "breaking required", "safe required"},
		{"type: integer", "type: number", "breaking type", "loses-data type"},
		{"type: string", object, "loses-data type", "loses-data type"},
		{"type: string", "type: string, enum: [a]", "breaking enum", "safe enum"},
		{"type: string, enum: [a, b]", "type: string, enum: [a]", "breaking enum", "safe enum"},
		{"type: string, enum: [a, b]", "type: string, enum: [b, a], description: d", "", ""},
		{"type: integer", "type: integer, maximum: 5", "breaking bounds", "safe bounds"},
		{"type: integer, minimum: 1", "type: integer, minimum: 2", "breaking bounds", "safe bounds"},
		{"type: integer, minimum: 1", "type: integer, minimum: 1, exclusiveMinimum: true", "breaking bounds",
			"safe bounds"},
		{list + ", maxItems: 9", list + ", maxItems: 8, minItems: 0", "breaking bounds", "safe bounds"},
		{"type: string", "type: string, pattern: a", "breaking pattern", "safe pattern"},
		{"type: integer, format: int64", "type: integer, format: int32", "breaking format", "safe format"},
		{"type: string", "type: string, default: a", "breaking default", "breaking default"},
		{"type: string, nullable: true", "type: string", "loses-data nullable", "safe nullable"},
		{list, list + ", x-kubernetes-list-type: set", "breaking list-type", "breaking list-type"},
		{list, list + ", x-kubernetes-list-type: atomic", "", ""},
		{object, object + ", x-kubernetes-map-type: atomic", "breaking list-type", "breaking list-type"},
		{object + ", x-kubernetes-preserve-unknown-fields: true", object, "loses-data pruning", "safe pruning"},
		{"type: string", "type: string, x-kubernetes-validations: [{rule: self != 'a'}]", "breaking cel", "safe cel"},
		{object, object + ", oneOf: [{required: [k]}]", "breaking combination", "safe combination"},
	} {
		before, after := schematest.CRD("f: {"+c.before+"}"), schematest.CRD("f: {"+c.after+"}")
		if forth, back := classes(before, after), classes(after, before); forth != c.forth || back != c.back {
			t.Errorf("%s to %s is %q, and back %q", c.before, c.after, forth, back)
		}
	}
}

func TestEachChangeOfACRD(t *testing.T) {
	one, two := schematest.CRD("a: {type: string}"), schematest.CRD("a: {type: string}", "b: {type: string}")
	with := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	converting := func(strategy string) string {
		return with(two, "scope:", "conversion: {strategy: "+strategy+"}, scope:")
	}
	onlyV2 := with(schematest.CRD("b: {type: string}"), "name: v1", "name: v2")
	for _, c := range [][3]string{
		{one, with(one, "Namespaced", "Cluster"), "loses-data scope"},
		{one, with(one, "served: true", "served: false"), "breaking served"},
		{one, with(one, "served:", "subresources: {status: {}}, served:"), "breaking subresources"},
		{one, two, "safe stored, safe version, loses-data removed, safe added"},
		{two, onlyV2, "breaking served"},
		{with(two, "v1, served: true", "v1, served: false"), onlyV2, "safe version"},
		{with(two, "{apiVersion:", "{status: {storedVersions: [v1, v2]}, apiVersion:"), onlyV2, "loses-data stored"},
		{converting("Webhook"), converting("None"), "loses-data conversion"},
		{converting("Webhook"), two, ""},
	} {
		if got := classes(c[0], c[1]); got != c[2] {
			t.Errorf("got %q, want %q, for\n%s%s", got, c[2], c[0], c[1])
		}
	}
}

func TestConstraintsCountThroughRules(t *testing.T) {
	const text, seconds = "a: {type: string, default: 30s}", "{from: spec.a, to: spec.b, duration: seconds}"
	for _, c := range [][4]string{
		{text, "b: {type: integer, default: 30}", seconds, ""},
		{text, "b: {type: integer, default: 600, maximum: 900}", seconds, "bounds default"},
		{"o: {type: object, properties: {a: {type: string}}}",
			"o: {type: object, required: [b], properties: {b: {type: integer}}}",
			"{from: spec.o.a, to: spec.o.b, duration: seconds}", "required"},
		{text, "o: {type: object, minProperties: 1, properties: {" + text + "}}", "{from: spec.a, to: spec.o.a}",
			"bounds"},
		{"l: {type: array, items: {type: string}}",
			"l: {type: array, items: {type: object, properties: {k: {type: string, maxLength: 3}}}}",
			"{from: spec.l, to: spec.l, wrap: k}", "bounds"},
	} {
		crd := schematest.Parse(schematest.CRD(c[0], c[1]))
		converter, _ := convert.Compile(crd,
			schematest.Decode[*v1alpha1.Conversion]("spec: {steps: [{from: v1, to: v2, rules: ["+c[2]+"]}]}"))
		var breaking []string
		for _, change := range Versions(crd.Name, crd.Versions[0], crd.Versions[1], converter).Changes {
			if change.Class == Breaking {
				breaking = append(breaking, change.Kind)
			}
		}
		if got := strings.Join(breaking, " "); got != c[3] {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestCELIsComparedAsParsed(t *testing.T) {
	const changed = "breaking cel, safe cel"
	withRule := func(rule string) string {
		return schematest.CRD(fmt.Sprintf("f: {type: string, x-kubernetes-validations: [{rule: %q}]}", rule))
	}
	for _, c := range [][3]string{
		{"(self.min <= self.max)", "(\n  self.min<=self.max\n)", ""},
		{"self.all(x, has(x.a)) // why\n && self.?b.orValue('c') == 'c'",
			`(self.all(x,has(x.a))) && self.?b.orValue("c")=="c"`, ""},
		{"self == 'a b'", "self == 'a  b'", changed},
		{"self == 'a b'", "self == '''a\nb'''", changed},
		{"a // why\n || b", "a // why || b", changed},
		{"(a || b) && c", "a || b && c", changed},
		{"a - (b - c) > 0", "a - b - c > 0", changed},
		{"self == 1", "self == 1.0", changed},
		{"self == (", "self == (", ""},
		{"self == (", "self != (", changed},
	} {
		if got := classes(withRule(c[0]), withRule(c[1])); got != c[2] {
			t.Errorf("%q to %q is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
