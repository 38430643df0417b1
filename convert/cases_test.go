package convert_test

import (
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// oneStep is twoVersions for a step that is given by all its keys but from and to.
func oneStep(v1, v2, keys string) (f *fixture, problems schemas.Problems) {
	f, _ = twoVersions(v1, v2, "")
	f.doc = fromYAML[v1alpha1.Conversion]("{spec: {steps: [{from: v1, to: v2, " + keys + "}]}}")
	f.converter, problems = convert.Compile(f.crd, f.doc, length)
	return f, problems
}

func loadStep(t *testing.T, v1, v2, keys string) *fixture {
	t.Helper()
	f, problems := oneStep(v1, v2, keys)
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	return f
}

func runAlsoInLists(t *testing.T, cases map[string]ruleCase) {
	for name, c := range cases {
		t.Run(name, c.run)
		t.Run(name+", in a list", c.inList().run)
	}
}

func otherVersion(version string) string { return map[string]string{"v1": "v2", "v2": "v1"}[version] }

// editCase writes a spec in a version, replaces the spec that the other shows, and reads the first again.
type editCase struct{ version, in, edited, want string }

func (f *fixture) expectEdits(t *testing.T, cases map[string]editCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			other := otherVersion(c.version)
			there := f.hop(t, job(c.version, c.in), other)
			there["spec"] = job(other, c.edited)["spec"]
			back := f.hop(t, there, c.version)
			equal(t, c.version, job(c.version, c.want), visible(back))
			equal(t, other+" again", job(other, c.edited), visible(f.hop(t, back, other)))
		})
	}
}

// mistakeCase is rules that don't load, with a text of their first problem as expectProblems takes it. Further
// problems may name the fields that the faulty rule was for.
type mistakeCase struct{ v1, v2, rules, want string }

func expectMistakes(t *testing.T, cases map[string]mistakeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, problems := twoVersions(c.v1, c.v2, c.rules)
			expectProblems(t, problems[:min(1, len(problems))], c.want)
		})
	}
}
