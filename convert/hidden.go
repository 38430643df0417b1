package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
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

// Hidden lists the live values that an object has only in its annotations, and those that other versions' defaults would put there.
func (c *Converter) Hidden(object []byte) (values []Hidden, err error) {
	r := newRun()
	defer r.release()
	in, err := r.arena.Parse(object)
	if err != nil {
		return nil, err
	}
	_, own := splitAPIVersion(in.Get("apiVersion").Text())
	for _, other := range c.crd.Versions {
		route := c.routes[[2]string{other.Name, own}]
		if len(route) == 0 {
			continue
		}
		// The entries of a round trip are read, and not the object's, which may be dead or forged.
		there, err := r.convert(c, in, other.Name)
		if err != nil {
			return nil, err
		}
		plain, err := rawjson.DecodeResource(there.AppendJSON(nil))
		if err != nil {
			return nil, err
		}
		r.follow(c, route, constant(other.WithDefaults(plain)), true)
		for i := range r.kept {
			if e := &r.kept[i]; e.hop == route[0] && e.value.Kind() > rawjson.Null && !e.order {
				values = append(values, r.hidden(e, route)...)
			}
		}
	}
	return values, nil
}

func (r *run) hidden(e *entry, route []*hop) []Hidden {
	var content []byte
	path, stray := make(schemas.Path, len(e.path)), false
	f := e.hop.from.root
	for i, next := range e.path {
		if path[i] = (schemas.Segment{Name: next.name}); next.item {
			path[i] = schemas.Segment{Each: true}
		}
		stray = stray || f != nil && f.role == collection && i == e.anchor
		content, f = rawjson.AppendQuote(content, path[i].Name), f.child(next.name)
	}
	value := Hidden{Version: e.hop.from.version.Name, Field: path, At: path, LeftOut: true, Content: string(content)}
	switch {
	case stray:
		value.At = path[:e.anchor+1]
	case e.guard != "" && f != nil && f.peer != nil && f.peer.unpack != nil:
		whole := f.peer.unpack(r, r.withoutDefaults(f, e.value))
		return followHidden(r.unshown(value, f.peer, whole), route[1:])
	case e.guard != "" || f != nil && f.role == parent && f.peer != nil:
		return nil // it shows, in another form
	}
	value.Content = string(e.value.AppendCanonical(content))
	return followHidden([]Hidden{value}, route)
}

// unshown returns the parts of an unpacked value that f can't express.
func (r *run) unshown(packed Hidden, f *field, v *rawjson.Value) (parts []Hidden) {
	part := func(leftOut bool, name string, v *rawjson.Value) Hidden {
		content := rawjson.AppendQuote([]byte(packed.Content), name)
		return Hidden{packed.Version, packed.Field, leftOut, f.fullPath(), string(v.AppendCanonical(content))}
	}
	switch {
	case v.Kind() <= rawjson.Null || r.showsAll(f, v):
		return nil
	case r.trim(f, v) == nil:
		return []Hidden{part(true, "", v)}
	}
	for _, m := range v.Members() {
		if child := f.child(m.Name); child != nil {
			parts = append(parts, r.unshown(packed, child, m.Value)...)
		} else if !f.node.KeepsUnknown() || !finite(m.Value) {
			parts = append(parts, part(false, m.Name, m.Value))
		}
	}
	return parts
}

// followHidden moves the At of each value along a route.
func followHidden(values []Hidden, route []*hop) []Hidden {
	for _, h := range route {
		var next []Hidden
		for _, v := range values {
			fields, exact := h.from.root.counterparts(v.At)
			for _, f := range fields {
				v.At, v.LeftOut = f.fullPath(), v.LeftOut && exact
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

// counterparts returns where the value at a path goes, or, if not exact, where its nearest parent does.
func (f *field) counterparts(path schemas.Path) (fields []*field, exact bool) {
	for _, s := range path {
		if f.role == leaf {
			return fields, true
		}
		if f = f.child(s.Name); f == nil {
			return fields, false
		}
		if exact = f.destination() != nil || f.writes != nil; f.writes != nil {
			fields = slices.Clone(f.writes)
		} else if exact {
			fields = []*field{f.destination()}
		}
	}
	return fields, exact
}
