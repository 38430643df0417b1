package views

import (
	"context"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/language/reference"
	"github.com/crdferry/ferry/schemas"
)

// A value that was kept while its field had no rule stays in its annotation when the rule arrives, as nothing
// converts a stored object to its own version. A round trip through the value's version shows it.

// Surface returns an update of the main resource with such values in their fields, but for those under status.
// It leaves alone an update that brings entries of its own, one that the schema would then refuse, and the
// removal of a finalizer, which another webhook must get no reason to refuse.
func Surface(ctx context.Context, o, old *Object) *Object {
	if !o.bringsOnlyEntriesOf(old) || o.finalizers() < old.finalizers() {
		return o
	}
	for _, there := range o.views(o.otherVersions()...) {
		filled := o.filledFrom(there)
		if filled == o {
			continue
		}
		shown := filled.WithEntries(there.InReached(o.Version).Entries())
		status := o.Whole()["status"]
		if o.Version.Status && !jsondiff.Equal(status, filled.Whole()["status"]) {
			shown = shown.WithField("status", status).without(o.isUnderStatus).adding(o.matching(o.isUnderStatus))
		}
		same := differences(shown.InReached(there.Version), there) == nil
		if same && !shown.RefusedUnlike(ctx, old, func() *Object { return o }) {
			o = shown
		}
	}
	return o
}

// SurfaceStatus is Surface for a write to /status that changes nothing. Any other says what the status is now.
func SurfaceStatus(ctx context.Context, o, old *Object) *Object {
	if !o.bringsOnlyEntriesOf(old) || !jsondiff.Equal(o.Whole()["status"], old.Whole()["status"]) ||
		len(o.matching(o.isUnderStatus)) == 0 {
		return o
	}
	for _, there := range o.views(o.otherVersions()...) {
		shown := o.WithField("status", o.filledFrom(there).Whole()["status"])
		if shown == o {
			continue
		}
		// This write can't add an entry, so a value must show whole or stay where it is.
		lost, err := HiddenChanges(shown.InReached(there.Version).InReached(o.Version), there.InReached(o.Version))
		if err == nil && len(lost) == 0 && !shown.RefusedUnlike(ctx, old, func() *Object { return o }) {
			o = shown
		}
	}
	return o
}

// Unshown lists, by their version, the fields that would show a kept value in some other version, and don't yet.
// Removing the version would lose those values.
func (o *Object) Unshown() map[string][]string {
	unshown := map[string][]string{}
	if o.converter == nil || !Converts(o) {
		return unshown
	}
	var sources []string
	for _, value := range o.matching(o.isOwn) {
		sources = append(sources, versionOf(value))
	}
	others := o.otherVersions()
	for _, source := range others {
		if !slices.Contains(sources, source.Name) {
			continue
		}
		for _, version := range slices.Concat([]*schemas.Version{o.Version}, others) {
			seen := o.InReached(version)
			filled := seen
			for _, there := range seen.views(source) {
				filled = filled.filledFrom(there)
			}
			for _, change := range jsondiff.Changes(seen.Visible(), filled.Visible()) {
				unshown[source.Name] = append(unshown[source.Name], version.Root.Generalize(change.Path).String())
			}
			if unshown[source.Name] != nil {
				unshown[source.Name] = slices.Compact(unshown[source.Name])
				break
			}
		}
	}
	return unshown
}

// views returns the object in some versions. Where a kept value has taken the place of a default there, the default
// is kept in turn and would come back, so a view without that entry follows.
func (o *Object) views(versions ...*schemas.Version) (views []*Object) {
	bare := o.WithEntries(nil)
	for _, version := range versions {
		there := o.InReached(version)
		views = append(views, there, there.without(func(name string, value any) bool {
			return versionOf(value) == o.Version.Name && bare.InReached(version).Entries()[name] == nil
		}))
	}
	return slices.Compact(views)
}

func (o *Object) finalizers() int {
	names, _ := reference.Metadata(o.Whole())["finalizers"].([]any)
	return len(names)
}

func (o *Object) bringsOnlyEntriesOf(old *Object) bool {
	if o.converter == nil || old == nil {
		return false
	}
	entries, before := o.Entries(), annotations(old.Whole())
	for name, value := range entries {
		if !jsondiff.Equal(value, before[name]) && !o.isCopy(name, value) {
			return false
		}
	}
	return entries != nil && Converts(o, old)
}

// filledFrom returns the object with the fields that it lacks, and that converting another state of it gives.
func (o *Object) filledFrom(other *Object) *Object {
	back := other.InReached(o.Version)
	if other.Report.Overflow || back.Report.Overflow {
		return o
	}
	whole, changed := fill(o.Version.Root, o.Whole(), back.Whole())
	if !changed {
		return o
	}
	filled := o.With(whole.(map[string]any)).WithEntries(o.Entries())
	if jsondiff.Equal(filled.Whole(), o.Whole()) {
		return o
	}
	return filled
}

// fill adds to a value what only the other has. Live data wins, so of what is there only a default gives way.
func fill(node *schemas.Node, value, other any) (filled any, changed bool) {
	if node == nil || other == nil || jsondiff.Equal(value, other) {
		return value, false
	}
	if value == nil || jsondiff.Equal(value, node.WithDefaults(node.Structural.Default.Object)) {
		return other, true
	}
	switch own := value.(type) {
	case map[string]any:
		members, _ := other.(map[string]any)
		for name, member := range members {
			member, differs := fill(node.Member(schemas.Segment{Name: name}), own[name], member)
			if differs && !changed {
				own, changed = maps.Clone(own), true
			}
			if differs {
				own[name] = member
			}
		}
		return own, changed
	case []any:
		items, _ := other.([]any)
		if len(items) > len(own) { // items that were left out can be expressed now
			return items, true
		}
		own = slices.Clone(own)
		for i := 0; i < len(items) && len(items) == len(own); i++ {
			item, differs := fill(node.Items, own[i], items[i])
			own[i], changed = item, changed || differs
		}
		return own, changed
	}
	return value, false
}
