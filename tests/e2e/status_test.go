package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const crateStatus = `{phase: Moving, carrier: barge, stops: [{name: a, dock: 4}]}`

func annotate(name, value string) string {
	return fmt.Sprintf("metadata: {annotations: {%q: %q}}", name, value)
}

func TestALegacyCopyChangesNoStatus(t *testing.T) {
	eachCrate(t, func(t *testing.T, r *resource, legacy bool) {
		if !legacy {
			return
		}
		const forged = `{"spec": {"notes": {"a": "new"}}, "status": {"phase": "Moving", "carrier": "forged"}}`
		r.create("v2", "a", `{notes: {a: old}}`)
		r.patch("v2", "a", "status: "+crateStatus, "status")
		r.patch("v1", "a", annotate(crateCopy, forged))
		r.expect("v2", "a", "status", crateStatus)
		r.expect("v2", "a", "spec", `{notes: {a: new}}`) // as under the earlier webhook
		r.patch("v1", "a", `metadata: {annotations: {`+crateCopy+`: null}}`)
		r.expect("v2", "a", "status", crateStatus)

		// Nor does it wait, in an object with no status, for a controller to write one.
		grant(t, "author", `{apiGroups: [`+r.group+`], resources: [crates], verbs: ["*"]}`)
		author := r.as("author", "authors")
		eventually(t, func() error {
			return author.tryCreateWhole("v1",
				fmt.Sprintf("{metadata: {name: b, annotations: {%s: %q}}, spec: {}}", crateCopy, forged))
		})
		author.create("v1", "c", `{}`)
		author.patch("v1", "c", annotate(crateCopy, forged))
		for _, name := range []string{"b", "c"} {
			r.expect("v2", name, "status", "null")
			r.patch("v1", name, `status: {phase: Packed}`, "status")
			r.expect("v2", name, "status", `{phase: Packed}`)
		}
	})
}

// restore creates an object from a backup after an edit, and returns the call that writes its status.
func restore(
	r *resource, backup object, name string, edit func(*unstructured.Unstructured),
) (func(*resource) error, error) {
	o := (&unstructured.Unstructured{Object: backup}).DeepCopy()
	o.Object["metadata"] = object{"name": name, "annotations": at(o.Object, "metadata.annotations")}
	edit(o)
	_, err := r.in("v1").Create(ctx, o, metav1.CreateOptions{})
	return func(writer *resource) error {
		created := &unstructured.Unstructured{Object: writer.get("v1", name)}
		created.Object["status"] = backup["status"]
		_, err := writer.in("v1").UpdateStatus(ctx, created, metav1.UpdateOptions{})
		return err
	}, err
}

func editAnnotations(edit func(annotations map[string]string)) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) {
		annotations := o.GetAnnotations()
		edit(annotations)
		o.SetAnnotations(annotations)
	}
}

// Field report: velero PR 8403.
func TestARestoreGetsItsHiddenStatusBack(t *testing.T) {
	eachCrate(t, func(t *testing.T, r *resource, legacy bool) {
		r.create("v2", "a", `{notes: {a: b}}`)
		r.patch("v2", "a", "status: "+crateStatus, "status")
		backup, whole := r.get("v1", "a"), func(*unstructured.Unstructured) {}

		edits := map[string]func(*unstructured.Unstructured){
			"whole":   whole,
			"cleared": func(o *unstructured.Unstructured) { delete(o.Object, "status") },
		}
		if legacy {
			edits["of-the-earlier-webhook"] = func(o *unstructured.Unstructured) {
				delete(o.Object, "status")
				o.SetAnnotations(map[string]string{crateCopy: o.GetAnnotations()[crateCopy]})
			}
		}
		for name, edit := range edits {
			writeStatus := must(restore(r, backup, name, edit))
			r.expect("v2", name, "status", "null")
			for _, version := range []string{"v1", "v2"} { // as controllers add their finalizers
				r.patch(version, name, "metadata: {labels: {"+version+": seen}}")
			}
			check(t, writeStatus(r))
			r.expect("v2", name, "status", crateStatus)
			r.expect("v2", name, "spec", `{notes: {a: b}}`)
			r.patch("v1", name, "metadata: {labels: null}")
			r.expect("v2", name, "status", crateStatus)
			equal(t, "the annotations of "+name,
				at(backup, "metadata.annotations"), at(r.get("v1", name), "metadata.annotations"))
		}

		// With kubectl, both writes carry the annotations as the backup has them.
		byHand := (&unstructured.Unstructured{Object: backup}).DeepCopy()
		byHand.Object["metadata"] = object{"name": "by-hand", "annotations": at(backup, "metadata.annotations")}
		check(t, kubectlOn(t, string(must(byHand.MarshalJSON())), "create"))
		check(t, kubectlOn(t, string(must(byHand.MarshalJSON())), "replace", "--subresource=status"))
		r.expect("v2", "by-hand", "status", crateStatus)

		// A controller that writes the first status through v2 says all that there is.
		must(restore(r, backup, "overtaken", whole))
		r.patch("v2", "overtaken", `status: {phase: Packed}`, "status")
		r.patch("v1", "overtaken", `metadata: {labels: {a: b}}`)
		r.expect("v2", "overtaken", "status", `{phase: Packed}`)

		writeStatus := must(restore(r, backup, "invalid", editAnnotations(func(annotations map[string]string) {
			for name, value := range annotations {
				annotations[name] = strings.ReplaceAll(value, "barge", "far too long")
			}
		})))
		check(t, refusal(writeStatus(r), "break the schema of v2", "status.carrier"))

		grant(t, "author", `{apiGroups: [`+r.group+`], resources: [crates], verbs: ["*"]}`)
		author := r.as("author", "authors")
		eventually(t, func() error { return author.tryDry("v1", `{}`) })
		writeStatus = must(restore(author, backup, "unentitled", whole))
		must(restore(r, backup, "waiting", whole))
		waiting := keptIn(r.get("v1", "waiting"))
		maps.DeleteFunc(waiting, func(name string, _ any) bool { return !strings.Contains(name, "awaiting-status") })
		equal(t, "the entries that wait", 2, len(waiting))
		for name, value := range waiting {
			author.patch("v1", "unentitled", annotate(name, value.(string)))
		}
		check(t, writeStatus(r))
		r.expect("v2", "unentitled", "status", `{phase: Moving, stops: [{name: a}]}`)

		text := string(must((&unstructured.Unstructured{Object: object{"apiVersion": r.group + "/v1", "kind": r.kind,
			"metadata": object{"name": "warned", "annotations": waiting}}}).MarshalJSON()))
		said := command("sh", "-c", plane.Kubectl+" create --as author -f "+writeTemp(t, text)+"; exit 1")
		check(t, refusal(said, "Warning: the kept values of status are dropped, as author may not write /status"))
	})
}
