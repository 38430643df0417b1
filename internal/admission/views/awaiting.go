package views

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
)

// A restore creates an object, from which the API server drops the status, and then writes /status, from which it
// drops the annotations. In between, the kept values of the status wait under names that conversion passes over.

func isAwaiting(name string, _ any) bool {
	return kept.IsAwaiting(name)
}

// lacksStatus holds for no object, and for one whose status nobody has written.
func (o *Object) lacksStatus() bool {
	status := o.Whole()["status"]
	return status == nil || jsondiff.Equal(status, o.Version.WithDefaults(map[string]any{})["status"])
}

// StatusToAwait returns the entries for the kept values of status that a write brings to an object with no status.
// Whoever adds them must have the right to write status. old is nil in a create.
func StatusToAwait(o, old *Object) map[string]any {
	if o.converter == nil || !o.Version.Status || !old.lacksStatus() || o.Entries() == nil || !Converts(o, old) {
		return nil
	}
	before := old.Entries()
	if jsondiff.Equal(o.Entries(), before) {
		return nil
	}
	entries := o.matching(o.isUnderStatus)
	if len(entries) == 0 {
		entries = o.entriesOfLegacyStatus()
	}
	awaiting := map[string]any{}
	for name, value := range entries {
		if jsondiff.Equal(value, before[name]) {
			continue
		}
		if !isAwaiting(name, value) {
			name = kept.AwaitingName(name)
		}
		if !jsondiff.Equal(value, before[name]) {
			awaiting[name] = value
		}
	}
	return awaiting
}

// entriesOfLegacyStatus is for a backup that was taken under the earlier webhook.
func (o *Object) entriesOfLegacyStatus() map[string]any {
	status := o.legacyStatus()
	if status == nil {
		return nil
	}
	whole := o.WithField("status", status)
	return tidy(whole, whole).matching(o.isUnderStatus)
}

// NewlyAwaiting reports whether a write adds or changes an entry that waits for the status.
func NewlyAwaiting(o, old *Object) bool {
	if o.converter == nil || !o.Version.Status || !old.lacksStatus() {
		return false
	}
	for name, value := range o.matching(isAwaiting) {
		if !o.isCopy(name, value) && !jsondiff.Equal(value, annotations(old.Whole())[name]) {
			return true
		}
	}
	return false
}

// WithAwaiting returns the object with the waiting entries that a write has left as they were, and with some more.
func WithAwaiting(o, old *Object, added map[string]any) *Object {
	if o.converter == nil || len(added) == 0 && len(o.matching(isAwaiting)) == 0 {
		return o
	}
	entries, before := maps.Collect(maps.All(o.Entries())), old.Entries()
	maps.DeleteFunc(entries, func(name string, value any) bool {
		return isAwaiting(name, value) && !jsondiff.Equal(value, before[name])
	})
	maps.Copy(entries, added)
	return o.WithEntries(entries)
}

// checkAwaited holds the waiting values to the schemas of their versions, in the write that brings their status.
func checkAwaited(ctx context.Context, o, old *Object) (violations field.ErrorList) {
	if !old.lacksStatus() || o.lacksStatus() {
		return nil
	}
	alone := o.without(isAwaiting)
	if alone == o {
		return nil
	}
	for _, version := range o.otherVersions() {
		there, stored := o.InReached(version), old.InReached(version)
		for _, violation := range newViolations(ctx, there, stored, alone.InReached(version)) {
			effect := fmt.Sprintf("break the schema of %s: %s: remove the annotations %s*",
				version.Name, violation, kept.AwaitingPrefix)
			violations = append(violations, forbidden(effect))
		}
	}
	return violations
}
