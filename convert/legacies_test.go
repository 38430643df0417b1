package convert_test

import (
	"maps"
	"testing"
)

const (
	limitsCopy   = "example.com/limits"
	deprecations = "example.com/deprecations"
)

// withLegacies has two annotations for what only v1 has: a copy, and one with a form of its own.
func withLegacies(t *testing.T) *fixture {
	t.Helper()
	return loadStep(t, "limits: "+props("cpus: I")+", note: S, steps: "+list(props("name: S, tty: B")),
		"steps: "+list(props("name: S")), `
		rules: [{from: spec.limits}, {from: spec.note}, {from: "spec.steps[*].tty"}],
		legacies: [{annotation: `+limitsCopy+`, version: v1, path: spec.limits},
		{annotation: `+deprecations+`, version: v1, cel: {paths: [spec.steps],
		write: '{object.metadata.name: object.spec.steps.map(step, {?"tty": step.?tty})}',
		read: '{"spec": {"steps": self[object.metadata.name]}}'}}]`)
}

func TestEachLegacyIsWrittenForWhatIsKeptInIt(t *testing.T) {
	f := withLegacies(t)
	for spec, want := range map[string]object{
		"{steps: [{name: a}]}":          nil,
		"{note: x, steps: [{name: a}]}": nil,
		"{limits: {cpus: 2}}":           {limitsCopy: `{"cpus":2}`},
		"{limits: {cpus: 2}, steps: [{name: a}, {name: b, tty: true}]}": {
			limitsCopy: `{"cpus":2}`, deprecations: `{"j":[{},{"tty":true}]}`,
		},
	} {
		there := f.hop(t, job("v1", spec), "v2")
		equal(t, "the annotations for "+spec, want, annotations(visible(there)))
		equal(t, spec+" converted back", job("v1", spec), f.hop(t, there, "v1"))
	}
}

func TestLegaciesThatTheOldWebhookWrote(t *testing.T) {
	f := withLegacies(t)
	const steps = "{steps: [{name: a}, {name: b}]}"
	for name, c := range map[string]struct {
		written object
		want    string
		stays   bool
	}{
		"both": {
			object{limitsCopy: `{"cpus":2}`, deprecations: `{"j":[{},{"tty":true}]}`},
			"{limits: {cpus: 2}, steps: [{name: a}, {name: b, tty: true}]}", false,
		},
		"only fields with no counterpart are taken": {
			object{deprecations: `{"j":[{"name":"z","tty":false},{}]}`},
			"{steps: [{name: a, tty: false}, {name: b}]}", false,
		},
		"a list of another length gets nothing": {object{deprecations: `{"j":[{"tty":true}]}`}, steps, false},
		"one that read fails on stays":          {object{deprecations: `{"other":[{},{"tty":true}]}`}, steps, true},
		"so does one that isn't JSON":           {object{deprecations: `{`}, steps, true},
	} {
		t.Run(name, func(t *testing.T) {
			in, want := job("v2", steps), job("v1", c.want)
			in["metadata"].(object)["annotations"] = c.written
			if c.stays {
				want["metadata"].(object)["annotations"] = c.written
			}
			equal(t, "v1", want, f.hop(t, in, "v1"))
		})
	}
}

func TestAChangeWinsOnlyInItsOwnLegacy(t *testing.T) {
	f := withLegacies(t)
	there := f.hop(t, job("v1", "{limits: {cpus: 2}, note: x, steps: [{name: a, tty: true}]}"), "v2")
	for want, change := range map[string]object{
		"{limits: {cpus: 2}, note: x, steps: [{name: a, tty: false}]}": {deprecations: `{"j":[{"tty":false}]}`},
		"{limits: {cpus: 2}, note: x, steps: [{name: a}]}":             {deprecations: nil},
		"{limits: {cpus: 3}, note: x, steps: [{name: a, tty: true}]}":  {limitsCopy: `{"cpus":3}`},
		"{note: x, steps: [{name: a, tty: true}]}":                     {limitsCopy: nil},
	} {
		changed := clone(there)
		maps.Copy(annotations(changed), change)
		maps.DeleteFunc(annotations(changed), func(_ string, value any) bool { return value == nil })
		equal(t, "v1", job("v1", want), f.hop(t, changed, "v1"))
	}
}

// The annotation goes by position, so only Ferry's own kept values can follow an item.
func TestKeptValuesWinOverALegacyThatHasNotChanged(t *testing.T) {
	f := withLegacies(t)
	there := f.hop(t, job("v1", "{steps: [{name: a, tty: true}, {name: b}]}"), "v2")
	there["spec"] = job("v2", "{steps: [{name: b}, {name: a}]}")["spec"]
	equal(t, "v1", job("v1", "{steps: [{name: b}, {name: a, tty: true}]}"), f.hop(t, there, "v1"))
}

func TestWhatALegacysWriteGives(t *testing.T) {
	for write, want := range map[string]object{
		"[tables.codes[object.spec.old]]": {deprecations: "[7]"},
		"[object.spec.missing]":           nil,
		"{}":                              nil,
	} {
		f := loadStep(t, "old: S", "", `tables: [{name: codes, values: {x: 7}}], rules: [{from: spec.old}],
			legacy: {annotation: `+deprecations+`, version: v1,
			cel: {paths: [spec.old], write: '`+write+`', read: '{}'}}`)
		in := job("v1", "{old: x}")
		there := f.hop(t, in, "v2")
		equal(t, write, want, annotations(visible(there)))
		equal(t, write+", converted back", in, f.hop(t, there, "v1"))
	}
}

func TestMistakesInLegacies(t *testing.T) {
	const named = "annotation: example.com/a, version: v1"
	const programs = "write: object.spec, read: self"
	for keys, want := range map[string]string{
		"legacy: {" + named + "}, legacies: [{" + named + "}]": "the step has example.com/a twice",

		"legacies: [{" + named + ", cel: {" + programs + "}}]":                            "cel needs paths of its own",
		"legacies: [{" + named + ", path: spec, cel: {paths: [spec], " + programs + "}}]": "in place of path",
		"legacies: [{" + named + ", cel: {paths: [spec.b], " + programs + "}}]":           "cel.paths[0]: spec.b",
		"legacies: [{" + named + ", cel: {paths: [spec], write: self, read: self}}]":      "cel.write ... self",
		"legacies: [{" + named + ", cel: {paths: [spec], write: object.spec}}]":           "cel.read ... missing",
	} {
		_, problems := oneStep("a: S", "a: S", keys)
		expectProblems(t, problems, want)
	}
}
