package views

import (
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reference"
	"github.com/crdferry/ferry/schemas"
)

// Overflows reports whether an object lacks room for its kept values in a version.
func (o *Object) Overflows(version *schemas.Version) bool {
	there, err := o.In(version)
	return o != nil && err == nil && there.Report.Overflow
}

// MarkedFor returns the other version that an object's overflow marker names, or nil.
func (o *Object) MarkedFor() *schemas.Version {
	name, _ := annotations(o.Whole())[kept.OverflowMarker].(string)
	if name == "" || o.converter == nil || name == o.Version.Name {
		return nil
	}
	return o.converter.CRD().Version(name)
}

// BringsOwnMarker reports whether a write adds a marker that seems to be of its own type, as that of a backup is.
// The marker names no type, so one that comes with an owner, or with another type's entries, counts as a parent's.
func BringsOwnMarker(o, old *Object) bool {
	named := o.MarkedFor()
	if named == nil || named == old.MarkedFor() {
		return false
	}
	return reference.Metadata(o.Whole())["ownerReferences"] == nil && len(o.matching(o.isCopy)) == 0
}

// Unmarked returns the object without an overflow marker.
func (o *Object) Unmarked() *Object {
	if annotations(o.Whole())[kept.OverflowMarker] == nil {
		return o
	}
	return o.without(func(name string, _ any) bool { return name == kept.OverflowMarker })
}
