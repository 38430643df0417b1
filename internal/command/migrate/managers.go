package migrate

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// repaired returns an object's managedFields with none in a version that goes, or nil if there is no such entry.
func (m *migration) repaired(object *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
	entries := object.GetManagedFields()
	if !slices.ContainsFunc(entries, m.isStale) {
		return nil, nil
	}
	var merged []metav1.ManagedFieldsEntry
	var sets []fieldSet
	for _, entry := range entries {
		set := fieldSet{}
		var err error
		if entry.FieldsV1 != nil {
			err = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &set)
		}
		if err == nil && m.isStale(entry) {
			set, err = m.translate(set, m.versionOf(entry), object.Object)
			entry.APIVersion = object.GetAPIVersion()
		}
		if err != nil {
			return nil, err
		}
		// The API server keeps only one entry for these four.
		if i := slices.IndexFunc(merged, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == entry.Manager && e.Operation == entry.Operation && e.APIVersion == entry.APIVersion &&
				e.Subresource == entry.Subresource
		}); i >= 0 {
			sets[i].add(set)
		} else if len(set) > 0 {
			merged, sets = append(merged, entry), append(sets, set)
		}
	}
	for i := range merged {
		merged[i].FieldsV1 = metav1.NewFieldsV1(encode(sets[i]))
	}
	if merged == nil {
		merged = []metav1.ManagedFieldsEntry{{}} // an empty list would mean "as they are"
	}
	return merged, nil
}

func (m *migration) versionOf(entry metav1.ManagedFieldsEntry) string {
	return strings.TrimPrefix(entry.APIVersion, m.crd.Group+"/")
}

func (m *migration) isStale(entry metav1.ManagedFieldsEntry) bool { return m.goes(m.versionOf(entry)) }

// translate converts the part of an object that a manager owns, and takes the fields of the result.
// With no rules for its version, the manager keeps the paths that are the same in both.
func (m *migration) translate(set fieldSet, version string, object map[string]any) (fieldSet, error) {
	now, metadata := m.crd.Version(m.resource.Version), set["f:metadata"]
	delete(set, "f:metadata")
	part := set.owned(now.Root, object).(map[string]any)
	if m.converter != nil && m.converter.Reaches(now.Name, version) {
		old, err := m.convert(object, version)
		if err != nil {
			return nil, err
		}
		part = set.owned(m.crd.Version(version).Root, old).(map[string]any)
		part["apiVersion"], part["kind"] = old["apiVersion"], old["kind"]
		part, err = m.convert(part, now.Name)
		if err != nil {
			return nil, err
		}
	}
	// Whoever owned a hidden field owns its annotation, so that an apply without it still removes it.
	entries := fieldSet{}
	for name := range (&unstructured.Unstructured{Object: part}).GetAnnotations() {
		if _, has, _ := unstructured.NestedString(object, "metadata", "annotations", name); has && kept.Is(name) {
			entries["f:"+name] = fieldSet{}
		}
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(part, name)
	}
	translated := setOf(now.Root, part, object)
	if metadata != nil {
		translated["f:metadata"] = metadata
	}
	if len(entries) > 0 {
		translated.add(fieldSet{"f:metadata": {"f:annotations": entries}})
	}
	return translated, nil
}

func (m *migration) convert(object map[string]any, version string) (map[string]any, error) {
	text, _, err := m.converter.Convert([]byte(encode(object)), version)
	converted, decodeErr := rawjson.DecodeResource(text)
	return converted, errors.Join(err, decodeErr)
}
