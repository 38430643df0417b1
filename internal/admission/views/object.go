// Package views looks at an object in each of its versions, and holds its kept values to what a
// write could do in the open.
package views

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reference"
	"github.com/crdferry/ferry/schemas"
)

// Object is one state of an object, in one version. It is encoded, decoded and converted at
// most once, by one goroutine. Nothing in it changes. A nil Object has no content.
type Object struct {
	Version *schemas.Version
	// Report is that of the conversion that made it.
	Report convert.Report

	rules
	raw    []byte
	whole  map[string]any
	others map[*schemas.Version]*Object
}

// rules are a Conversion, compiled and as written. Both are nil where Ferry doesn't convert the type.
type rules struct {
	converter  *convert.Converter
	conversion *v1alpha1.Conversion
}

// Read returns nil for no JSON.
func Read(raw []byte, version *schemas.Version, c *convert.Converter, doc *v1alpha1.Conversion) (*Object, error) {
	if raw == nil {
		return nil, nil
	}
	whole, err := rawjson.DecodeResource(raw)
	return &Object{Version: version, rules: rules{c, doc}, raw: raw, whole: whole}, err
}

// With returns another state of the object.
func (o *Object) With(whole map[string]any) *Object {
	return &Object{Version: o.Version, rules: o.rules, whole: whole}
}

// JSON may lack managedFields.
func (o *Object) JSON() []byte {
	if o.raw == nil {
		o.raw, _ = json.Marshal(o.whole) // decoded JSON always encodes
	}
	return o.raw
}

// Whole is the decoded object, with its kept values and without managedFields.
func (o *Object) Whole() map[string]any {
	if o == nil {
		return nil
	}
	if o.whole == nil {
		o.whole, _ = rawjson.DecodeResource(o.raw) // a conversion of what decoded does too
	}
	return o.whole
}

// In returns the object in a version.
func (o *Object) In(version *schemas.Version) (*Object, error) {
	if o == nil || version == o.Version {
		return o, nil
	}
	if o.others[version] == nil {
		raw, report, err := o.converter.Convert(o.JSON(), version.Name)
		if err != nil {
			return nil, err
		}
		if o.others == nil {
			o.others = map[*schemas.Version]*Object{}
		}
		o.others[version] = &Object{Version: version, Report: report, rules: o.rules, raw: raw}
	}
	return o.others[version], nil
}

// otherVersions are those that steps reach.
func (o *Object) otherVersions() []*schemas.Version {
	return slices.DeleteFunc(slices.Clone(o.converter.CRD().Versions), func(v *schemas.Version) bool {
		return v == o.Version || !o.converter.Reaches(o.Version.Name, v.Name)
	})
}

// InReached is In for a version that steps reach, of an object that has converted before.
func (o *Object) InReached(version *schemas.Version) *Object {
	converted, _ := o.In(version)
	return converted
}

func annotations(object map[string]any) map[string]any {
	all, _ := reference.Metadata(object)["annotations"].(map[string]any)
	return all
}

func (r rules) isEntry(name string, _ any) bool {
	return kept.Is(name) || r.legacyOf(name) != nil
}

// Entries returns the annotations that hold kept values, and the legacy copies, which can stand in for those.
func (o *Object) Entries() (entries map[string]any) {
	for name, value := range annotations(o.Whole()) {
		if !o.isEntry(name, value) {
			continue
		}
		if entries == nil {
			entries = map[string]any{}
		}
		entries[name] = value
	}
	return entries
}

// WithEntries returns the object with those kept values and no others.
func (o *Object) WithEntries(entries map[string]any) *Object {
	if jsondiff.Equal(o.Entries(), entries) {
		return o
	}
	all := maps.Collect(maps.All(annotations(o.Whole())))
	maps.DeleteFunc(all, o.isEntry)
	maps.Copy(all, entries)
	var value any
	if len(all) > 0 {
		value = all
	}
	return o.WithField("metadata", set(reference.Metadata(o.Whole()), "annotations", value))
}

// without returns the object less the entries that match.
func (o *Object) without(matches func(name string, value any) bool) *Object {
	entries := o.Entries()
	maps.DeleteFunc(entries, matches)
	return o.WithEntries(entries)
}

// adding returns the object with more entries, which replace those of their names.
func (o *Object) adding(entries map[string]any) *Object {
	all := maps.Collect(maps.All(o.Entries()))
	maps.Copy(all, entries)
	return o.WithEntries(all)
}

// matching returns some of the object's entries.
func (o *Object) matching(matches func(name string, value any) bool) map[string]any {
	entries := o.Entries()
	maps.DeleteFunc(entries, func(name string, value any) bool { return !matches(name, value) })
	return entries
}

// WithField returns the object with another value at its root, or with nil, without it.
func (o *Object) WithField(name string, value any) *Object {
	current, present := o.Whole()[name]
	if present == (value != nil) && jsondiff.Equal(current, value) {
		return o // with the conversions that it has
	}
	return o.With(set(o.Whole(), name, value))
}

// Visible is the object without its kept values, as policies see it.
func (o *Object) Visible() map[string]any {
	if o == nil {
		return nil
	}
	return o.WithEntries(nil).Whole()
}

// content is what a version shows outside metadata, with its defaults.
func (o *Object) content() map[string]any {
	return set(o.Version.WithDefaults(o.Whole()), "metadata", nil)
}

// set returns a copy.
func set(object map[string]any, name string, value any) map[string]any {
	object = maps.Collect(maps.All(object))
	object[name] = value
	if value == nil {
		delete(object, name)
	}
	return object
}
