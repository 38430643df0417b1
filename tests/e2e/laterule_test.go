package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// lateRules are a CRD, stored as v2, whose v1 fields have no counterparts at first, and then all but `gone` do.
func lateRules() (crd, before, after string) {
	const item = "{type: array, items: {type: object, properties: {name: {type: string}, %s: {type: integer}}}}"
	crd = schematest.CRD(
		"wait: {type: string}, gone: {type: string}, parts: "+fmt.Sprintf(item, "width"),
		"waitSeconds: {type: integer}, frozen: {type: boolean}, parts: "+fmt.Sprintf(item, "size"))
	for _, field := range []string{"note", "remark"} {
		crd = strings.Replace(crd, "schema: {openAPIV3Schema: {type: object, properties: {spec:",
			"subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {"+
				"status: {type: object, properties: {"+
				field+": {type: string}}}, spec:", 1)
	}
	crd = strings.Replace(crd, "properties: {waitSeconds",
		`x-kubernetes-validations: [{rule: "!has(oldSelf.frozen) || self == oldSelf"}], properties: {waitSeconds`, 1)
	const rules = `{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [{from: spec.gone}, {to: spec.frozen}, %s]}]}}`
	before = fmt.Sprintf(rules, `{from: spec.wait}, {to: spec.waitSeconds}, {from: "spec.parts[*].width"},
{to: "spec.parts[*].size"}, {from: status.note}, {to: status.remark}`)
	after = fmt.Sprintf(rules, `{from: spec.wait, to: spec.waitSeconds, duration: seconds},
{from: "spec.parts[*].width", to: "spec.parts[*].size"}, {from: status.note, to: status.remark}`)
	ownGroup("example.com", &crd, &before, &after)
	return crd, before, after
}

const (
	keptBeforeItsRule = `{wait: 1m30s, gone: x, parts: [{name: a, width: 2}]}`
	shownByItsRule    = `{waitSeconds: 90, parts: [{name: a, size: 2}]}`
)

// keepBeforeTheRules stores objects with hidden values in spec and status, and one of which v2 has a value of its own.
func (r *resource) keepBeforeTheRules(names ...string) {
	for _, name := range append(names, "live") {
		r.apply("gitops", "v1", name, keptBeforeItsRule)
		r.patch("v1", name, `status: {note: hello}`, "status")
	}
	r.patch("v2", "live", `spec: {waitSeconds: 5}`)
}

func (r *resource) awaitLateRules() {
	eventually(r.t, func() error {
		name := fmt.Sprint("probe-", serial.Add(1))
		_, err := r.tryCreate("v1", name, `{wait: 1s}`)
		if err != nil {
			return err
		}
		shown := at(r.get("v2", name), "spec.waitSeconds")
		check(r.t, r.tryDelete("v2", name))
		return refusal(fmt.Errorf("shown: %v", shown), "shown: 1")
	})
}

func (r *resource) expectShown(name string) {
	r.t.Helper()
	r.expect("v2", name, "spec", shownByItsRule)
	r.expect("v2", name, "status", `{remark: hello}`)
	r.expect("v1", name, "spec", keptBeforeItsRule)
	r.expect("v2", "live", "spec", `{waitSeconds: 5, parts: [{name: a, size: 2}]}`)
}

// migrateAnew runs migrate again if Ferry, which has just got new rules, has written the CRD in the meantime.
func (r *resource) migrateAnew(args ...string) (outcome error) {
	eventually(r.t, func() error {
		outcome = inCluster(append([]string{"migrate", r.name}, args...)...)
		if strings.Contains(outcome.Error(), "the CRD has changed during the migration") {
			return outcome
		}
		return nil
	})
	return outcome
}

func TestAValueThatWasKeptBeforeItsRuleIsShown(t *testing.T) {
	crd, before, after := lateRules()
	r := serve(t, crd, before, "v1")
	r.keepBeforeTheRules("labelled", "migrated", "frozen")
	r.patch("v2", "frozen", `spec: {frozen: true}`)
	r.apply("gitops", "v1", "released", `{parts: [{name: a, width: 2}]}`)
	r.patch("v2", "released", `metadata: {finalizers: [example.com/hold]}`)
	check(t, applyDocuments(after+r.policy("v2", "",
		`mutations: [{path: spec.waitSeconds, default: 1}], validations: [{path: spec.parts, immutable: true}]`)))
	awaitDocuments(t)
	r.awaitLateRules()
	r.expect("v2", "labelled", "spec", `{parts: [{name: a}]}`)

	// The operator's own webhook may hold the field immutable, and must not come to refuse a finalizer's removal.
	r.patch("v2", "released", `metadata: {finalizers: null}`)
	r.expect("v2", "released", "spec.parts", `[{name: a}]`)

	// Any other write shows it, ahead of a policy's default, and the writer isn't blamed.
	r.patch("v2", "labelled", `metadata: {labels: {a: b}}`)
	r.expect("v2", "labelled", "spec", shownByItsRule)
	r.expect("v1", "labelled", "status", `{note: hello}`)

	check(t, refusal(r.migrateAnew("--dry-run"), "exit 0",
		"would be put in these fields", "status.remark"))
	check(t, refusal(r.migrateAnew(), "exit 1", "v1 can't be removed yet",
		"default/frozen", "spec.waitSeconds"))
	r.expectShown("migrated")
	r.expect("v1", "frozen", "spec", keptBeforeItsRule)

	check(t, refusal(r.migrateAnew("--through", "v1"), "exit 0"))
	check(t, refusal(r.migrateAnew(), "exit 0", "v1 can be removed", "spec.gone"))
	r.expect("v2", "frozen", "spec.waitSeconds", "90")
	check(t, refusal(r.tryApply("other", r.object("v2", "migrated", `{waitSeconds: 7}`)), "conflict", "gitops"))
}

func TestAMigrationShowsLateValuesWithOnlyAdmissionOrOnlyTheRules(t *testing.T) {
	crd, before, after := lateRules()
	r := install(t, crd)
	ferry, name := startByHand(t, before)
	r.ferry = ferry
	r.awaitConversion("v1")
	r.keepBeforeTheRules("a", "b")
	check(t, ferry.Stop())
	r.ferry, _ = startByHand(t, after, "--name", name)
	r.awaitConversion("v1")
	r.awaitLateRules()

	check(t, refusal(r.migrateAnew("--dry-run"), "would be put in these fields of 3 objects"))
	check(t, refusal(r.migrateAnew(), "exit 0", "v1 can be removed"))
	r.expectShown("a")

	// The same again, with no admission.
	check(t, r.ferry.Stop())
	r.ferry, _ = startByHand(t, before, "--name", name)
	r.awaitConversion("v1")
	r.apply("gitops", "v1", "c", keptBeforeItsRule)
	r.patch("v1", "c", `status: {note: hello}`, "status")
	check(t, r.ferry.Stop())
	unregister(t, name)
	r.ferry, _ = startByHand(t, after, "--name", name, "--register=false", "--cert-dir", r.ferry.CertDir)
	r.patchCRD(`spec: {conversion: {webhook: {clientConfig: {url: "` + r.ferry.URL + `/convert"}}}}`)
	r.awaitLateRules()
	check(t, refusal(r.migrateAnew(), "exit 1", "v1 can't be removed yet", "Give the Conversion with -f"))
	check(t, refusal(r.migrateAnew("-f", writeTemp(t, after)), "exit 0", "v1 can be removed"))
	r.expectShown("c")
}
