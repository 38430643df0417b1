package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/tests/controlplane"
)

var (
	upgradeRounds  = flag.Int("upgrade.rounds", 1, "how often to upgrade from the last release, and go back")
	upgradeObjects = flag.Int("upgrade.objects", 30, "the number of generated objects that each release stores")
)

// fleet is the replicas of the shared install, each of this release or the last.
type fleet struct {
	t    *testing.T
	last controlplane.Release
	pods []*controlplane.Ferry
}

func newFleet(t *testing.T) *fleet {
	last, err := controlplane.BuildLastRelease(ctx, os.Stderr)
	if errors.Is(err, controlplane.ErrNoHistory) {
		t.Skip(err)
	}
	check(t, err)
	return &fleet{t: t, last: last}
}

// fileOfLast returns a file of the last release's sources.
func (f *fleet) fileOfLast(path string) string { return read(filepath.Join(f.last.Source, path)) }

// add starts a replica of a program, which is empty for this release.
func (f *fleet) add(program string) {
	f.t.Helper()
	pod := newPod(f.t, shared, gently)
	pod.Program = program
	check(f.t, pod.Start())
	f.pods = append(f.pods, pod)
}

// replace is one step of a rolling update: a replica comes, and then the one at an index leaves.
func (f *fleet) replace(i int, program string) {
	f.t.Helper()
	f.add(program)
	check(f.t, f.pods[i].Stop())
	f.pods = append(f.pods[:i], f.pods[i+1:]...)
}

func (r *resource) reviewVersions() string {
	return fmt.Sprint(at(r.definition(), "spec.conversion.webhook.conversionReviewVersions"))
}

// awaitRegisteredBy waits for the change of the CRD that drops what the other release has left in the caches.
func (r *resource) awaitRegisteredBy(program string) {
	r.t.Helper()
	eventually(r.t, func() error {
		versions := r.reviewVersions()
		if program != "" {
			return differs("the review versions", "[v1]", versions)
		}
		return differs(versions+" having this release's label", true,
			strings.Contains(versions, "ferry-") && !strings.Contains(versions, "mixed"))
	})
}

// archive is generated objects, each as it read in the version that it was written in.
type archive struct {
	*resource
	crd     string
	written []*unstructured.Unstructured
}

func (a *archive) store(objects int) {
	a.t.Helper()
	crd := schematest.Parse(a.crd)
	generator := generate.New(uint64(len(a.written)))
	for i := range objects {
		version := crd.Versions[i%len(crd.Versions)]
		o := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(generator.Object(crd, version))}
		o.Object["metadata"] = object{"name": fmt.Sprint("stored-", len(a.written))}
		created, err := a.in(version.Name).Create(ctx, o, metav1.CreateOptions{})
		check(a.t, err)
		a.written = append(a.written, created)
	}
}

// expectWhole reads each object as it is stored, and again after a patch through some version.
func (a *archive) expectWhole(when string) {
	a.t.Helper()
	round := serial.Add(1)
	inParallel(a.t, len(a.written), 2, func(i int) error {
		want := a.written[i]
		compare := func() error {
			got, err := a.in(want.GroupVersionKind().Version).Get(ctx, want.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			return differs(want.GetName()+" "+when, want.Object["spec"], got.Object["spec"])
		}
		through := jobVersions[(i/len(jobVersions)+int(round))%len(jobVersions)]
		label := fmt.Sprintf(`metadata: {labels: {round: "%d"}}`, round)
		return errors.Join(compare(), a.tryPatch(through, want.GetName(), label), compare())
	})
}

func TestAnUpgradeFromTheLastReleaseAndBackFailsNoRequestAndLosesNothing(t *testing.T) {
	f := newFleet(t)
	jobsCRD, jobsRules := f.fileOfLast("convert/testdata/crd.yaml"), f.fileOfLast("convert/testdata/conversion.yaml")
	// A patch through v3 would rightly write this default.
	jobsCRD = strings.Replace(jobsCRD, "timeoutSeconds: {type: integer, default: 77}", "timeoutSeconds: *int", 1)
	backupCRD := f.fileOfLast("examples/backup/crd.yaml")
	documents := f.fileOfLast("examples/backup/conversion.yaml") + "\n---\n" +
		f.fileOfLast("examples/backup/policy.yaml")
	ownGroup("test.example.com", &jobsCRD, &jobsRules)
	ownGroup("example.com", &backupCRD, &documents)
	jobs, backups := &archive{resource: install(t, jobsCRD), crd: jobsCRD}, install(t, backupCRD)
	useShared(t, jobsRules+"\n---\n"+documents)
	f.add(f.last.Program)
	awaitDocuments(t)
	for _, r := range []*resource{jobs.resource, backups} {
		r.ferry = f.pods[0]
		r.awaitConversion("v1")
	}
	f.add(f.last.Program)
	jobs.store(*upgradeObjects)

	l := startLoad(backups)
	for round := range *upgradeRounds {
		for way, program := range []string{"", f.last.Program} {
			f.replace((round+way)%2, program) // so that the leader leaves first, and last
			// The rules change while the releases serve together.
			check(t, applyDocuments(strings.Replace(documents, "keep: false", fmt.Sprint("keep: ", way == 0), 1)))
			awaitDocuments(t)
			jobs.expectWhole("beside the other release")
			f.replace(0, program)
			backups.awaitRegisteredBy(program)
			jobs.awaitRegisteredBy(program)
			if round == 0 && program == "" {
				jobs.store(*upgradeObjects)
			}
			jobs.expectWhole("after the rollout")
		}
	}
	l.expectNoFailure()
	t.Logf("%d upgrades and as many rollbacks, with %d generated objects", *upgradeRounds, len(jobs.written))
}

func TestRulesThatTheLastReleaseCorrectedWinOverTheRecord(t *testing.T) {
	f, r := newFleet(t), installTimers(t)
	useShared(t, r.rules("milliseconds"))
	f.add("")
	r.ferry = f.pods[0]
	awaitDocuments(t)
	r.awaitConversion("v1")
	r.create("v2", "a", `{waitFor: 90}`)
	f.replace(0, f.last.Program)
	r.awaitRegisteredBy(f.last.Program)
	check(t, applyDocuments(r.rules("seconds")))
	awaitDocuments(t)

	f.add("")
	r.ferry = f.pods[1]
	// More calls at once than the API server has idle connections need new ones, of which some go to the new replica.
	eventually(t, func() error {
		inParallel(t, 256, 128, func(int) error {
			got, err := r.in("v1").Get(ctx, "a", metav1.GetOptions{})
			if err != nil {
				return err
			}
			return differs("the duration", any("90s"), at(got.Object, "spec.wait"))
		})
		return differs("whether the new replica converts", true, r.metric("ferry_conversion_objects_total") > 0)
	})
}
