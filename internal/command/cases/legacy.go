package cases

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/kept"
)

// unmentionedLegacies returns the legacy annotations of an object that a case doesn't spell out.
// Those that it does are compared, as some old client or webhook reads them.
func unmentionedLegacies(snapshot *config.Snapshot, want, actual map[string]any) (names []string) {
	object := &unstructured.Unstructured{Object: actual}
	resource := snapshot.Converting(object.GroupVersionKind().Group, object.GetKind())
	if resource == nil {
		return nil
	}
	var legacies []string
	for _, step := range resource.Conversion.Spec.Steps {
		if step.Legacy != nil {
			legacies = append(legacies, step.Legacy.Annotation)
		}
		for _, legacy := range step.Legacies {
			legacies = append(legacies, legacy.Annotation)
		}
	}
	for name := range object.GetAnnotations() {
		_, mentioned, _ := unstructured.NestedFieldNoCopy(want, "metadata", "annotations", name)
		if !mentioned && kept.IsAmong(name, legacies) {
			names = append(names, name)
		}
	}
	return names
}
