package plan

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// What the API server does to a value between two conversions, foreseen on raw JSON.

// HasDefault reports whether f has one in its own version.
func (f *Field) HasDefault() bool { return f.Node.Structural.Default.Object != nil }

// OwnDefault is that of f's own version, or nil.
func (f *Field) OwnDefault() *rawjson.Value {
	if !f.HasDefault() {
		return nil
	}
	return Constant(f.Node.Structural.Default.Object)
}

// Pruned reports whether a value is absent, or is a null that the API server would remove.
func (f *Field) Pruned(v *rawjson.Value) bool {
	return v == nil || v.Kind() == rawjson.Null && !f.Nullable() && !f.isTreeItem()
}

// isTreeItem reports whether f also stands for the schemaless items of deeper levels, whose nulls are stored.
func (f *Field) isTreeItem() bool { return f.IsScope() && f.Parent != nil && f.Parent.Loose }

// Completed undoes the pruning of server-side apply, whose objects lack their defaults and have null for each container
// that was emptied. It returns v itself if nothing changes.
func (w *Work) Completed(f *Field, v *rawjson.Value) *rawjson.Value {
	switch {
	case f == nil:
		return v
	case f.Pruned(v) && f.HasDefault():
		v = f.OwnDefault()
	case v != nil && f.Pruned(v) && !f.IsScalar():
		v = w.Arena.Container(f.ContainerKind(), 0)
	}
	if v.Kind() != f.ContainerKind() || f.Is(schemas.Any) {
		return v
	}
	return w.withMembers(v, f.Node.FieldNames(), func(name string, member *rawjson.Value) *rawjson.Value {
		return w.Completed(f.Child(name), member)
	})
}

// Filled returns v with the ith of each of its defaults, or the last. It is v itself if none applies.
func (w *Work) Filled(n *Fills, v *rawjson.Value, i int) *rawjson.Value {
	if n == nil {
		return v
	}
	if v == nil && n.Values != nil {
		v = n.Values[min(i, len(n.Values)-1)]
	}
	if v.Kind() < rawjson.Object {
		return v
	}
	return w.withMembers(v, n.names, func(name string, member *rawjson.Value) *rawjson.Value {
		return w.Filled(n.Member(name), member, i)
	})
}

// withMembers changes each member of a container, and each of some names that an object lacks.
func (w *Work) withMembers(
	v *rawjson.Value, names []string, change func(name string, member *rawjson.Value) *rawjson.Value,
) *rawjson.Value {
	out, changed := w.Arena.Container(v.Kind(), v.Len()), false
	for _, m := range v.Members() {
		now := change(m.Name, m.Value)
		out.Append(m.Name, now)
		changed = changed || now != m.Value
	}
	for _, name := range names {
		if v.Kind() != rawjson.Object || v.Get(name) != nil {
			continue
		}
		if added := change(name, nil); added != nil {
			out.Append(name, added)
			changed = true
		}
	}
	if changed {
		return out
	}
	return v
}
