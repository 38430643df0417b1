package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func entryOfAParent(from, to, value string) string {
	return fmt.Sprintf(`{"format":1,"group":"example.net","kind":"Depot","from":%q,"to":%q,`+
		`"values":[{"in":["spec"],"path":["label"],"value":%q}]}`, from, to, value)
}

// applyWith is a controller's apply of a child, with its parent's annotations.
func (r *resource) applyWith(version, name, spec string, annotations map[string]string) error {
	o := r.object(version, name, spec)
	o.SetAnnotations(annotations)
	_, err := r.in(version).Apply(ctx, name, o, metav1.ApplyOptions{FieldManager: "controller", Force: true})
	return err
}

func TestAParentsAnnotationsAreNotTheChilds(t *testing.T) {
	eachCrate(t, func(t *testing.T, r *resource, legacy bool) {
		for _, version := range []string{"v1", "v2"} {
			for _, marked := range []string{"v1", "v2", "v9"} {
				name := version + "-" + marked
				copied := map[string]string{
					"kept.crdferry.io/v1.label.0123456789abcdef": entryOfAParent("v1", "v2", "the parent's"),
					"kept.crdferry.io/v2.label.0123456789abcdef": entryOfAParent("v2", "v1", "the parent's"),
					"kept.crdferry.io/overflow":                  marked,
				}
				if legacy {
					copied[crateCopy] = `{"kind": "Depot", "spec": {"weight": "the parent's"}}`
				}
				equal(t, "the warnings", "", r.warnings(func(r *resource) error {
					r.create("v2", name, `{weight: own}`)
					r.patch("v1", name, `spec: {ttl: 1m30s}`)
					return r.applyWith(version, name, `{sealed: true}`, copied)
				}))
				check(t, r.applyWith(version, name, `{sealed: false}`, copied))
				// A dead entry of the child's own is still removed.
				r.patch("v2", name, `spec: {ttlSeconds: 5}`)
				r.patch("v2", name, `spec: {ttlSeconds: 90}`)
				r.expect("v1", name, "spec", `{sealed: false, ttl: 90s}`)
				r.expect("v2", name, "spec", `{sealed: false, ttlSeconds: 90, weight: own}`)
				equal(t, "whether the copies stay", 2, strings.Count(fmt.Sprint(keptIn(r.get("v2", name))), "Depot"))
			}
		}
		r.create("v2", "namesake", `{weight: own}`)
		for name := range keptIn(r.get("v1", "namesake")) {
			r.patch("v1", "namesake", annotate(name, entryOfAParent("v2", "v1", "the parent's")))
		}
		r.expect("v2", "namesake", "spec", `{weight: own}`)

		said := inCluster("doctor", r.name).Error()
		if strings.Contains(said, "spec.label") {
			t.Errorf("doctor counts the parent's values: %s", said)
		}

		// The child's own values come first for the room.
		large := map[string]string{"kept.crdferry.io/v1.a": entryOfAParent("v1", "v2", incompressible(200<<10))}
		own := incompressible(100 << 10)
		for version, field := range map[string]string{"v1": "stamps", "v2": "notes"} {
			name, other := "large-"+version, map[string]string{"v1": "v2", "v2": "v1"}[version]
			check(t, r.applyWith(version, name, fmt.Sprintf("{%s: {a: %q}}", field, own), large))
			r.patch(other, name, `spec: {label: a}`)
			equal(t, "whether the value is whole", true, at(r.get(version, name), "spec."+field+".a") == own)
		}
	})
}

func TestAnObjectsOwnMarkerRefusesAWriteAfterTheStorageVersionHasChanged(t *testing.T) {
	text := strings.NewReplacer("V1", "true", "V2", "false").Replace(read("testdata/crates.yaml"))
	a := installAppsFrom(t, text)
	// Admission isn't called yet, so this parent's marker is stored.
	check(t, a.applyWith("v1", "child", `{}`, map[string]string{"kept.crdferry.io/overflow": "v2"}))
	a.ferry = startFerry(t, a.conversion)
	a.awaitConversion("v2")
	a.patch("v1", "child", `spec: {label: a}`)
	a.expect("v1", "child", "metadata.annotations", "null")

	value := incompressible(300 << 10)
	a.create("v1", "large", fmt.Sprintf("{stamps: {a: %q}}", value))
	check(t, refusal(a.tryPatch("v2", "large", `metadata: {annotations: null}`), "write it through v1"))
	check(t, command(plane.Kubectl, "patch", "crd", a.name, "--type=json", "-p", `[
{"op": "replace", "path": "/spec/versions/0/storage", "value": false},
{"op": "replace", "path": "/spec/versions/1/storage", "value": true}]`))
	eventually(t, func() error { // until Ferry knows
		return refusal(a.tryDry("v1", fmt.Sprintf("{stamps: {a: %q}}", value)), "don't fit")
	})
	check(t, refusal(a.tryPatch("v2", "large", `{}`), "write it through v1"))
	equal(t, "whether the value is whole", true, at(a.get("v1", "large"), "spec.stamps.a") == value)
}

func TestABackupThatWasServedIncompleteIsNotRestoredUnawares(t *testing.T) {
	r := serveJobs(t, "v1")
	r.create("v1", "huge", fmt.Sprintf(`{retries: 1, legacyFlags: {big: %q}}`, incompressible(400<<10)))
	backup := &unstructured.Unstructured{Object: r.get("v2", "huge")}
	backup.Object["metadata"] = object{"name": "restored", "annotations": at(backup.Object, "metadata.annotations")}
	create := func(r *resource) error {
		_, err := r.in("v2").Create(ctx, backup, metav1.CreateOptions{DryRun: dryRun})
		return err
	}
	check(t, refusal(create(r), "read it through v1", "remove the annotation kept.crdferry.io/overflow"))

	// Nor does it replace an object that fits.
	r.patch("v1", "huge", `spec: {legacyFlags: {big: small}}`)
	check(t, refusal(r.tryReplace("v2", "huge", func(o *unstructured.Unstructured) {
		o.SetAnnotations(backup.GetAnnotations())
	}), "read it through v1"))

	// On a child, the marker is its parent's.
	backup.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "a", UID: "1"}})
	check(t, refusal(errors.New(r.warnings(create)), "the overflow marker is dropped"))
}
