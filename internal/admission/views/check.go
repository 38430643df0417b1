package views

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reuse"
)

var annotationsPath = field.NewPath("metadata", "annotations")

// Check returns what a write does through its entries that it couldn't do in the open, and a warning for the values
// that it loses by leaving entries out. It judges by effect: the object in each version, with and without the changes.
func Check(ctx context.Context, o, old *Object) (violations field.ErrorList, warning string) {
	now, before := o.Entries(), old.Entries()
	if o.converter == nil || now == nil && before == nil || !Converts(o, old) {
		return nil, ""
	}
	if jsondiff.Equal(now, before) {
		return checkAwaited(ctx, o, old), ""
	}
	remaining, all := maps.Clone(before), maps.Collect(maps.All(before))
	maps.DeleteFunc(remaining, func(name string, _ any) bool { return now[name] == nil })
	maps.Copy(all, now)
	untouched, trusted, complete := o.WithEntries(before), o.WithEntries(remaining), o.WithEntries(all)

	refuse := func(format string, args ...any) {
		violations = append(violations, forbidden(fmt.Sprintf(format, args...)))
	}
	var lost, named []string
	for _, version := range o.otherVersions() {
		there := o.InReached(version)
		if o.Version.Status &&
			!jsondiff.Equal(there.Whole()["status"], untouched.InReached(version).Whole()["status"]) {
			refuse("would change the status in %s, which only a write to /status may", version.Name)
		}
		for _, path := range differences(there, complete.InReached(version)) {
			if !slices.Contains(named, path) {
				lost, named = append(lost, fmt.Sprintf("%s (%s)", path, version.Name)), append(named, path)
			}
		}
		if trusted == o {
			continue
		}
		back := there.InReached(o.Version)
		paths := differences(o.meant(), back.meant())
		if paths != nil && differences(trusted.InReached(version).InReached(o.Version).meant(), back.meant()) != nil {
			refuse("give %s another value in %s than the object shows: remove them, or write through %[2]s",
				paths[0], version.Name)
		}
		baselines := []*Object{trusted.InReached(version), untouched.InReached(version)}
		for _, violation := range newViolations(ctx, there, old.InReached(version), baselines...) {
			refuse("break the schema of %s: %s", version.Name, violation)
		}
	}
	if lost != nil {
		const most = 10 // all of a request's warnings share 4,096 characters
		if len(lost) > most {
			lost = append(lost[:most], fmt.Sprintf("%d more", len(lost)-most))
		}
		warning = fmt.Sprintf("this write leaves out annotations under %s, and so loses %s", kept.Prefix,
			strings.Join(lost, ", "))
	}
	return violations, warning
}

func forbidden(effect string) *field.Error {
	return field.Forbidden(annotationsPath, "the kept values under "+kept.Prefix+" "+effect)
}

// meant leaves out the empty values, in a version where those may mean none.
func (o *Object) meant() *Object {
	if o.conversion == nil || !reuse.OmitsEmpty(o.conversion.Spec.Steps, o.Version.Name) {
		return o
	}
	return o.With(jsondiff.WithoutZeros(o.content()))
}

// SomeVersionOmitsEmpty reports whether the rules say that of any version of the object.
func (o *Object) SomeVersionOmitsEmpty() bool {
	return o.conversion != nil && slices.ContainsFunc(o.converter.CRD().VersionNames(), func(version string) bool {
		return reuse.OmitsEmpty(o.conversion.Spec.Steps, version)
	})
}

// differences names the fields in which two states differ, once defaults are applied.
func differences(a, b *Object) (paths []string) {
	for _, change := range jsondiff.Changes(a.content(), b.content()) {
		paths = append(paths, a.Version.Root.Generalize(change.Path).String())
	}
	return slices.Compact(paths)
}

// newViolations returns what the schema has against an object, and not against its baselines.
func newViolations(ctx context.Context, o, old *Object, baselines ...*Object) []string {
	if differences(o, baselines[0]) == nil {
		return nil
	}
	found := schemaViolations(ctx, o, old)
	for i := 0; i < len(baselines) && len(found) > 0; i++ {
		known := schemaViolations(ctx, baselines[i], old)
		found = slices.DeleteFunc(found, func(violation string) bool {
			_, isKnown := slices.BinarySearch(known, violation)
			return isKnown
		})
	}
	return found
}

// schemaViolations returns them sorted.
func schemaViolations(ctx context.Context, o, old *Object) (found []string) {
	object := runtime.DeepCopyJSON(o.Whole())
	for _, path := range o.Version.Prune(object) {
		found = append(found, "it has no field "+path)
	}
	filled := o.Version.WithDefaults(object)
	for _, violation := range o.Version.Violations(ctx, filled, o.Version.WithDefaults(old.Whole())) {
		found = append(found, violation.Error())
	}
	slices.Sort(found)
	return found
}
