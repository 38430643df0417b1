package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// timers are stored in v2 with a number, which v1 shows as a duration.
type timers struct {
	*resource
	crd string
}

func installTimers(t *testing.T) timers {
	crd := schematest.CRD("wait: {type: string}", "waitFor: {type: integer}")
	ownGroup("example.com", &crd)
	return timers{install(t, crd), crd}
}

func (r timers) rules(unit string) string {
	return fmt.Sprintf(`{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: %s},
spec: {steps: [{from: v1, to: v2, rules: [{from: spec.wait, to: spec.waitFor, duration: %s}]}]}}`, r.name, unit)
}

// ninety is how v1 shows a stored 90, by the rule's unit.
var ninety = map[string]string{"milliseconds": "90ms", "seconds": "90s"}

func differs(what string, want, got any) error {
	diff := cmp.Diff(want, got)
	if diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

// awaitCached waits for the API server's cache of v1, where a patch starts, to show a stored 90 in a unit.
func (r timers) awaitCached(name, unit string) {
	r.t.Helper()
	eventually(r.t, func() error {
		cached, err := r.in("v1").Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		return differs("the cached duration", any(ninety[unit]), at(cached.Object, "spec.wait"))
	})
}

func (r *resource) conversionPath() string {
	client := at(r.definition(), "spec.conversion.webhook.clientConfig").(object)
	address := fmt.Sprint(client["url"], at(client, "service.path"))
	return regexp.MustCompile(`/convert(/\w+)?`).FindString(address)
}

func (r *resource) awaitPlainPath() {
	r.t.Helper()
	eventually(r.t, func() error { return differs("the path", "/convert", r.conversionPath()) })
}

func (r *resource) informer(version string) cache.Store {
	gvr := schema.GroupVersionResource{Group: r.group, Version: version, Resource: r.plural}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, gvr, r.namespace, 0, nil, nil).Informer()
	running, stop := context.WithCancel(ctx)
	r.t.Cleanup(stop)
	go informer.RunWithContext(running)
	return informer.GetStore()
}

// label patches objects through v1, each in turn, and reads back what is stored. It ends when stop is called.
func (r timers) label(objects int) (stop func()) {
	for i := range objects {
		r.create("v2", fmt.Sprint("busy-", i), `{waitFor: 90}`)
	}
	var stopping atomic.Bool
	var writers sync.WaitGroup
	const lanes = 2
	for lane := range lanes {
		writers.Go(func() {
			for n := lane; !stopping.Load(); n += lanes {
				if err := r.labelAndVerify(fmt.Sprint("busy-", n%objects), n); err != nil {
					r.t.Error(err)
					return
				}
			}
		})
	}
	stop = func() {
		stopping.Store(true)
		writers.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func (r timers) labelAndVerify(name string, n int) error {
	if err := r.tryPatch("v1", name, fmt.Sprintf(`metadata: {labels: {round: "%d"}}`, n)); err != nil {
		return err
	}
	stored, err := r.in("v2").Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return differs("the stored spec of "+name, any(object{"waitFor": int64(90)}), stored.Object["spec"])
}

const shortOverlap = "--rules-overlap=4s"

func TestACorrectedRuleChangesNoStoredValue(t *testing.T) {
	r := installTimers(t)
	args := []string{"--shutdown-delay=1s", shortOverlap}
	useShared(t, r.rules("milliseconds"))
	r.ferry = startPod(t, shared, args...)
	awaitDocuments(t)
	r.awaitConversion("v1")
	second := startPod(t, shared, args...)
	r.create("v2", "idle", `{waitFor: 90}`)
	r.awaitCached("idle", "milliseconds")

	store := r.informer("v1")
	eventually(t, func() error { return informerHas(store, "milliseconds") })
	check(t, applyDocuments(r.rules("seconds")))
	awaitDocuments(t)
	eventually(t, func() error { return informerHas(store, "seconds") })
	check(t, r.labelAndVerify("idle", 0))

	stop := r.label(20)
	for i, unit := range []string{"milliseconds", "seconds", "milliseconds"} {
		check(t, applyDocuments(r.rules(unit)))
		awaitDocuments(t)
		r.awaitCached("idle", unit)
		if i == 0 { // the leader leaves in the middle of a switch, for a replica that never had the earlier rules
			next := startPod(t, shared, args...)
			check(t, errors.Join(r.ferry.Stop(), second.Stop()))
			r.ferry, second = next, startPod(t, shared, args...)
		}
		if i != 1 { // the next correction then comes within the overlap
			r.awaitPlainPath()
		}
		check(t, r.labelAndVerify("idle", i+1))
	}
	r.expectAnInformerToListAgain("milliseconds", "seconds")
	stop()
}

// informerHas fails unless an informer shows the idle object's stored 90 in a unit.
func informerHas(store cache.Store, unit string) error {
	seen, found, _ := store.GetByKey("default/idle")
	if !found {
		return errors.New("the informer lacks the object")
	}
	shown := at(seen.(*unstructured.Unstructured).Object, "spec.wait")
	return differs("what the informer has", any(ninety[unit]), shown)
}

// expectAnInformerToListAgain corrects the rule back and forth until an informer sees a correction. On a busy type
// that is promised only if the first second of the switch is prompt (docs/changes.md). So one success is enough, and
// it takes several prompt switches to call the lack of one a failure.
func (r timers) expectAnInformerToListAgain(unit, other string) {
	r.t.Helper()
	const corrections, enoughPrompt = 8, 3
	prompt := 0
	for i := range corrections {
		store := r.informer("v1") // a new one, as an informer waits longer each time that it has to list again
		eventually(r.t, func() error { return informerHas(store, unit) })
		unit, other = other, unit
		check(r.t, applyDocuments(r.rules(unit)))
		if r.slowestRead(2*time.Second) < 150*time.Millisecond {
			prompt++
		}
		awaitDocuments(r.t)
		r.awaitCached("idle", unit)
		r.awaitPlainPath()
		informed := func(context.Context) (bool, error) { return informerHas(store, unit) == nil, nil }
		if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 5*time.Second, true, informed) == nil {
			r.t.Logf("an informer listed again at correction %d", i+1)
			return
		}
	}
	if prompt >= enoughPrompt {
		r.t.Fatalf("no informer listed again beside the writers, in %d corrections of which %d were prompt",
			corrections, prompt)
	}
	r.t.Logf("the machine is too busy to judge informers: only %d of %d corrections were prompt", prompt, corrections)
}

// slowestRead reads the CRD for a while, and returns the longest time that the API server took to answer.
func (r *resource) slowestRead(during time.Duration) (slowest time.Duration) {
	sampling, cancel := context.WithTimeout(ctx, during)
	defer cancel()
	wait.UntilWithContext(sampling, func(context.Context) {
		start := time.Now()
		r.definition()
		slowest = max(slowest, time.Since(start))
	}, 20*time.Millisecond)
	return slowest
}

func TestALabelAfterACorrectionChangesNoValueThatHasAKeptSpelling(t *testing.T) {
	r := installTimers(t)
	r.ferry = startFerry(t, r.rules("milliseconds"))
	r.awaitConversion("v1")
	r.create("v1", "a", `{wait: 1m30s}`)
	r.create("v2", "b", `{waitFor: 90}`)
	check(t, applyDocuments(r.rules("seconds")))
	r.awaitCached("b", "seconds")
	shown := at(r.get("v1", "a"), "spec")
	r.patch("v1", "a", `metadata: {labels: {a: b}}`)
	r.expect("v2", "a", "spec", `{waitFor: 90000}`)
	equal(t, "what v1 shows", shown, at(r.get("v1", "a"), "spec"))
}

func TestAPatchUnderWayEndsWithTheRulesThatItBeganWith(t *testing.T) {
	r := installTimers(t)
	useShared(t, r.rules("seconds"))
	first := startPod(t, shared, "--shutdown-delay=1s") // it is stopped beside a request
	awaitDocuments(t)
	r.ferry = first
	r.awaitConversion("v1")
	r.create("v2", "a", `{waitFor: 90}`)

	var calls atomic.Int64
	held, release := make(chan struct{}), make(chan struct{})
	slowWebhook(t, func(request *admissionv1.AdmissionRequest) {
		calls.Add(1)
		if strings.Contains(string(request.Object.Raw), `"round":"1"`) {
			close(held)
			<-release
		}
	}).register("UPDATE", r.group, r.plural)
	letGo := sync.OnceFunc(func() { close(release) })
	defer letGo()
	eventually(t, func() error {
		return errors.Join(r.labelAndVerify("a", 0), differs("whether the webhook is called", true, calls.Load() > 0))
	})
	r.awaitCached("a", "seconds")
	patched := inBackground(func() error { return r.labelAndVerify("a", 1) })
	<-held

	check(t, applyDocuments(r.rules("milliseconds")))
	r.awaitCached("a", "milliseconds")
	startPod(t, shared, quickly) // which has only the CRD's record of the earlier rules
	check(t, first.Stop())
	r.awaitCached("a", "milliseconds")
	letGo()
	check(t, <-patched)
	r.expect("v1", "a", "spec.wait", "90ms")
}

// withStalledWatches returns a kubeconfig for the control plane, through which no watch ever gives an event.
func withStalledWatches(t *testing.T) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(plane.Config.Host)))
	proxy.Transport = must(rest.TransportFor(plane.Config))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return writeTemp(t, `{apiVersion: v1, kind: Config, current-context: c,
contexts: [{name: c, context: {cluster: c}}],
clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`)
}

func TestAReplicaWithOldFilesAndStalledWatchesConvertsAsTheOthers(t *testing.T) {
	r := installTimers(t)
	stale, name := startByHand(t, r.rules("seconds"), shortOverlap, "--kubeconfig", withStalledWatches(t))
	r.ferry = stale
	r.awaitConversion("v1")
	r.create("v2", "a", `{waitFor: 90}`)
	r.awaitCached("a", "seconds")
	check(t, stale.Stop())

	// The replica with the corrected file leads, and every call goes to the other.
	startByHand(t, r.rules("milliseconds"), shortOverlap,
		"--name", name, "--advertise-url", stale.URL, "--cert-dir", stale.CertDir)
	check(t, stale.Start())
	r.awaitCached("a", "milliseconds")
	check(t, r.labelAndVerify("a", 1))
	r.awaitPlainPath()
	for round := range 10 { // the API server takes the path up during these
		check(t, r.labelAndVerify("a", 2+round))
		r.expect("v1", "a", "spec.wait", "90ms")
	}
}
