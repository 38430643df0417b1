package convert

import (
	"cmp"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Mapping says what a conversion does with one field.
type Mapping struct {
	Field schemas.Path
	// To is where its value goes. It is empty for a field with no counterpart.
	To []schemas.Path
	// Rule is the first on the way that names the field, or nil, and At its place in the document.
	Rule *v1alpha1.Rule
	At   *validation.Path
	// Codec names what changes the value. It is empty for a copy.
	Codec string
	// Holder marks an object that has no counterpart itself, while some of its fields do.
	Holder bool
	// Keep is false if what the other version can't express of it is let go.
	Keep bool
	// Unmentioned says that the field needs a rule and has none. Rival is then the field of its name that differs from it, if any.
	Unmentioned bool
	Rival       schemas.Path
}

// Explain lists the fields of a version, parents first, with their fate in another. It passes
// over those inside a value that is converted as a whole.
func (c *Converter) Explain(from, to string) (mappings []Mapping) {
	route := c.routes[[2]string{from, to}]
	if len(route) == 0 {
		return nil
	}
	var visit func(f *field)
	visit = func(f *field) {
		mappings = append(mappings, explain(f, route[1:]))
		if !f.whole() {
			for _, child := range f.below() {
				visit(child)
			}
		}
	}
	for _, f := range route[0].from.root.below() {
		if !isResourceField(f.name()) {
			visit(f)
		}
	}
	for _, name := range keyMaps {
		for _, f := range route[0].from.root.children["metadata"].children[name].below() {
			if f.rule != nil {
				visit(f)
			}
		}
	}
	return mappings
}

// whole reports whether the fields below f have no fate of their own in the other version's schema.
func (f *field) whole() bool {
	return f.role == leaf || f.loose || f.peer != nil && f.peer.loose || f.alias != nil && f.peer == nil && f != f.alias.target
}

func explain(f *field, onward []*hop) Mapping {
	m := Mapping{Field: f.fullPath(), Keep: true, Holder: f.role == parent && f.peer == nil, Unmentioned: f.unmentioned}
	if f.rival != nil {
		m.Rival = f.rival.fullPath()
	}
	m.To = m.through(f)
	for _, h := range onward {
		var next []schemas.Path
		for _, path := range m.To {
			if f := h.from.reach(path); f != nil {
				next = append(next, m.through(f)...)
			} else {
				next = append(next, path)
			}
		}
		m.To = slices.CompactFunc(next, slices.Equal)
	}
	return m
}

// reach returns the field at a path, or the one above it that is converted as a whole.
func (s side) reach(path schemas.Path) *field {
	if isKeyPath(path) {
		return s.root.children["metadata"].children[path[1].Name].keys[path[2].Name]
	}
	f := s.root
	for _, segment := range path {
		if f.whole() || f.child(segment.Name) == nil {
			break
		}
		f = f.child(segment.Name)
	}
	return f
}

// through notes what one step does to f, and returns where that takes it.
func (m *Mapping) through(f *field) (paths []schemas.Path) {
	r := f.rule
	if r == nil && f.ownedSplit() != nil {
		r = f.peer.rule
	} else if f.group != nil && len(f.group.peer.fields) > 0 {
		r = f.group.fields[0].rule
	}
	if m.Keep = m.Keep && f.keep; r != nil {
		if names, _ := r.codecs(); names != nil {
			m.Codec = cmp.Or(m.Codec, names[0])
		} else if r.Absent != nil {
			m.Codec = cmp.Or(m.Codec, "absent")
		}
		if m.Rule == nil {
			m.Rule, m.At = &r.Rule, r.at
		}
	}
	switch {
	case f.writes != nil:
		for i, target := range f.writes {
			if target.group == nil || i < target.group.named {
				paths = append(paths, target.fullPath())
			}
		}
	case f.destination() != nil:
		paths = append(paths, f.destination().fullPath())
	case f.role == part && f.scope.parent != nil && f.scope.parent.keyBy != nil:
		paths = append(paths, f.scope.parent.peer.items.fullPath())
	}
	return paths
}

// KeptField is a field of which an object has a value only in its annotations.
type KeptField struct {
	Version string
	// Field has [*] for the items of lists, and the keys of maps as they are.
	Field schemas.Path
}

// KeptFields reads an object's annotations with no rules at hand, so it can't tell which values are still live,
// nor which were copied from an object of another type.
// It passes over damaged ones, and over what is only an absence, an order or an empty parent.
func KeptFields(annotations map[string]string) (fields []KeptField) {
	r := newRun()
	defer r.release()
	budget := maxExpandedBytes
	for name, text := range annotations {
		if !strings.HasPrefix(name, v1alpha1.KeptPrefix) {
			continue
		}
		r.found, r.elements = r.found[:0], r.elements[:0]
		stored, err := r.arena.ParseString(text)
		if err != nil || !r.readEntries(stored, nil, &budget) {
			continue
		}
		for _, e := range r.found {
			if e.order || e.value.Kind() <= rawjson.Null || e.value.Kind() == rawjson.Object && e.value.Len() == 0 {
				continue
			}
			kept := KeptField{Version: strings.Clone(stored.Get("from").Text())}
			for _, next := range e.path {
				if next.item {
					kept.Field = kept.Field.Each()
				} else {
					kept.Field = kept.Field.Child(strings.Clone(next.name))
				}
			}
			fields = append(fields, kept)
		}
	}
	slices.SortFunc(fields, func(a, b KeptField) int {
		return cmp.Or(strings.Compare(a.Version, b.Version), strings.Compare(a.Field.String(), b.Field.String()))
	})
	return slices.CompactFunc(fields, func(a, b KeptField) bool { return a.Version == b.Version && slices.Equal(a.Field, b.Field) })
}
