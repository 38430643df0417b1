package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func checked(args ...string) (report checkReport) {
	must(0, json.Unmarshal([]byte(run("", append([]string{"check", "-o", "json"}, args...)...).Stdout), &report))
	return report
}

func TestCheckCatchesPlantedMistakes(t *testing.T) {
	schematest.Slow(t)
	const hook = "command: {type: string}"
	definition := write(t, "crd.yaml",
		schematest.CRD(`sizeMiB: {type: integer, minimum: 0, maximum: 100000}, mode: {type: string, enum: [full, incr]},
wait: {type: string, default: 30s}, timeout: {type: string, format: duration},
window: {type: string, pattern: "^[0-9]{2}-[0-9]{2}$"}, owner: {type: string, description: Who pays for it},
minPods: {type: integer}, maxPods: {type: integer}, note: {type: string},
notify: {type: array, items: {type: string}}, level: {type: string, pattern: "^L[0-9]$"},
hooks: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object,
required: [name], properties: {name: {type: string}, `+hook+`}}}`,
			`sizeBytes: {type: integer, minimum: 0, maximum: 104857600000},
strategy: {type: string, enum: [Full, Incremental]},
grace: {type: integer, default: 30}, timeoutSeconds: {type: integer},
ownerName: {type: string, description: Who pays for it}, rank: {type: integer, minimum: 0, maximum: 9},
window: {type: object, required: [a, b], properties: {a: {type: string, pattern: "^[0-9]{2}$"},
b: {type: string, pattern: "^[0-9]{2}$"}}},
pods: {type: object, properties: {min: {type: integer}, max: {type: integer}}},
hooks: {type: object, additionalProperties: {type: object, properties: {`+hook+`}}},
receivers: {type: array, items: {type: object, required: [name], properties: {name: {type: string},
team: {type: string}}}}`))
	const right = `{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [
{from: spec.sizeMiB, to: spec.sizeBytes, cel: {up: self * 1048576, down: self / 1048576}},
{from: spec.mode, to: spec.strategy, values: [{from: full, to: Full}, {from: incr, to: Incremental}]},
{from: spec.wait, to: spec.grace, duration: seconds}, {from: spec.timeout, to: spec.timeoutSeconds, duration: seconds},
{from: spec.window, to: spec.window, split: {separator: "-", fields: [a, b]}}, {from: spec.owner, to: spec.ownerName},
{from: spec.minPods, to: spec.pods.min}, {from: spec.maxPods, to: spec.pods.max}, {from: spec.note},
{from: spec.hooks, to: spec.hooks, keyBy: name},
{from: spec.level, to: spec.rank, cel: {up: 'int(self.substring(1))', down: '"L" + string(self)'}},
{from: spec.notify, to: spec.receivers, wrap: name}, {to: "spec.receivers[*].team"}]}]}}`
	report := checked("-f", definition, "-f", write(t, "rules.yaml", right))
	if len(report.Errors)+len(report.Warnings) > 0 || report.Objects == 0 {
		t.Fatalf("the right rules: %v%v", report.Errors, report.Warnings)
	}
	for want, mistake := range map[string][]string{
		"up and down disagree":          {"self / 1048576", "self / 1000"},
		"spec.sizeBytes: Invalid value": {"self * 1048576", "self * 10485760", "self / 1048576", "self / 10485760"},
		"never fires from v1 to v2":     {"substring(1)", "substring(0)"},
		"that the other can't show":     {", {from: incr, to: Incremental}", ""},
		"the pair never fires": {
			"{from: incr, to: Incremental}", "{from: incr, to: Incremental}, {from: incr, to: Full}",
		},
		`"30s" becomes 30000`:         {"grace, duration: seconds", "grace, duration: milliseconds"},
		"suggest `duration: seconds`": {"timeoutSeconds, duration: seconds", "timeoutSeconds, duration: minutes"},
		"spec.window: Invalid value":  {`separator: "-"`, `separator: ":"`},
		"suggest `to: spec.ownerName`": {
			"{from: spec.owner, to: spec.ownerName}", "{from: spec.owner}, {to: spec.ownerName}",
		},
		"suggest `to: spec.pods.min`":     {"pods.min", "pods.max", "pods.max", "pods.min"},
		"through v2 erases spec.note":     {"{from: spec.note}", "{from: spec.note, keep: false}"},
		"spec.receivers[*].name: Require": {"wrap: name", "wrap: team", "[*].team", "[*].name"},
	} {
		args := []string{"-f", definition, "-f", write(t, "rules.yaml", strings.NewReplacer(mistake...).Replace(right))}
		report := checked(args...)
		i := slices.IndexFunc(report.Warnings, func(f checkWarning) bool {
			return strings.Contains(f.Message, want)
		})
		if i < 0 {
			t.Errorf("no warning says %q: %v%v", want, report.Errors, report.Warnings)
			continue
		}
		found := report.Warnings[i]
		lines := strings.Count(found.Example, "\n")
		if lines < 3 || lines > 15 || run("", append([]string{"check", "--strict"}, args...)...).Code != 1 {
			t.Errorf("%s: --strict passes, or the example is\n%s", want, found.Example)
		}
		again := checked(append(args, "--seed", fmt.Sprint(max(found.Seed, 1)), "--count", "100")...)
		if !slices.ContainsFunc(again.Warnings, func(f checkWarning) bool { return f.Example == found.Example }) {
			t.Errorf("%s: the seed %d gives %v", want, found.Seed, again.Warnings)
		}
	}
}

func TestCheckAlsoLeavesOutTheOnlyField(t *testing.T) {
	definition := strings.Replace(schematest.CRD("a: {type: string}", "b: {type: string}"), "properties: {b:",
		"required: [b], properties: {b:", 1)
	expect(t,
		run(definition+
			"---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, "+
			"spec: {steps: [{from: v1, to: v2, rules: [{from: spec.a, to: spec.b}]}]}}",
			"check", "--strict", "-f", "-"), 1, "spec.b: Required value", `"spec":{}`)
}

func TestManyWarningsFitAScreen(t *testing.T) {
	var fields, erasing, samples string
	for i := range 12 {
		fields += fmt.Sprintf("a%d: {type: string},", i)
		erasing += fmt.Sprintf("{from: spec.a%d, keep: false},", i)
		samples += "---\n{apiVersion: example.com/v1, kind: K, spec: {a0: x}}\n"
	}
	files := schematest.CRD(fields, "") + "---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, " +
		"metadata: {name: ks.example.com}, spec: {steps: [{from: v1, to: v2, rules: [" + erasing + "]}]}}"
	args := []string{"check", "--count", "30", "-f", "-", write(t, "samples.yaml", samples)}
	got := run(files, args...)
	expect(t, got, 0, "(and 11 more objects)", "and 6 more warnings, which --all shows")
	if strings.Count(got.Stdout, "\n") > 30 {
		t.Error(got.Stdout)
	}
	if all := run(files, append(args, "--all")...).Stdout; strings.Count(all, "\nwarning: ") != 24 {
		t.Error(all)
	}
}
