package e2e

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

func leaseClient() dynamic.ResourceInterface { return client.Resource(leases).Namespace(home) }

func (r *resource) leaseName(ferry string) string {
	return ferry + "-" + at(r.definition(), "metadata.uid").(string)
}

func (r *resource) awaitArmed() {
	r.t.Helper()
	eventually(r.t, func() error {
		return refusal(r.deleteCRD(metav1.DryRunAll), "a create may still be in flight. Retry in")
	})
}

// age stands in for a quiet minute. The race test waits for real.
func (r *resource) age(ferry string) {
	patch := toJSON(`spec: {renewTime: "2001-01-01T00:00:00.000000Z"}`)
	must(leaseClient().Patch(ctx, r.leaseName(ferry), types.MergePatchType, patch, metav1.PatchOptions{}))
}

// holdFirst registers a webhook that holds the first real request that it gets, until release.
func holdFirst(
	t *testing.T, operation, group, plural string, probe func() error,
) (held <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var live, taken atomic.Bool
	slowWebhook(t, func(req *admissionv1.AdmissionRequest) {
		live.Store(true)
		if !*req.DryRun && !taken.Swap(true) {
			close(arrived)
			<-released
		}
	}).register(operation, group, plural)
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	eventually(t, func() error {
		if err := probe(); !live.Load() {
			return errors.Join(errors.New("the other webhook isn't called yet"), err)
		}
		return nil
	})
	return arrived, release
}

func inBackground(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func (r *resource) dryCreate() error {
	_, err := r.in("v1").Create(ctx, r.object("v1", "probe", "{}"),
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func TestStrictCoversACreateThatBeganBeforeItsHook(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "disks", "Namespaced"))
	held, release := holdFirst(t, "CREATE", group, "disks", r.dryCreate)
	created := inBackground(func() error { _, err := r.tryCreate("v1", "early", `{}`); return err })
	<-held

	startAllowed(t, protection("strict: true, "+allOf(group)), group)
	const name = ferryName
	r.awaitArmed()
	check(t, refusal(r.deleteCRD(), "has no instances now, but a create may still be in flight"))
	check(t, leaseClient().Delete(ctx, r.leaseName(name), metav1.DeleteOptions{}))
	check(t, refusal(r.deleteCRD(), "hasn't yet seen its hook"))
	r.awaitArmed() // that refusal has had the Lease made again

	release()
	check(t, <-created)
	check(t, refusal(r.deleteCRD(), "1 instance (default/early)"))
}

func TestStrictCoversADeletionThatWasAllowedAndIsStillUnderWay(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "disks", "Namespaced"))
	r.ferry = startAllowed(t, protection("strict: true, "+allOf(group)), group)
	const name = ferryName
	r.awaitArmed()
	r.age(name)
	held, release := holdFirst(t, "DELETE", crds.Group, crds.Resource, func() error {
		return r.deleteCRD(metav1.DryRunAll)
	})
	const answers = `ferry_requests_total{code="200",route="/validate"}`
	answered := r.series(answers)
	deleted := inBackground(func() error { return r.deleteCRD() })
	<-held
	eventually(t, func() error {
		lease := must(leaseClient().Get(ctx, r.leaseName(name), metav1.GetOptions{}))
		if at(lease.Object, "spec.holderIdentity") == nil {
			return errors.New("the Lease isn't sealed")
		}
		return nil
	})
	// Ferry answers after its second list. Were the create before that list, this would pass without the fence.
	eventually(t, func() error { return differs("whether Ferry has answered", true, r.series(answers) > answered) })

	r.create("v1", "late", `{}`)
	release()
	check(t, refusal(<-deleted, "1 instance (default/late)"))
	equal(t, "instances", 1, r.count())
}

func TestStrictThroughRestartsAndBeingTurnedOff(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "disks", "Cluster"))
	ferry, name := startByHand(t, protection("strict: true, "+allOf(group)))
	r.awaitArmed()
	r.age(name)
	lease := r.leaseName(name)
	revision := func() string { return must(leaseClient().Get(ctx, lease, metav1.GetOptions{})).GetResourceVersion() }
	before := revision()

	ferry.Kill()
	check(t, refusal(r.dryCreate(), "failed calling webhook"))
	check(t, ferry.Start())
	eventually(t, r.dryCreate)
	check(t, r.deleteCRD(metav1.DryRunAll))
	equal(t, "the Lease after a restart and dry runs", before, revision())

	// While it is off, creates go unrecorded, so the old Lease must not count afterwards.
	strict := ferry.Args
	for _, args := range [][]string{replaceDocuments(t, strict, protection(allOf(group))), strict} {
		check(t, ferry.Stop())
		ferry.Args = args
		check(t, ferry.Start())
	}
	r.awaitArmed()
	r.age(name)
	check(t, r.deleteCRD())
	awaitGone(t, leaseClient(), lease)
}

func replaceDocuments(t *testing.T, args []string, documents string) []string {
	args = slices.Clone(args)
	args[slices.Index(args, "-f")+1] = writeTemp(t, documents)
	return args
}

func TestAnOldReplicaNeitherUndoesNorBypassesNewDocuments(t *testing.T) {
	group, added := newGroup(), newGroup()
	known, r := install(t, simpleCRD(group, "disks", "Cluster")), install(t, simpleCRD(added, "disks", "Cluster"))
	old, name := startByHand(t, protection(allOf(group)))
	check(t, old.Stop())
	// The new replica leads, and every call goes to the old one, which has never heard of the added group.
	startByHand(t, protection(`strict: true, crds: ["*.`+group+`", "*.`+added+`"]`),
		"--name", name, "--advertise-url", old.URL, "--cert-dir", old.CertDir)
	check(t, old.Start())
	known.patchCRD(`metadata: {labels: {wake: up}}`)

	r.awaitArmed()
	r.age(name)
	r.create("v1", "a", `{}`)
	check(t, refusal(r.deleteCRD(), "1 instance"))
	check(t, r.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
	check(t, refusal(r.deleteCRD(), "a create may still be in flight"))
}

func TestADeletedWebhookConfigurationIsMadeAgain(t *testing.T) {
	group := newGroup()
	r := install(t, simpleCRD(group, "disks", "Cluster"))
	_, name := startByHand(t, protection("strict: true, "+allOf(group)))
	r.awaitArmed()
	r.age(name)
	unregister(t, name)
	r.awaitArmed() // with a new first window
}
