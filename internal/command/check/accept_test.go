package check

import (
	"fmt"
	"testing"

	"github.com/crdferry/ferry/convert"
)

func accepting(t *testing.T, entries string) *Checker {
	t.Helper()
	const nested, short = "o: {type: object, properties: {b: %s}}", "{type: string, maxLength: 1}"
	return checkerOf(t, text+", ab: {type: string}, "+fmt.Sprintf(nested, "{type: string}"),
		"a: "+short+", ab: {type: string}, "+fmt.Sprintf(nested, short),
		"accept: ["+entries+"], steps: [{from: v1, to: v2}]")
}

func TestAcceptances(t *testing.T) {
	const stricter = "{warning: stricter-schema, reason: known"
	for entries, want := range map[string]string{
		stricter + "}":                                   "",
		stricter + ", paths: [spec.a, spec.o]}":          "",
		stricter + ", paths: [spec.**.a, '**.b']}":       "",
		stricter + ", paths: [spec.a]}":                  "can be invalid in v2: spec.o.b",
		stricter + ", paths: [spec, spec.ab]}":           "no warning stricter-schema at spec.ab [stale-acceptance]",
		stricter + "}, {warning: erases, reason: known}": "there is no warning erases [stale-acceptance]",
		stricter + ", paths: ['spec..a']}":               "is not a path",
		"{warning: stricter-shema, reason: known}":       "is no warning that can be accepted",
		"{warning: stricter-schema}":                     "the acceptance has no reason",
	} {
		expectOne(t, entries, accepting(t, entries).Generated(1, 60).Findings, want)
	}
}

func TestAnAcceptanceIsntStaleForWantOfObjects(t *testing.T) {
	for seed := range uint64(20) {
		c := accepting(t, "{warning: stricter-schema, paths: [spec.a, spec.o.b], reason: known}")
		expectOne(t, fmt.Sprint("seed ", seed), c.Generated(seed, 1).Findings, "")
	}
}

func TestAnAcceptanceLeavesThePlanAlone(t *testing.T) {
	with, without := accepting(t, "{warning: erases, reason: known}"), accepting(t, "")
	if convert.Digest(with.Conversion.Spec.Steps) != convert.Digest(without.Conversion.Spec.Steps) {
		t.Error("the digest has changed")
	}
}
