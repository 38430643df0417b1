package e2e

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// conversion returns a document with one step, which is given by all its keys but from and to.
func (r *resource) conversion(keys string) string {
	return fmt.Sprintf("\n---\n{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: %s}, "+
		"spec: {steps: [{from: v1, to: v2, %s}]}}\n", r.name, keys)
}

func installSpecs(t *testing.T, specs ...string) *resource {
	t.Helper()
	crd := schematest.CRD(specs...)
	ownGroup("example.com", &crd)
	return install(t, crd)
}

func TestATableFollowsTheLabelOfACRD(t *testing.T) {
	disks := install(t, simpleCRD(newGroup(), "disks", "Cluster"))
	disks.patchCRD(`metadata: {labels: {example.com/contract: v1beta1_v1alpha4}}`)
	r := installSpecs(t, "kind: {type: string}, version: {type: string}", "kind: {type: string}")
	kind := disks.kind + "." + disks.group
	r.ferry = startFerry(t, r.conversion(`tables: [{name: versions, crdLabels: [example.com/contract],
		versionSeparator: _, values: {`+kind+`: v0}}],
		rules: [{from: spec.version, cel: {down: 'tables.versions[parent.kind]'}}]`))
	r.awaitConversion("v1")
	r.create("v1", "derived", "{kind: "+kind+", version: v1beta1}")
	r.create("v1", "pinned", "{kind: "+kind+", version: v1alpha4}")
	r.expect("v2", "derived", "metadata.annotations", "null")
	r.expect("v1", "derived", "spec.version", "v1beta1")

	for _, c := range []struct{ label, want string }{{"v1beta1_v1", "v1"}, {"null", "v0"}} {
		disks.patchCRD(`metadata: {labels: {example.com/contract: ` + c.label + `}}`)
		eventually(t, func() error {
			cached, err := r.in("v1").Get(ctx, "derived", metav1.GetOptions{ResourceVersion: "0"})
			if err != nil {
				return err
			}
			return differs("the cached version", any(c.want), at(cached.Object, "spec.version"))
		})
		r.expect("v1", "pinned", "spec.version", "v1alpha4")
	}
}

func TestReusedRulesOutliveTheirSource(t *testing.T) {
	const embedded = "template: {type: object, x-kubernetes-preserve-unknown-fields: true}"
	source, r := installTimers(t), installSpecs(t, embedded, embedded)
	r.ferry = startFerry(t, source.rules("seconds")+
		r.conversion("rules: [{from: spec.template, to: spec.template, as: {crd: "+source.name+", path: spec}}]"))
	r.awaitConversion("v1")
	awaitCondition(t, "Conversion", r.name, "Degraded", "False")
	r.create("v1", "before", `{template: {wait: 90s}}`)
	r.expect("v2", "before", "spec", `{template: {waitFor: 90}}`)
	record := at(r.definition(), "metadata.annotations")

	check(t, source.deleteCRD())
	source.awaitGone()
	eventually(t, func() error { return documentsOf("Conversion").Delete(ctx, source.name, metav1.DeleteOptions{}) })
	awaitCondition(t, "Conversion", r.name, "Degraded", "True Drift", source.name+" has no working Conversion")
	r.create("v1", "after", `{template: {wait: 5s}}`)
	r.expect("v2", "after", "spec", `{template: {waitFor: 5}}`)

	check(t, errors.Join(r.ferry.Stop(), r.ferry.Start()))
	eventually(t, func() error { return r.tryPatch("v1", "after", `spec: {template: {wait: 6s}}`) })
	r.expect("v2", "after", "spec", `{template: {waitFor: 6}}`)
	r.expect("v1", "before", "spec", `{template: {wait: 90s}}`)
	equal(t, "the CRD's record", record, at(r.definition(), "metadata.annotations"))
}
