package owned

import (
	"bytes"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

type managers []metav1.ManagedFieldsEntry

// readManagers doesn't decode the rest of the object, as most writes turn out to be no apply.
func readManagers(object []byte) (all managers) {
	rawjson.Peek(object, func(parsed *rawjson.Value) {
		for _, item := range parsed.Get("metadata").Get("managedFields").Members() {
			all = append(all, readManager(item.Value))
		}
	})
	return all
}

func readManager(v *rawjson.Value) metav1.ManagedFieldsEntry {
	text := func(name string) string { return strings.Clone(v.Get(name).Text()) }
	entry := metav1.ManagedFieldsEntry{
		Manager: text("manager"), Operation: metav1.ManagedFieldsOperationType(text("operation")),
		APIVersion: text("apiVersion"), FieldsType: text("fieldsType"), Subresource: text("subresource"),
	}
	at, err := time.Parse(time.RFC3339, text("time"))
	if err == nil {
		entry.Time = &metav1.Time{Time: at}
	}
	fields := v.Get("fieldsV1")
	if fields != nil {
		entry.FieldsV1 = metav1.NewFieldsV1(fields.Literal())
	}
	return entry
}

// find returns the position of the same manager's entry, or -1. One that updates has an entry for each version.
func (all managers) find(like metav1.ManagedFieldsEntry) int {
	return slices.IndexFunc(all, func(entry metav1.ManagedFieldsEntry) bool {
		same := entry.Manager == like.Manager && entry.Operation == like.Operation &&
			entry.Subresource == like.Subresource
		return same && (entry.Operation == metav1.ManagedFieldsOperationApply || entry.APIVersion == like.APIVersion)
	})
}

// fields is empty for the position -1.
func (all managers) fields(position int) *fieldpath.Set {
	set := &fieldpath.Set{}
	if position >= 0 && all[position].FieldsV1 != nil {
		_ = set.FromJSON(bytes.NewReader(all[position].FieldsV1.GetRawBytes())) // the API server wrote them
	}
	return set
}

// owning returns the managers with more paths for one of them.
func (all managers) owning(entry metav1.ManagedFieldsEntry, paths []fieldpath.Path) managers {
	position := all.find(entry)
	text, _ := all.fields(position).Union(fieldpath.NewSet(paths...)).ToJSON() // what was read can be written
	entry.FieldsV1 = metav1.NewFieldsV1(string(text))
	if position < 0 {
		return append(slices.Clip(all), entry)
	}
	return slices.Replace(slices.Clone(all), position, position+1, entry)
}

// mayHaveApplied tells an apply from an update under the same name, which admission isn't told.
// An apply sets the time of its entry, to the second.
func mayHaveApplied(before, now metav1.ManagedFieldsEntry) bool {
	return !before.Time.Equal(now.Time) || now.Time != nil && time.Since(now.Time.Time) < 2*time.Second
}
