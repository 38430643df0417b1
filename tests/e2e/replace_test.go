package e2e

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func kubectlOn(t *testing.T, text string, args ...string) error {
	return command(plane.Kubectl, append(args, "-f", writeTemp(t, text))...)
}

// withBlock returns the CRD's source with annotations and a conversion block.
func (r timers) withBlock(annotations, block string) string {
	return strings.NewReplacer(
		"metadata: {", "metadata: {annotations: {"+annotations+"}, ",
		"scope: Namespaced,", "scope: Namespaced, conversion: "+block+",",
	).Replace(r.crd)
}

// ferrysPart is the CRD's generation, and all that Ferry has written on it.
func (r *resource) ferrysPart() []any {
	crd := r.definition()
	annotations, _ := at(crd, "metadata.annotations").(object)
	return []any{
		at(crd, "metadata.generation"), at(crd, "spec.conversion"),
		annotations["crdferry.io/registered"], annotations["crdferry.io/plans"],
	}
}

// awaitKeeping returns once the API server has loaded the webhook that keeps the block.
func (r timers) awaitKeeping() {
	eventually(r.t, func() error {
		said := output(r.t, plane.Kubectl, "replace", "--dry-run=server", "-f", writeTemp(r.t, r.crd))
		return refusal(errors.New(said), "Warning: Ferry has kept the CRD's conversion block")
	})
}

func TestAReplacedCRDKeepsItsConversionBlock(t *testing.T) {
	for name, protected := range map[string]bool{"at a URL": false, "with a Protection": true} {
		t.Run(name, func(t *testing.T) {
			r := installTimers(t)
			if protected {
				r.ferry = startFerry(t, r.rules("seconds")+protection(allOf(r.group)))
			} else {
				r.ferry, _ = startByHand(t, r.rules("seconds"))
			}
			r.awaitConversion("v1")
			r.awaitKeeping()
			stop, before := r.label(2), r.ferrysPart()
			none, patch := r.withBlock("", "{strategy: None}"), []string{"patch", "crd", r.name}
			drops := map[string]func() error{
				"replace": func() error { return kubectlOn(t, r.crd, "replace") },
				"apply":   func() error { return kubectlOn(t, none, "apply") },
				"server-side apply": func() error {
					return kubectlOn(t, none, "apply", "--server-side", "--force-conflicts")
				},
				"JSON patch": func() error {
					const body = `[{"op":"remove","path":"/spec/conversion"}]`
					return command(plane.Kubectl, append(patch, "--type=json", "-p", body)...)
				},
				"no caBundle": func() error {
					const body = `{"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":null}}}}}`
					return command(plane.Kubectl, append(patch, "--type=merge", "-p", body)...)
				},
			}
			for way, drop := range drops {
				check(t, drop())
				equal(t, "the CRD after "+way, before, r.ferrysPart())
			}
			stop()

			check(t, r.ferry.Stop())
			for way, drop := range drops {
				if err := refusal(drop(), "conversion.own.crdferry.io"); err != nil {
					t.Errorf("%s while Ferry is down: %v", way, err)
				}
			}
			r.patchCRD(`{metadata: {labels: {still: writable}}, spec: {names: {shortNames: [tm]}}}`)
			check(t, kubectlOn(t, r.crd, "apply", "--server-side", "--field-manager=author"))
			bystander := installTimers(t)
			check(t, kubectlOn(t, bystander.crd, "replace"))
			check(t, r.ferry.Start())
			eventually(t, func() error { return r.tryReplace("v1", "busy-0", func(*unstructured.Unstructured) {}) })
			r.expect("v2", "busy-0", "spec", `{waitFor: 90}`)
		})
	}
}

func TestACRDThatFerryCantConvertKeepsItsBlockToo(t *testing.T) {
	r, stranded := installTimers(t), installTimers(t)
	ferry, name := startByHand(t, r.rules("seconds"))
	// As the first release left it, with no record of its rules.
	stranded.patchCRD(fmt.Sprintf(`{metadata: {annotations: {crdferry.io/registered: "%s %s/convert"}},
spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
clientConfig: {url: %[2]s/convert}}}}}`, name, ferry.URL))
	stranded.awaitKeeping()
	before := stranded.ferrysPart()
	check(t, kubectlOn(t, stranded.crd, "replace"))
	equal(t, "the CRD", before, stranded.ferrysPart())
}

// Field report: kubernetes 108081.
func TestAManifestTakesACRDAwayFromFerry(t *testing.T) {
	theirs := httptest.NewTLSServer(byHand(new(atomic.Int64)))
	t.Cleanup(theirs.Close)
	other := blockOf(theirs)
	r := installTimers(t)
	r.ferry = startFerry(t, strings.Replace(r.rules("seconds"), "spec: {", "spec: {takeOver: true, ", 1))
	r.awaitKeeping()

	before := r.ferrysPart()
	check(t, kubectlOn(t, r.withBlock("", other), "replace"))
	equal(t, "the CRD after a manifest that names the webhook that was taken over", before, r.ferrysPart())

	for _, block := range []string{"{strategy: None}", other} {
		for _, way := range [][]string{{"apply", "--server-side", "--force-conflicts"}, {"apply"}, {"replace"}} {
			check(t, kubectlOn(t, r.withBlock(`crdferry.io/release: "true"`, block), way...))
			awaitCondition(t, "Conversion", r.name, "Ready", "False Released")
			equal(t, fmt.Sprint("the CRD after ", way), []any{parse(block), nil, nil}, r.ferrysPart()[1:])
			r.patchCRD(`metadata: {annotations: {crdferry.io/release: null}}`)
			awaitCondition(t, "Conversion", r.name, "Ready", "True")
		}
	}

	check(t, r.ferry.Stop())
	check(t, kubectlOn(t, r.withBlock(`crdferry.io/release: "true"`, "{strategy: None}"), "replace"))
	eventually(t, func() error {
		_, err := r.in("v1").Create(ctx, r.object("v1", "a", `{}`), metav1.CreateOptions{DryRun: dryRun})
		return err
	})
}

func TestACRDThatIsDeletedWithItsConversionIsConvertedUntilItHasGone(t *testing.T) {
	r := installTimers(t)
	r.ferry = startFerry(t, r.rules("seconds"))
	r.awaitConversion("v1")
	check(t, r.tryCreateWhole("v1", `{metadata: {name: a, finalizers: [example.com/hold]}, spec: {wait: 90s}}`))
	check(t, r.deleteCRD())
	check(t, documentsOf("Conversion").Delete(ctx, r.name, metav1.DeleteOptions{}))
	check(t, errors.Join(r.ferry.Stop(), r.ferry.Start()))

	// Its controller, which uses v1, can still finish.
	eventually(t, func() error { return r.tryPatch("v1", "a", `metadata: {labels: {a: b}}`) })
	r.expect("v1", "a", "spec", `{wait: 90s}`)
	r.patch("v1", "a", `metadata: {finalizers: null}`)
	r.awaitGone()
}
