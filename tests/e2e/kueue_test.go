package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

// moduleDir returns the folder of a Go module, given with its version, or as tests/peers requires it.
func moduleDir(module string) string {
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = "../peers"
	if strings.Contains(module, "@") {
		download.Dir = plane.Dir // outside any module, so that no go.sum changes
	}
	var downloaded struct{ Dir string }
	must(0, json.Unmarshal(must(download.Output()), &downloaded))
	return downloaded.Dir
}

// kueueCRD reads the CRD, unchanged, from Kueue's own module.
func kueueCRD() string {
	return read(filepath.Join(moduleDir("sigs.k8s.io/kueue"),
		"config/components/crd/bases/kueue.x-k8s.io_clusterqueues.yaml"))
}

// queue is one ClusterQueue as each version shows it, defaults included.
type queue map[string]struct{ spec, status string }

func newQueue(cohort string, pending int, old bool) queue {
	shared := `namespaceSelector: {}, queueingStrategy: BestEffortFIFO, stopPolicy: None,
preemption: {borrowWithinCohort: {policy: Never}, reclaimWithinCohort: Never, withinClusterQueue: Never},
admissionScope: {admissionMode: NoAdmissionFairSharing},
resourceGroups: [{coveredResources: [cpu], flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 9}]}]}], `
	current := `admissionChecksStrategy: {admissionChecks: [{name: b}, {name: a}]}, ` +
		`flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: MayStopSearch}`
	status := fmt.Sprintf("pendingWorkloads: %d, admittedWorkloads: 0", pending)
	oldSpec, oldStatus := current, status+", fairSharing: {weightedShare: 0}"
	if old { // what only v1beta1 can say
		oldSpec = `admissionChecks: [b, a], flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}`
		oldStatus = status +
			`, pendingWorkloadsStatus: {lastChangeTime: "2026-01-02T03:04:05Z",
  clusterQueuePendingWorkload: [{name: w, namespace: ns}]},
fairSharing: {weightedShare: 0,
  admissionFairSharingStatus: {consumedResources: {cpu: 2}, lastUpdate: "2026-01-02T03:04:05Z"}}`
	}
	return queue{
		"v1beta1": {"{" + shared + "cohort: " + cohort + ", " + oldSpec + "}", "{" + oldStatus + "}"},
		"v1beta2": {
			"{" + shared + "cohortName: " + cohort + ", " + current + "}",
			"{" + status + ", fairSharing: {weightedShare: 0}}",
		},
	}
}

// queueTest follows one object through both versions, by get, list and watch.
type queueTest struct {
	*resource
	name    string
	watches map[string]watch.Interface
}

func (q queueTest) shows(step string, want queue, withStatus bool) {
	q.t.Helper()
	for version, watcher := range q.watches {
		got := q.get(version, q.name)
		equal(q.t, step+": the spec in "+version, any(parse(want[version].spec)), got["spec"])
		if withStatus {
			equal(q.t, step+": the status in "+version, any(parse(want[version].status)), got["status"])
		}
		list := must(q.in(version).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + q.name}))
		equal(q.t, step+": the list in "+version, got, list.Items[0].Object)
		equal(q.t, step+": the watch in "+version, got, nextEvent(q.t, watcher).Object)
	}
}

func TestKueue(t *testing.T) {
	r := serve(t, kueueCRD(), read("../../examples/clusterqueue/conversion.yaml"), "v1beta1")
	cohortField := map[string]string{"v1beta1": "cohort", "v1beta2": "cohortName"}
	for _, versions := range [][2]string{{"v1beta1", "v1beta2"}, {"v1beta2", "v1beta1"}} {
		home, old := versions[0], versions[0] == "v1beta1"
		q := queueTest{r, "made-in-" + home, map[string]watch.Interface{}}
		for _, version := range versions {
			q.watches[version] = must(r.in(version).Watch(ctx,
				metav1.ListOptions{FieldSelector: "metadata.name=" + q.name, ResourceVersion: "0"}))
			defer q.watches[version].Stop()
		}
		cohort, pending := "first", 1
		now := func() queue { return newQueue(cohort, pending, old) }

		created := &unstructured.Unstructured{Object: r.create(home, q.name, now()[home].spec)}
		q.shows("create", now(), false)
		created.Object["status"] = parse(now()[home].status)
		must(r.in(home).UpdateStatus(ctx, created, metav1.UpdateOptions{}))
		q.shows("first status", now(), true)

		for _, version := range versions {
			current := func() *unstructured.Unstructured {
				return &unstructured.Unstructured{Object: r.get(version, q.name)}
			}
			partial := func(field, text string) *unstructured.Unstructured {
				o := r.object(version, q.name, "{}")
				delete(o.Object, "spec")
				o.Object[field] = parse(text)
				return o
			}
			force := metav1.ApplyOptions{FieldManager: "apply-" + version, Force: true}
			for _, step := range []struct {
				verb  string
				write func()
			}{
				{"update", func() {
					o := current()
					check(t, unstructured.SetNestedField(o.Object, cohort, "spec", cohortField[version]))
					must(r.in(version).Update(ctx, o, metav1.UpdateOptions{}))
				}},
				{
					"patch",
					func() { r.patch(version, q.name, fmt.Sprintf("spec: {%s: %s}", cohortField[version], cohort)) },
				},
				{"apply", func() {
					must(r.in(version).Apply(ctx, q.name, partial("spec", cohortField[version]+": "+cohort), force))
				}},
				{"status-update", func() {
					o := current()
					check(t, unstructured.SetNestedField(o.Object, int64(pending), "status", "pendingWorkloads"))
					must(r.in(version).UpdateStatus(ctx, o, metav1.UpdateOptions{}))
				}},
				{
					"status-patch",
					func() {
						r.patch(version, q.name, fmt.Sprintf("status: {pendingWorkloads: %d}", pending), "status")
					},
				},
				{"status-apply", func() {
					must(r.in(version).ApplyStatus(ctx, q.name,
						partial("status", fmt.Sprint("pendingWorkloads: ", pending)), force))
				}},
			} {
				if strings.HasPrefix(step.verb, "status") {
					pending++
				} else {
					cohort = step.verb + "-" + version
				}
				step.write()
				q.shows(step.verb+" through "+version, now(), true)
			}
		}
		equal(t, "the annotations in "+home, nil, at(r.get(home, q.name), "metadata.annotations"))
		equal(t, "whether the other version has kept values", old, len(keptIn(r.get(versions[1], q.name))) > 0)
	}
}

func keptIn(o object) object {
	annotations, _ := at(o, "metadata.annotations").(object)
	annotations = maps.Clone(annotations)
	maps.DeleteFunc(annotations, func(name string, _ any) bool { return !strings.HasPrefix(name, "kept.crdferry.io/") })
	return annotations
}
