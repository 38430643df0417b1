package kept

import (
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

const overflowMarker = v1alpha1.KeptPrefix + "overflow"

// Overflows reports whether an object lacks room for its kept values in a version.
func (o *Object) Overflows(version *schemas.Version) bool {
	there, err := o.In(version)
	return o != nil && err == nil && there.Report.Overflow
}

// MarkedFor returns the other version that an object's overflow marker names, or nil.
func (o *Object) MarkedFor() *schemas.Version {
	name, _ := annotations(o.Whole())[overflowMarker].(string)
	if name == "" || o.converter == nil || name == o.Version.Name {
		return nil
	}
	return o.converter.CRD().Version(name)
}

// Unmarked returns the object without an overflow marker. The marker names no type, and a controller may
// have copied it from a parent. So it counts only on a stored object, where conversion has put it.
func (o *Object) Unmarked() *Object {
	if annotations(o.Whole())[overflowMarker] == nil {
		return o
	}
	return o.without(func(name string, _ any) bool { return name == overflowMarker })
}
