package views

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
)

// Tidy returns a written object without its dead entries, which would revive when an old value returned.
// As the API server does with status itself, it also takes the entries under status from old, which is nil in a create.
// It isn't for /status.
func Tidy(o, old *Object) *Object {
	if o.converter == nil || onlyUntouchedLegacy(o, old) || !Converts(o, old) {
		return o
	}
	return tidy(o, old)
}

func tidy(o, old *Object) *Object {
	stored := o
	if o.Version.Status {
		stored = o.WithField("status", old.Whole()["status"])
	}
	for _, version := range o.otherVersions() {
		there := stored.InReached(version)
		if there.Report.Overflow || old != nil && old.InReached(version).Report.Overflow {
			continue
		}
		if o.Version.Status {
			there = there.WithField("status", old.InReached(version).Whole()["status"])
		}
		// Where the way back changes what shows, an entry holds what its field should, and Check decides.
		back := there.InReached(o.Version)
		if !back.Report.Overflow && showTheSame(back, stored) {
			stored = stored.WithEntries(back.Entries())
		}
	}
	entries := maps.Collect(maps.All(o.matching(o.isDamagedLegacy)))
	maps.Copy(entries, stored.Entries())
	return o.WithEntries(entries)
}

func showTheSame(a, b *Object) bool {
	return jsondiff.Equal(a.content(), b.content()) || jsondiff.Equal(a.meant().content(), b.meant().content())
}

// PassAlong gives a mutated object back the entries that a write left as they were, if another webhook converts
// the type, as after a rollback. They only look dead, and are live again in the stored version.
// It also gives back a marker of the object's own, for validation to refuse.
func PassAlong(mutated, written, old *Object) *Object {
	if BringsOwnMarker(written, old) {
		return mutated.adding(map[string]any{kept.OverflowMarker: written.MarkedFor().Name})
	}
	before, foreign := old.Entries(), false
	for name, value := range before {
		text, _ := value.(string)
		misplaced := old.converter != nil && old.converter.Misplaced(text, old.Version.Name)
		foreign = foreign || misplaced && !isAwaiting(name, value)
	}
	if !foreign {
		return mutated
	}
	entries := maps.Collect(maps.All(mutated.Entries()))
	for name, value := range written.Entries() {
		if jsondiff.Equal(value, before[name]) {
			entries[name] = value
		}
	}
	return mutated.WithEntries(entries)
}

// Converts reports whether the objects are of the kind and version that they are taken for.
func Converts(objects ...*Object) bool {
	return !slices.ContainsFunc(objects, func(o *Object) bool {
		return o != nil && (o.Whole()["apiVersion"] != o.converter.CRD().Group+"/"+o.Version.Name ||
			o.Whole()["kind"] != o.converter.CRD().Kind)
	})
}
