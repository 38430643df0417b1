package engine

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Hidden is a value of another version of which an object's own version shows nothing.
type Hidden struct {
	// Version and Field say whose value it is.
	Version string
	Field   schemas.Path
	// LeftOut says that the field has a counterpart, which can't express this value.
	LeftOut bool
	// At is that counterpart, or else the counterpart of the nearest parent that has one.
	At schemas.Path
	// Content is equal for equal values, whichever items of lists hold them.
	Content string
}

// HiddenOn converts an object along a route, and returns the values that the first hop hides.
func (r *Run) HiddenOn(p *plan.Plan, route []*plan.Hop, in *rawjson.Value) (values []Hidden) {
	r.follow(p, route, in, true)
	for i := range r.made {
		if e := &r.made[i]; e.hop == route[0] && e.Value.Kind() > rawjson.Null && !e.Order {
			values = append(values, r.hidden(e, route)...)
		}
	}
	return values
}

// PathOf has [*] for the items of lists, and the keys of maps as they are.
func PathOf(e kept.Entry) (path schemas.Path) {
	for _, next := range e.Path {
		if next.Item {
			path = append(path, schemas.Segment{Each: true})
		} else {
			path = append(path, schemas.Segment{Name: strings.Clone(next.Name)})
		}
	}
	return slices.Clip(path)
}

func (r *Run) hidden(e *entry, route []*plan.Hop) []Hidden {
	path, f, anchor := PathOf(e.Entry), e.fieldAt(len(e.Path)), e.fieldAt(e.Anchor)
	var content []byte
	for _, segment := range path {
		content = rawjson.AppendQuote(content, segment.Name)
	}
	value := Hidden{Version: e.hop.From.Version.Name, Field: path, At: path, LeftOut: true, Content: string(content)}
	switch {
	case anchor != nil && anchor.Role == plan.Collection && e.Anchor < len(path): // a stray
		value.At = path[:e.Anchor+1]
	case e.Guard != "" && f != nil && f.Inner != nil:
		return followHidden(r.hiddenInside(value, f, r.digests.WithoutDefaults(f, e.Value)), route[1:])
	case e.Guard != "" && f != nil && f.Counterpart != nil && f.Counterpart.Unpack != nil:
		whole := f.Counterpart.Unpack(&r.Work, r.digests.WithoutDefaults(f, e.Value))
		return followHidden(trimmer{&r.digests}.unshown(value, f.Counterpart, whole), route[1:])
	case e.Guard != "" || f != nil && f.Role == plan.Parent && f.Counterpart != nil:
		return nil // it shows, in another form
	}
	value.Content = string(e.Value.AppendCanonical(content))
	return followHidden([]Hidden{value}, route)
}

// hiddenInside returns the parts of a value that the rules below f show nothing of.
func (r *Run) hiddenInside(whole Hidden, f *plan.Field, v *rawjson.Value) (parts []Hidden) {
	for _, e := range r.keptInside(f, v).entries {
		if e.Guard == "" && !e.Order && e.Value.Kind() > rawjson.Null && !rawjson.Equal(e.Value, plan.EmptyObject) {
			content := rawjson.AppendQuote([]byte(whole.Content), PathOf(e.Entry).String())
			content = e.Value.AppendCanonical(content)
			parts = append(parts, Hidden{whole.Version, whole.Field, false, f.Counterpart.FullPath(), string(content)})
		}
	}
	return parts
}

// unshown returns the parts of an unpacked value that f can't express.
func (t trimmer) unshown(packed Hidden, f *plan.Field, v *rawjson.Value) (parts []Hidden) {
	part := func(leftOut bool, name string, v *rawjson.Value) Hidden {
		content := rawjson.AppendQuote([]byte(packed.Content), name)
		return Hidden{packed.Version, packed.Field, leftOut, f.FullPath(), string(v.AppendCanonical(content))}
	}
	switch {
	case v.Kind() <= rawjson.Null || t.showsAll(f, v):
		return nil
	case t.trim(f, v) == nil:
		return []Hidden{part(true, "", v)}
	}
	for _, m := range v.Members() {
		if child := f.Child(m.Name); child != nil {
			parts = append(parts, t.unshown(packed, child, m.Value)...)
		} else if !f.Node.KeepsUnknown() || !isJSON(m.Value) {
			parts = append(parts, part(false, m.Name, m.Value))
		}
	}
	return parts
}

// followHidden moves the At of each value along a route.
func followHidden(values []Hidden, route []*plan.Hop) []Hidden {
	for _, h := range route {
		var next []Hidden
		for _, v := range values {
			fields, exact := counterparts(h.From.Root, v.At)
			for _, f := range fields {
				v.At, v.LeftOut = f.FullPath(), v.LeftOut && exact
				next = append(next, v)
			}
			if fields == nil {
				v.At, v.LeftOut = nil, false
				next = append(next, v)
			}
		}
		values = next
	}
	return values
}

// counterparts returns where the value at a path below f goes, or, if not exact, where its nearest parent does.
func counterparts(f *plan.Field, path schemas.Path) (fields []*plan.Field, exact bool) {
	for _, segment := range path {
		if f.Role == plan.Leaf {
			return fields, true
		}
		f = f.Child(segment.Name)
		switch {
		case f == nil:
			return fields, false
		case f.Writes != nil:
			fields = slices.Clone(f.Writes)
		case f.Destination() != nil:
			fields = []*plan.Field{f.Destination()}
		}
		exact = f.Writes != nil || f.Destination() != nil
	}
	return fields, exact
}
