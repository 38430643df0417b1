package e2e

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/tests/oracles"
)

// capiSample is an object in v1beta2, with values that v1beta1 can't express, and the fields that clients edit.
type capiSample struct {
	sample                 string
	oldTimeout, newTimeout string
	// newOnly, which may be empty, is edited through v1beta2 alone, and has each of its values in turn.
	newOnly       string
	newOnlyValues [2]any
}

func capiSamples() map[string]capiSample {
	const machine = `clusterName: c, minReadySeconds: 7,
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: DockConfig, name: a}},
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HarborMachine, name: a}`
	const template = "clusterName: c, template: {spec: {" + machine + "}}"
	const selector = "selector: {matchLabels: {a: b}}"
	below := func(parent, sample, newOnly string, values [2]any) capiSample {
		return capiSample{
			sample, parent + ".nodeDrainTimeout", parent + ".deletion.nodeDrainTimeoutSeconds", newOnly, values,
		}
	}
	booleans, numbers := [2]any{true, false}, [2]any{int64(8), int64(9)}
	return map[string]capiSample{
		"Cluster": below("spec.topology.controlPlane", `{spec: {paused: false,
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HarborCluster, name: a},
  topology: {classRef: {name: a}, version: v1.34.0}},
status: {initialization: {infrastructureProvisioned: true, controlPlaneInitialized: false}}}`, "spec.paused", booleans),
		"ClusterClass": below("spec.controlPlane", `{spec: {
  infrastructure: {templateRef: {apiVersion: example.com/v1, kind: HarborClusterTemplate, name: a}},
  controlPlane: {templateRef: {apiVersion: example.com/v1, kind: PierControlPlaneTemplate, name: a}},
  variables: [{name: zones, required: false, schema: {openAPIV3Schema: {type: array, uniqueItems: false}}}]},
status: {observedGeneration: 1}}`, "", [2]any{}),
		"Machine": below("spec", "{spec: {"+machine+`},
status: {phase: Updating, failureDomain: a, nodeRef: {name: a}, initialization: {infrastructureProvisioned: false}}}`,
			"spec.minReadySeconds", numbers),
		"MachineSet": below("spec.template.spec", "{spec: {"+selector+", "+template+"}, status: {readyReplicas: 0}}",
			"spec.template.spec.minReadySeconds", numbers),
		"MachineDeployment": below("spec.template.spec",
			"{spec: {paused: false, "+selector+", "+template+"}, status: {upToDateReplicas: 2}}",
			"spec.paused", booleans),
		"MachinePool": below("spec.template.spec",
			"{spec: {"+template+"}, status: {initialization: {bootstrapDataSecretCreated: false}}}",
			"spec.template.spec.minReadySeconds", numbers),
		"MachineHealthCheck": {
			sample:     "{spec: {clusterName: c, " + selector + "}, status: {expectedMachines: 2, currentHealthy: 0}}",
			oldTimeout: "spec.nodeStartupTimeout", newTimeout: "spec.checks.nodeStartupTimeoutSeconds",
		},
	}
}

// installClusterAPI installs the CRDs whose files have a text in their names.
func installClusterAPI(t *testing.T, named string) (kinds []capiType) {
	oracle := oracles.ClusterAPI.Start(t)
	providers, _, err := manifest.Read(must(oracles.ClusterAPI.ProviderFiles()), nil)
	check(t, err)
	for _, provider := range providers {
		install(t, string(provider.JSON))
	}
	for _, file := range must(oracles.ClusterAPI.CRDFiles(ctx)) {
		if !strings.Contains(filepath.Base(file), named) {
			continue
		}
		r := install(t, read(file))
		k := capiType{r, capiSamples()[r.kind], oracle}
		k.pointAtOracle()
		kinds = append(kinds, k)
	}
	for _, k := range kinds {
		probe := k.newClient("probe")
		check(t, probe.update(newCAPI, false, k.timeoutOf(1)))
		eventually(t, func() error {
			o, err := k.in(oldCAPI).Get(ctx, probe.name, metav1.GetOptions{})
			if err == nil && at(o.Object, k.oldTimeout) == nil {
				err = errors.New("the API server doesn't call the webhook")
			}
			return err
		})
	}
	return kinds
}

// pointAtOracle leaves the CAs that the CRD has, for the calls that are under way.
func (k capiType) pointAtOracle() {
	k.patchCRD(fmt.Sprintf(`spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
clientConfig: {service: null, url: "%s/convert", caBundle: %s}}}}`,
		k.oracle.URL, base64.StdEncoding.EncodeToString(slices.Concat(k.oracle.CA, k.caBundle()))))
}

// awaitConverter returns once Ferry converts the kind, or once it doesn't.
func (k capiType) awaitConverter(isFerry bool) {
	eventually(k.t, func() error {
		before := k.metric("ferry_conversion_objects_total")
		k.get(oldCAPI, "probe")
		return refusal(fmt.Errorf("%s goes to Ferry: %t", k.kind, k.metric("ferry_conversion_objects_total") > before),
			fmt.Sprint(isFerry))
	})
}

func capiRules(t *testing.T, takeOver bool) (rules string) {
	documents, findings := manifest.Parse("", []byte(read("../../examples/cluster-api/conversion.yaml")))
	equal(t, "the mistakes in the rules", 0, len(findings))
	for _, document := range documents {
		o := parse(string(document.JSON))
		if document.Kind == "Conversion" {
			setField(o, "spec.takeOver", takeOver)
		}
		rules += "---\n" + string(must(json.Marshal(o))) + "\n"
	}
	return rules
}

// startCAPILoad returns a function that waits until each client has made another whole round.
func startCAPILoad(t *testing.T, kinds []capiType) (goOn, stop func()) {
	var stopping atomic.Bool
	var group sync.WaitGroup
	var clients []*capiClient
	for _, k := range kinds {
		clients = append(clients, k.newClient("busy"))
	}
	for _, c := range clients {
		group.Go(func() {
			for ; !stopping.Load(); c.rounds.Add(1) {
				if err := c.round(); err != nil {
					t.Error(err)
					stopping.Store(true)
				}
				time.Sleep(100 * time.Millisecond) // leaves Ferry time to start
			}
		})
	}
	goOn = func() {
		inParallel(t, len(clients), len(clients), func(i int) error {
			for goal := clients[i].rounds.Load() + 2; clients[i].rounds.Load() < goal && !stopping.Load(); {
				time.Sleep(20 * time.Millisecond)
			}
			return nil
		})
		if t.Failed() {
			t.FailNow()
		}
	}
	return goOn, func() {
		stopping.Store(true)
		group.Wait()
	}
}

// readNowWriteLater reads a new object through v1beta1, and returns a function that edits and writes what was read.
func (k capiType) readNowWriteLater() func() error {
	c := k.newClient(fmt.Sprint("slow-", serial.Add(1)))
	o := &unstructured.Unstructured{Object: k.get(oldCAPI, c.name)}
	return func() error {
		edit := k.timeoutOf(90)
		edit(o.Object, oldCAPI)
		_, err := k.in(oldCAPI).Update(ctx, k.typed(o), metav1.UpdateOptions{})
		return c.wrote("an update of what was read before the switch", edit, err)
	}
}

// backUp lists the objects of one moment in both versions, and returns a function that restores both lists.
func (k capiType) backUp() func(namespace string) error {
	newer := must(k.in(newCAPI).List(ctx, metav1.ListOptions{}))
	older := must(k.in(oldCAPI).List(ctx, metav1.ListOptions{
		ResourceVersion: newer.GetResourceVersion(), ResourceVersionMatch: metav1.ResourceVersionMatchExact,
	}))
	return func(namespace string) (err error) {
		elsewhere := capiType{k.within(namespace), k.capiSample, k.oracle}
		for i, original := range newer.Items {
			for _, backup := range []unstructured.Unstructured{older.Items[i], original} {
				name := original.GetName() + "-from-" + backup.GroupVersionKind().Version
				failure := elsewhere.restore(&backup, name)
				if failure == nil {
					failure = elsewhere.shows(name, original.Object)
				}
				if failure != nil {
					err = errors.Join(err, fmt.Errorf("restoring the %s %s: %w", k.kind, name, failure))
				}
			}
		}
		return err
	}
}

func TestClusterAPIsWebhookIsReplacedUnderLoadAndPutBack(t *testing.T) {
	kinds := installClusterAPI(t, "")
	goOn, stop := startCAPILoad(t, kinds)
	defer stop()

	// Each phase finishes the writes and restores the backups that the last one began, and restores its own backups.
	var writes []func() error
	var backups []func(namespace string) error
	phase := func(name string) {
		t.Log("converted by", name)
		goOn()
		earlier, own := newNamespace(t, ""), newNamespace(t, "")
		inParallel(t, len(writes), len(kinds), func(i int) error {
			return errors.Join(writes[i](), backups[i](earlier))
		})
		writes, backups = nil, nil
		for _, k := range kinds {
			writes, backups = append(writes, k.readNowWriteLater()), append(backups, k.backUp())
		}
		inParallel(t, len(backups), len(kinds), func(i int) error { return backups[i](own) })
	}
	phase("Cluster API's webhook")

	ferry := startFerry(t, capiRules(t, true))
	for _, k := range kinds {
		k.ferry = ferry
		awaitCondition(t, "Conversion", k.name, "Ready", "True")
		k.awaitConverter(true)
	}
	phase("Ferry")

	check(t, applyDocuments(capiRules(t, false)))
	awaitDocuments(t)
	for _, k := range kinds {
		k.pointAtOracle()
	}
	for _, k := range kinds {
		k.awaitConverter(false)
	}
	phase("Cluster API's webhook again")
}

func TestTheSwitchingGuide(t *testing.T) {
	k := installClusterAPI(t, "machinehealthchecks")[0]
	finishWrite := k.readNowWriteLater()
	k.ferry = startFerry(t, "")
	guide, _, _ := strings.Cut(read("../../docs/switching.md"), "\n## ")
	equal(t, "the guide's blocks", 6, runBlocks(t, guide))
	k.awaitConverter(true)
	check(t, finishWrite())
	check(t, k.newClient("later").round())
}
