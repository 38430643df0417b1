package e2e

import (
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// Each writes a spec in one version, edits it through another, and reads the first again.
func TestSixRealCRDsKeepWhatAnEditDoesNotTouch(t *testing.T) {
	const pod = `jobTemplate: {spec: {template: {spec: {containers: [{name: c, image: i}]}}}}`
	for name, c := range map[string]struct{ first, other, spec, shown, seen, edit, path, want string }{
		"cronjob": {
			"v1", "v2", `{schedule: "0 3 * * *", ` + pod + `}`, "spec.schedule", `{minute: "0", hour: "3"}`,
			`{schedule: {hour: null, dayOfWeek: MON}}`, "spec.schedule", `"0 * * * MON"`,
		},
		"bgppeer": {
			"v1beta2", "v1beta1", `{myASN: 1, peerASN: 2, peerAddress: 192.0.2.1, vrf: red}`,
			"spec.vrf", "null", `{myASN: 3}`, "spec",
			`{myASN: 3, peerASN: 2, peerAddress: 192.0.2.1, vrf: red, ` +
				`peerPort: 179, disableMP: false, dualStackAddressFamily: false}`,
		},
		"certificate": {
			"v1", "v1alpha2",
			`{secretName: s, issuerRef: {name: i}, privateKey: {algorithm: Ed25519, encoding: PKCS8}}`,
			"spec.keyEncoding", "pkcs8", `{keySize: 256}`, "spec.privateKey",
			`{algorithm: Ed25519, encoding: PKCS8, size: 256}`,
		},
		"clusterqueue": {
			"v1beta1", "v1beta2", `{cohort: a, admissionChecks: [quota]}`, "spec.admissionChecksStrategy",
			`{admissionChecks: [{name: quota}]}`, `{cohortName: b}`, "spec.admissionChecks", `[quota]`,
		},
		"nodepool": {
			"v1beta1", "v1",
			`{template: {spec: {requirements: [], nodeClassRef: {name: default}, kubelet: {maxPods: 20}}}}`,
			"spec.disruption.consolidateAfter",
			"0s",
			`{template: {spec: {expireAfter: 1h, nodeClassRef: {name: other}}}}`,
			"spec.template.spec",
			`{requirements: [], nodeClassRef: {name: other}, kubelet: {maxPods: 20}}`,
		},
		"alertmanagerconfig": {
			"v1alpha1", "v1beta1", `{route: {receiver: r, routes: [{matchers: [{name: a, regex: true}]}]}}`,
			"spec.route.routes", `[{matchers: [{name: a, matchType: "=~"}]}]`,
			`{route: {receiver: s}}`, "spec.route", `{receiver: s, routes: [{matchers: [{name: a, regex: true}]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := install(t, read(schematest.Corpus(t, name+".yaml")))
			startFerry(t, read("../../examples/"+name+"/conversion.yaml"))
			awaitCondition(t, "Conversion", r.name, "Ready", "True")
			r.create(c.first, "a", c.spec)
			r.expect(c.other, "a", c.shown, c.seen)
			r.patch(c.other, "a", "spec: "+c.edit)
			r.expect(c.first, "a", c.path, c.want)
			check(t, r.deleteCRD())
			r.awaitGone()
		})
	}
}
