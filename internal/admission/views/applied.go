package views

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// FinishApply mends a client-side apply whose manifest has moved to another version. The client has removed the
// paths that the last manifest had and this one lacks, as if both were of one version. written is the request's JSON.
func FinishApply(o, old *Object, written []byte) *Object {
	if o.converter == nil || old == nil || !o.mayHaveMoved(old) || !Converts(o, old) {
		return o
	}
	last, next := old.manifest(), o.manifest()
	if last == nil || next == nil || next.Version != o.Version || last.Version == o.Version {
		return o
	}
	if !byClientSideApply(written) {
		return o
	}
	m := newMove(last, o.Version)
	// A legacy copy hides many values in one annotation, and tidying gives each its own.
	o, next = tidy(o, old), next.adding(tidy(next, next).Entries())
	start := manifests{
		last: last.Whole(), converted: last.InReached(o.Version).Whole(), next: next.Whole(), invented: m.invented,
	}
	repaired := restoreRemoved(o.Whole(), old.Whole(), start)
	pruned := o.With(m.removeDropped(o.Version.Root, nil, repaired, start))

	// A parent that looks empty may hold another writer's hidden fields.
	m.sparesParents = true
	spared := o.With(m.removeDropped(o.Version.Root, nil, repaired, start))
	lost, err := HiddenChanges(pruned, spared)
	if err != nil || len(lost) > 0 && len(spared.matching(o.isOwn)) > 0 {
		return spared
	}
	return pruned
}

func (o *Object) lastApplied() string {
	text, _ := annotations(o.Whole())[corev1.LastAppliedConfigAnnotation].(string)
	return text
}

// mayHaveMoved spares an ordinary apply the decoding of its manifests.
func (o *Object) mayHaveMoved(old *Object) bool {
	before, now := old.lastApplied(), o.lastApplied()
	if before == now || before == "" || now == "" {
		return false
	}
	return !strings.HasPrefix(before, `{"apiVersion":"`+o.converter.CRD().Group+"/"+o.Version.Name+`"`)
}

// manifest returns what was last applied, or nil if that isn't an object of the type in a version that converts.
func (o *Object) manifest() *Object {
	whole, err := rawjson.DecodeResource([]byte(o.lastApplied()))
	apiVersion, _ := whole["apiVersion"].(string)
	_, name, _ := strings.Cut(apiVersion, "/")
	manifest := &Object{Version: o.converter.CRD().Version(name), rules: o.rules, whole: whole}
	if err != nil || manifest.Version == nil || !Converts(manifest) || !o.converter.Reaches(name, o.Version.Name) {
		return nil
	}
	return manifest
}

// notApplying are the managers of kubectl's commands that set the annotation and remove nothing by it.
// The first is that of `apply set-last-applied`.
var notApplying = []string{"kubectl", "kubectl-replace", "kubectl-edit"}

func byClientSideApply(written []byte) bool {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(written, &object) // it then has no managers
	return !slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			// The API server renews the annotation in kubectl's server-side apply, which spares what others own.
			return entry.Manager == "kubectl" && entry.APIVersion == object.APIVersion
		}
		return slices.Contains(notApplying, entry.Manager) && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(corev1.LastAppliedConfigAnnotation))
	})
}
