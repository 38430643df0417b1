package views

import (
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// DisarmCopies undoes the harm of annotations that a controller has copied from an object of another type.
// Those that do none stay, as the controller would only write them again. old is nil in a create.
func DisarmCopies(o, old *Object) *Object {
	if o.converter == nil || o.Entries() == nil || !Converts(o, old) {
		return o
	}
	o = o.Unmarked()
	if hasParentsLegacy(o, old) {
		o = o.without(o.isLegacyOrSeal).adding(old.matching(o.isLegacyOrSeal))
	}
	copies := o.matching(o.isCopy)
	if len(copies) == 0 {
		return o
	}
	// An entry of the object's own wins over a copy of its name.
	o = o.adding(old.matching(func(name string, value any) bool { return copies[name] != nil && o.isOwn(name, value) }))
	alone := o.without(o.isCopy)
	if alone != o && crowdedByCopies(o, alone) {
		return alone
	}
	return o
}

// hasParentsLegacy reports whether a write has overwritten the legacy copy, or its seal, which both have the same
// name on all types of a project. A copy of a whole object says its kind. One of a part is known by its company.
func hasParentsLegacy(o, old *Object) bool {
	for name, value := range o.Entries() {
		legacy := o.legacyOf(name)
		if legacy == nil || legacy.Path != "" || legacy.CEL != nil {
			continue
		}
		kind := parse(value).Get("kind").Text()
		if kind != "" && kind != o.converter.CRD().Kind {
			return true
		}
	}
	changed := func(matches func(string, any) bool) bool {
		return !jsondiff.Equal(o.matching(matches), old.matching(matches))
	}
	return len(o.matching(isSeal)) > 0 && changed(isSeal) && len(o.matching(o.isCopy)) > 0 && !changed(o.isOwn)
}

// crowdedByCopies reports whether the object's own values are kept in a worse way than they would be alone:
// compressed, merged into one unit of apply, or not at all.
func crowdedByCopies(o, alone *Object) bool {
	size := 0
	for name, value := range annotations(o.Whole()) {
		text, _ := value.(string)
		size += len(name) + len(text)
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return true
	}
	return slices.ContainsFunc(o.otherVersions(), func(version *schemas.Version) bool {
		there := o.InReached(version)
		return there.Report.Overflow ||
			!jsondiff.Equal(there.without(o.isCopy).Entries(), alone.InReached(version).Entries())
	})
}
