package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// crdOf returns a document that is schematest.CRD for another kind.
func crdOf(kind string, specs ...string) string {
	plural := strings.ToLower(kind) + "s"
	names := strings.NewReplacer("name: ks.", "name: "+plural+".", "K, plural: ks", kind+", plural: "+plural)
	return "\n---\n" + names.Replace(schematest.CRD(specs...))
}

// conversionOf returns a document with one step, which is given by all its keys but from and to.
func conversionOf(crd, keys string) string {
	return fmt.Sprintf("\n---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: %s}, "+
		"spec: {steps: [{from: v1, to: v2, %s}]}}\n", crd, keys)
}

func clusterWith(crds ...string) *Live {
	live := &Live{CRDs: map[string]*schemas.CRD{}}
	for _, text := range crds {
		crd := schematest.Parse(strings.TrimPrefix(text, "\n---\n"))
		live.CRDs[crd.Name] = crd
	}
	return live
}

func equal(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectSet converts a Set with a spec to the other version, and back.
func expectSet(t *testing.T, s *Snapshot, from, spec, want string) {
	t.Helper()
	if s.Resources[sets] == nil || s.Resources[sets].Converter == nil {
		t.Fatalf("Sets aren't converted: %v", s.Errors)
	}
	text := fmt.Appendf(nil, `{"apiVersion": "example.com/%s", "kind": "Set", "spec": %s}`, from, spec)
	for _, hop := range [][2]string{{map[string]string{"v1": "v2", "v2": "v1"}[from], want}, {from, spec}} {
		var err error
		text, _, err = s.Resources[sets].Converter.Convert(text, hop[0])
		if err != nil {
			t.Fatal(err)
		}
		equal(t, spec+" in "+hop[0], schematest.Decode[any](hop[1]), schematest.Decode[object](string(text))["spec"])
	}
}

func stepsOfSets(s *Snapshot) []v1alpha1.Step { return s.Resources[sets].Conversion.Spec.Steps }

func planOfSets(s *Snapshot) string { return plans.ID(sets, stepsOfSets(s)) }

const (
	machines, sets = "machines.example.com", "sets.example.com"

	machineV1, machineV2 = "wait: {type: string}, k: {type: string}", "seconds: {type: integer}, k: {type: string}"
	schemaless           = "{type: object, x-kubernetes-preserve-unknown-fields: true}"

	setInV1 = `{"template": {"wait": "120s", "k": "x"}, "embedded": {"wait": "60s", "other": 1}}`
	setInV2 = `{"template": {"seconds": 120, "k": "x"}, "embedded": {"seconds": 60, "other": 1}}`

	noSource = machines + " has no working Conversion with a step from v1 to v2"
)

var (
	machineCRD = crdOf("Machine", machineV1, machineV2)
	setCRD     = crdOf("Set", "embedded: "+schemaless+", template: {type: object, properties: {"+machineV1+"}}",
		"embedded: "+schemaless+", template: {type: object, properties: {"+machineV2+"}}")

	machineRules = conversionOf(machines, "rules: [{from: spec.wait, to: spec.seconds, duration: seconds}]")
	setRules     = conversionOf(sets, `rules: [
		{from: spec.template, to: spec.template, as: {crd: `+machines+`, path: spec}},
		{from: spec.embedded, to: spec.embedded, as: {crd: `+machines+`, path: spec}}]`)
)

// losses are the ways to lose the source: the documents and the CRDs that are left.
var losses = map[string]struct {
	documents string
	crds      []string
}{
	"its Conversion is gone": {setRules, []string{setCRD, machineCRD}},
	"its CRD is gone":        {setRules + machineRules, []string{setCRD}},
	"it has an error": {
		setRules + strings.Replace(machineRules, "duration: seconds", "duration: weeks", 1),
		[]string{setCRD, machineCRD},
	},
	"it has an unknown key": {
		setRules + strings.Replace(machineRules, "duration:", "durration:", 1), []string{setCRD, machineCRD},
	},
}

func expectDegraded(t *testing.T, s *Snapshot) {
	t.Helper()
	outcome := s.Outcomes[Key{conversionKind, sets}]
	if len(outcome.Errors) > 0 || !strings.Contains(fmt.Sprint(outcome.Drift), noSource) {
		t.Errorf("want only drift that names the source, got the errors %v and the drift %v",
			outcome.Errors, outcome.Drift)
	}
}

func TestAConversionReusesThatOfAnotherCRD(t *testing.T) {
	for name, s := range map[string]*Snapshot{
		"in files":     parse(setCRD + setRules + machineCRD + machineRules).Compile(),
		"in a cluster": parse(setRules+machineRules).Recompile(clusterWith(setCRD, machineCRD), nil),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "the findings", 0, len(s.Errors)+len(s.Drift))
			expectSet(t, s, "v1", setInV1, setInV2)
			expectSet(t, s, "v2", setInV2, setInV1)
		})
	}
}

func TestAChangeOfTheSourceGivesANewPlan(t *testing.T) {
	live := clusterWith(setCRD, machineCRD)
	before := parse(setRules+machineRules).Recompile(live, nil)
	equal(t, "the plan of another replica", planOfSets(before),
		planOfSets(parse(machineRules+setRules).Recompile(live, nil)))

	inMinutes := strings.Replace(machineRules, "duration: seconds", "duration: minutes", 1)
	after := parse(setRules+inMinutes).Recompile(live, before)
	equal(t, "whether the plan has changed", true, planOfSets(before) != planOfSets(after))
	expectSet(t, after, "v1", setInV1, strings.NewReplacer("120", "2", "60", "1").Replace(setInV2))
}

func TestTheLastGoodRulesOfASourceGoOnServing(t *testing.T) {
	for name, c := range losses {
		t.Run(name, func(t *testing.T) {
			good := parse(setRules+machineRules).Recompile(clusterWith(setCRD, machineCRD), nil)
			s := good
			for range 2 { // the second time, the previous snapshot lacks the source too
				s = parse(c.documents).Recompile(clusterWith(c.crds...), s)
				expectDegraded(t, s)
				expectSet(t, s, "v1", setInV1, setInV2)
				equal(t, "the plan", planOfSets(good), planOfSets(s))
			}
			s = parse(setRules+machineRules).Recompile(clusterWith(setCRD, machineCRD), s)
			equal(t, "the findings, once it is back", 0, len(s.Errors)+len(s.Drift))
		})
	}
}

func TestAfterARestartTheRecordHasTheLastGoodRulesOfASource(t *testing.T) {
	good := parse(setRules+machineRules).Recompile(clusterWith(setCRD, machineCRD), nil)
	id := planOfSets(good)
	record := &plans.Record{
		State: plans.State{Label: plans.Label(stepsOfSets(good)), Current: id, Plain: id},
		Steps: map[string][]v1alpha1.Step{id: stepsOfSets(good)},
	}
	for name, c := range losses {
		t.Run(name, func(t *testing.T) {
			live := clusterWith(c.crds...)
			live.Dependents = []string{sets}
			s := parse(c.documents).Recompile(live, nil).Following(map[string]*plans.Record{sets: record}, nil)
			expectDegraded(t, s)
			expectSet(t, s, "v1", setInV1, setInV2)
			equal(t, "the plan that the leader would switch to", id, planOfSets(s))
		})
	}
}

func TestAFieldWhoseSourceHasNeverWorkedIsKeptWhole(t *testing.T) {
	for name, c := range losses {
		t.Run(name, func(t *testing.T) {
			s := parse(c.documents).Recompile(clusterWith(c.crds...), nil)
			expectDegraded(t, s)
			expectSet(t, s, "v1", setInV1, "{}")
			expectSet(t, s, "v2", setInV2, "{}")
		})
	}
}

func TestWithFilesAMissingSourceIsAnError(t *testing.T) {
	for name, c := range losses {
		t.Run(name, func(t *testing.T) {
			s := parse(c.documents + strings.Join(c.crds, "")).Compile()
			errors := fmt.Sprint(s.Outcomes[Key{conversionKind, sets}].Errors)
			if !strings.Contains(errors, noSource) || s.Resources[sets].Converter != nil {
				t.Errorf("want an error that names the source, and no converter, got %s", errors)
			}
		})
	}
}

func TestMistakesInReuseAcrossCRDs(t *testing.T) {
	backToSets := conversionOf(machines, "rules: [{from: spec, to: spec, as: {crd: "+sets+", path: spec.template}}]")
	for want, documents := range map[string]string{
		noSource:                  setRules + strings.Replace(machineRules, "from: v1, to: v2", "from: v2, to: v1", 1),
		"lead back to themselves": setRules + backToSets,
		"spec.typo is not in the schema of v1 of " + machines: machineRules +
			strings.Replace(setRules, "path: spec}", "path: spec.typo}", 1),
		`unknown key "resolved"`: machineRules + strings.Replace(setRules, "rules:", "resolved: {}, rules:", 1),
	} {
		s := parse(setCRD + machineCRD + documents).Compile()
		if !strings.Contains(fmt.Sprint(s.Errors), want) || s.Resources[sets].Converter != nil {
			t.Errorf("want an error that says %q, and no converter, got %v", want, s.Errors)
		}
	}
}

func TestWhatComesWithReusedRules(t *testing.T) {
	const v1, v2 = "k: {type: string}, i: {type: integer}",
		"k: {type: string}, i: {type: integer, minimum: 1}, code: {type: integer}"
	s := parse(crdOf("Machine", v1, v2) + crdOf("Set", v1, v2) +
		conversionOf(machines, `omitEmpty: from, tables: [{name: codes, values: {x: 1}}],
			rules: [{to: spec.code, cel: {up: 'tables.codes[parent.k]'}}]`) +
		conversionOf(sets, `tables: [{name: codes, values: {x: 2}}],
			rules: [{from: spec, to: spec, as: {crd: `+machines+`, path: spec}}]`)).Compile()
	t.Run("the tables of the source", func(t *testing.T) {
		expectSet(t, s, "v1", `{"k": "x"}`, `{"k": "x", "code": 1}`)
	})
	t.Run("not the omitEmpty of its step", func(t *testing.T) { expectSet(t, s, "v1", `{"i": 0}`, `{"i": 0}`) })
}

func TestAListWhoseItemsHaveNeverHadTheirSourceIsKeptWhole(t *testing.T) {
	const (
		item  = "{type: object, properties: {" + machineV1 + "}}"
		list  = "l: {type: array, items: " + item + "}"
		as    = "as: {crd: " + machines + ", path: spec}}"
		items = `{from: "spec.l[*]", to: "spec.l[*]", ` + as
	)
	for name, c := range map[string]struct{ v2, rules string }{
		"with no other rule":       {list, items},
		"with a rule for the list": {list, items + ", {from: spec.l, to: spec.l, identity: [k]}"},
		"with a rule in its items": {list, items + `, {from: "spec.l[*].k", to: "spec.l[*].k"}`},
		"that becomes one value": {
			"o: " + item, `{from: spec.l, to: spec.o, list: first}, {from: "spec.l[*]", to: spec.o, ` + as,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := clusterWith(crdOf("Set", list, c.v2))
			s := parse(conversionOf(sets, "rules: ["+c.rules+"]")).Recompile(live, nil)
			expectDegraded(t, s)
			expectSet(t, s, "v1", `{"l": [{"wait": "1s", "k": "x"}]}`, "{}")
		})
	}
}
