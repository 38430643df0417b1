package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/tests/controlplane"
)

// deleteOwnCRD deletes one of Ferry's by the way that its refusal gives.
func deleteOwnCRD(t *testing.T, plural string, refused ...string) {
	own := &resource{t: t, name: plural + ".crdferry.io"}
	err := own.deleteCRD(metav1.DryRunAll)
	check(t, refusal(err, refused...))
	follow(t, err)
	removeOwnCRD(t, plural)
}

// removeOwnCRD installs it again when the test ends.
func removeOwnCRD(t *testing.T, plural string) {
	own := &resource{t: t, name: plural + ".crdferry.io"}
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
		{"protections", "still has 1 instance"},
		{"policies", "still has 1 instance"},
		{"conversions", "can't be read without"},
	} {
		deleteOwnCRD(t, own[0], own[1])
		check(t, errors.Join(r.ferry.Stop(), r.ferry.Start()))
		check(t, refusal(errors.New(r.ferry.Log()), "the cluster lacks Ferry's CRDs", own[0]+".crdferry.io"))
		eventually(t, func() error { return r.tryPatch("v1", "a", "spec: {image: "+own[0]+"}") })
		r.expect("v2", "a", "spec.runner.image", own[0])
	}
	startPod(t, shared, quickly) // a second replica gets ready too
}

func TestAFerryThatSeesOnlySomeCRDsFollowsItsDocumentsWithoutOneOfItsOwn(t *testing.T) {
	r, namespace := installTimers(t), newNamespace(t, "")
	useShared(t, r.rules("seconds"))
	values := fmt.Sprintf("{crds: [%s], installCRDs: false, servicePort: %s}", r.name, controlplane.FreePort())
	check(t, helm("install", namespace, chart, "-n", namespace, "-f", writeTemp(t, values)))
	of := must(plane.FindInstall(ctx, namespace, namespace+"-ferry"))
	t.Cleanup(func() { check(t, errors.Join(helm("uninstall", namespace, "-n", namespace, "--no-hooks"), of.Close())) })
	r.ferry = startPod(t, of, quickly, shortOverlap)
	r.awaitConversion("v1")
	r.create("v2", "a", `{waitFor: 90}`)

	removeOwnCRD(t, "policies")
	eventually(t, func() error { return applyDocuments(r.rules("milliseconds")) })
	r.awaitCached("a", "milliseconds")
}

func TestADeletionIsRefusedWhileWhatIsRegisteredCantBeRead(t *testing.T) {
	known, r := newGroup(), install(t, simpleCRD(newGroup(), "disks", "Cluster"))
	warned := install(t, simpleCRD(known, "tapes", "Cluster"))
	warned.create("v1", "a", `{}`)
	stale, name := startByHand(t, protection("action: Warn, "+allOf(known)))
	check(t, stale.Stop())
	// Every call goes to a replica that has never heard of the strict Protection, and nobody mends the configuration.
	leader, _ := startByHand(t, protection("strict: true, "+allOf(r.group))+protection("strict: true, "+allOf(known)),
		"--name", name, "--advertise-url", stale.URL, "--cert-dir", stale.CertDir)
	stale.Args = append(stale.Args, "--register=false")
	check(t, stale.Start())
	r.awaitArmed()
	check(t, leader.Stop())
	check(t, refusal(warned.deleteCRD(metav1.DryRunAll), "1 instance")) // of which its own documents would only warn

	damage := toJSON(`metadata: {annotations: {crdferry.io/strict: "{"}}`)
	configurations := client.Resource(validatingConfigurations)
	must(configurations.Patch(ctx, name, types.MergePatchType, damage, metav1.PatchOptions{}))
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

func TestAFileThatCantBeReadAtARestartEndsNoGuard(t *testing.T) {
	r := installTimers(t)
	guards := protection(allOf(r.group)) + r.policy("v2", "", `validations: [{path: spec.waitFor, rule: self < 100}]`)
	r.ferry, _ = startByHand(t, r.rules("seconds")+guards)
	r.awaitConversion("v1")
	r.occupy()
	r.create("v2", "b", `{waitFor: 90}`)
	check(t, r.ferry.Stop())
	unparsable := strings.ReplaceAll(r.rules("seconds")+guards, "spec: {", "spec: {{")
	r.ferry.Args = replaceDocuments(t, r.ferry.Args, unparsable)
	check(t, r.ferry.Start())

	const unread = "a document that it can't read"
	eventually(t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), unread) })
	check(t, refusal(r.tryDry("v2", `{waitFor: 100}`), unread))
	r.expect("v1", "b", "spec", `{wait: 90s}`)

	file := r.ferry.Args[slices.Index(r.ferry.Args, "-f")+1]
	check(t, os.WriteFile(file, []byte(r.rules("seconds")+guards), 0o600))
	eventually(t, func() error { return r.tryDry("v2", `{waitFor: 99}`) })
	eventually(t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), "2 instances") })
}
