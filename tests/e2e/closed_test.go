package e2e

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// deleteOwnCRD deletes one of Ferry's by the way that its refusal gives, and installs it again when the test ends.
func deleteOwnCRD(t *testing.T, plural string, refused ...string) {
	own := &resource{t: t, name: plural + ".crdferry.io"}
	err := own.deleteCRD(metav1.DryRunAll)
	check(t, refusal(err, refused...))
	follow(t, err)
	check(t, own.deleteCRD())
	own.awaitGone()
	t.Cleanup(func() {
		check(t, helm("upgrade", ferryName, chart, "-n", home, "--reuse-values"))
		check(t, command(plane.Kubectl, "wait", "--for=condition=Established", "crd", own.name))
	})
}

func TestFerrysOwnCRDsAreGuardedAndItConvertsWithoutThem(t *testing.T) {
	crd, documents := backup("conversion", "policy", "protection")
	r := serve(t, crd, documents, "v1")
	r.create("v1", "a", `{image: x}`)
	for _, own := range [][2]string{
		{"protections", "still has 1 instance"}, {"policies", "still has 1 instance"}, {"conversions", "can't be read without"},
	} {
		deleteOwnCRD(t, own[0], own[1])
		check(t, errors.Join(r.ferry.Stop(), r.ferry.Start()))
		check(t, refusal(errors.New(r.ferry.Log()), "the cluster lacks Ferry's CRDs", own[0]+".crdferry.io"))
		eventually(t, func() error { return r.tryPatch("v1", "a", "spec: {image: "+own[0]+"}") })
		r.expect("v2", "a", "spec.runner.image", own[0])
	}
	startPod(t, shared, quickly) // a second replica gets ready too
}

func TestADeletionIsRefusedWhileWhatIsRegisteredCantBeRead(t *testing.T) {
	known, r := newGroup(), install(t, simpleCRD(newGroup(), "disks", "Cluster"))
	stale, name := startByHand(t, protection(allOf(known)))
	check(t, stale.Stop())
	// Every call goes to a replica that has never heard of the strict Protection, and nobody mends the configuration.
	leader, _ := startByHand(t, protection("strict: true, "+allOf(r.group)),
		"--name", name, "--advertise-url", stale.URL, "--cert-dir", stale.CertDir)
	stale.Args = append(stale.Args, "--register=false")
	check(t, stale.Start())
	r.awaitArmed()
	check(t, leader.Stop())

	damage := toJSON(`metadata: {annotations: {crdferry.io/strict: "{"}}`)
	must(client.Resource(validatingConfigurations).Patch(ctx, name, types.MergePatchType, damage, metav1.PatchOptions{}))
	check(t, refusal(r.deleteCRD(metav1.DryRunAll), "can't tell", "crdferry.io/strict", "is damaged"))
}

func TestAProtectionWithAMistakeStillGuardsAfterARestart(t *testing.T) {
	r := installTimers(t)
	r.ferry, _ = startByHand(t, r.rules("seconds")+protection(allOf(r.group)))
	r.awaitConversion("v1")
	r.occupy()
	check(t, r.ferry.Stop())
	mistaken := protection(fmt.Sprintf(`crds: [Typo, "*.%s"], action: deny`, r.group))
	r.ferry.Args = replaceDocuments(t, r.ferry.Args, r.rules("seconds")+mistaken)
	check(t, r.ferry.Start())
	eventually(t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), "1 instance") })
}
