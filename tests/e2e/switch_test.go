package e2e

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

const copyAnnotation = "example.org/v2-spec"

// byHand converts as many projects do: v1 calls size count and lacks secret, which comes back from a copy of v2's spec.
func byHand(calls *atomic.Int64) http.HandlerFunc {
	return handWritten(calls, func(o *unstructured.Unstructured) {
		spec, _ := o.Object["spec"].(object)
		annotations := maps.Collect(maps.All(o.GetAnnotations()))
		if strings.HasSuffix(o.GetAPIVersion(), "/v1") {
			annotations[copyAnnotation] = string(must(json.Marshal(spec)))
			o.Object["spec"] = object{"count": spec["size"]}
		} else {
			saved := parse(cmp.Or(annotations[copyAnnotation], "{}"))
			o.Object["spec"] = object{"size": spec["count"], "secret": saved["secret"]}
			delete(annotations, copyAnnotation)
		}
		o.SetAnnotations(annotations)
	})
}

// editor is one client, which edits its object through both versions and holds each read to what it has written.
type editor struct {
	*resource
	name   string
	rounds atomic.Int64
}

func (e *editor) round(i int64) error {
	secret := fmt.Sprint("s", i-i%3) // so that some reads find an old copy
	if i%3 == 0 {
		if err := e.tryPatch("v2", e.name, "spec: {secret: "+secret+"}"); err != nil {
			return err
		}
	}
	if err := e.tryPatch("v1", e.name, fmt.Sprint("spec: {count: ", i, "}")); err != nil {
		return err
	}
	got, err := e.in("v2").Get(ctx, e.name, metav1.GetOptions{})
	if want := (object{"size": i, "secret": secret}); err == nil && !maps.Equal(want, got.Object["spec"].(object)) {
		err = fmt.Errorf("%s has %v, and not %v", e.name, got.Object["spec"], want)
	}
	return err
}

func TestAHandWrittenWebhookIsReplacedUnderLoadAndPutBack(t *testing.T) {
	var calls atomic.Int64
	theirs := httptest.NewTLSServer(byHand(&calls))
	t.Cleanup(theirs.Close)
	crd := strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").
		Replace(schematest.CRD("count: {type: integer}", "size: {type: integer}, secret: {type: string}"))
	// which the old webhook drops
	crd = strings.Replace(crd, "secret: {type: string}}}", "secret: {type: string}}}, extra: {type: string}", 1)
	rules := `{apiVersion: crdferry.io/v1alpha1, kind: Conversion,
  metadata: {name: ks.example.com}, spec: {takeOver: true, steps: [{from: v1, to: v2,
legacy: {annotation: ` + copyAnnotation +
		`, version: v2, path: spec}, rules: [{from: spec.count, to: spec.size}, {to: spec.secret}, {to: extra}]}]}}`
	ownGroup("example.com", &crd, &rules)
	r := install(t, crd)
	putBack := func(bundle []byte) {
		r.patchCRD(
			`spec: {conversion: {strategy: Webhook, ` +
				`webhook: {conversionReviewVersions: [v1], clientConfig: {service: null, url: "` +
				theirs.URL + `", caBundle: ` + base64.StdEncoding.EncodeToString(bundle) + `}}}}`)
	}
	putBack(caOf(theirs))
	eventually(t, func() error {
		_, err := r.in("v2").Create(ctx, r.object("v2", "probe", "{}"), metav1.CreateOptions{DryRun: dryRun})
		return errors.Join(err, refusal(fmt.Errorf("called: %t", calls.Load() > 0), "true"))
	})
	inParallel(t, 250, 8, func(i int) error {
		_, err := r.tryCreate("v2", fmt.Sprint("idle-", i), `{size: 1, secret: old}`)
		return err
	})
	r.patch("v1", "idle-0", `spec: {count: 2}`)

	forgetful := writeTemp(t,
		strings.Replace(rules, "legacy: {annotation: "+copyAnnotation+", version: v2, path: spec}, ", "", 1))
	check(t, refusal(inCluster("check", "--live", "-f", forgetful), "exit 1",
		"spec.secret, from v1 to v2, in 250 objects", `the webhook gives "old"`))
	check(t,
		refusal(inCluster("check", "--live", "-f", forgetful,
			"--ignore", "spec.secret", "--ignore", "metadata.annotations"), "exit 0"))
	check(t, refusal(inCluster("check", "--live", "-f", writeTemp(t, rules)), "exit 0", "250 objects compared"))

	var stop atomic.Bool
	var group sync.WaitGroup
	editors := []*editor{{resource: r, name: "a"}, {resource: r, name: "b"}}
	for _, e := range editors {
		r.create("v2", e.name, `{}`)
		group.Go(func() {
			for ; !stop.Load(); e.rounds.Add(1) {
				if err := e.round(e.rounds.Load()); err != nil {
					t.Error(err)
					stop.Store(true)
				}
			}
		})
	}
	defer group.Wait()
	defer stop.Store(true)
	goOn := func() {
		goal := editors[0].rounds.Load() + 40
		eventually(t, func() error {
			return refusal(fmt.Errorf("done: %t", stop.Load() || editors[0].rounds.Load() > goal), "true")
		})
	}
	goOn()
	r.ferry = startFerry(t, rules)
	awaitCondition(t, "Conversion", r.name, "Ready", "True")
	goOn()
	before := calls.Load()
	r.expect("v2", "idle-0", "spec", `{size: 2, secret: old}`)
	r.patch("v2", "idle-1", `{extra: kept, spec: {secret: new}}`)
	goOn()
	equal(t, "the calls of the old webhook", before, calls.Load())

	check(t, applyDocuments(strings.Replace(rules, "takeOver: true", "takeOver: false", 1)))
	awaitDocuments(t)
	putBack(slices.Concat(caOf(theirs), r.caBundle()))
	goOn()
	r.expect("v2", "idle-1", "spec", `{size: 1, secret: new}`)
	r.patch("v2", "idle-1", `spec: {secret: newest}`)
	equal(t, "whether the old webhook is called", true, calls.Load() > before)

	check(t, applyDocuments(rules))
	awaitCondition(t, "Conversion", r.name, "Ready", "True")
	goOn()
	stop.Store(true)
	group.Wait()
	t.Logf("%d rounds of edits", editors[0].rounds.Load()+editors[1].rounds.Load())

	check(t, refusal(inCluster("migrate", r.name, "--through", "v2", "--rate", "0"), "exit 0"))
	check(t, applyDocuments(read(forgetful)))
	awaitDocuments(t)
	r.expect("v2", "idle-1", "spec", `{size: 1, secret: newest}`)
	r.expect("v2", "idle-1", "extra", "kept")
	r.expect("v2", "idle-2", "spec", `{size: 1, secret: old}`)
}
