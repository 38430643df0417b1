package convert

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Server-side apply converts objects that it has pruned. They lack their defaults, and have null for each container
// that was emptied. It removes for good whatever gives nothing, so a rule that fails gets a second try without that.

// completed returns v with the defaults of its own version and without those nulls. It is v itself if nothing changes.
func (r *run) completed(f *field, v *rawjson.Value) *rawjson.Value {
	switch {
	case f == nil:
		return v
	case isPruned(f, v) && f.node.Structural.Default.Object != nil:
		v = f.ownDefault()
	case v != nil && isPruned(f, v) && !isScalar(f):
		v = r.arena.Container(f.containerKind(), 0)
	}
	if v.Kind() != f.containerKind() || f.is(schemas.Any) {
		return v
	}
	out, changed := r.arena.Container(v.Kind(), v.Len()), false
	for _, m := range v.Members() {
		now := r.completed(f.child(m.Name), m.Value)
		out.Append(m.Name, now)
		changed = changed || now != m.Value
	}
	for _, name := range f.node.FieldNames() {
		if child := f.children[name]; child.node.Structural.Default.Object != nil && v.Get(name) == nil {
			out.Append(name, r.completed(child, nil))
			changed = true
		}
	}
	if changed {
		return out
	}
	return v
}

// completedScope completes the fields that a group reads, if it has a value. It is nil if nothing changes.
func (r *run) completedScope(g *group, scope *rawjson.Value) (completed *rawjson.Value) {
	present := false
	for i, f := range g.guards {
		v := scope.At(f.path)
		present = present || i < g.named && v.Kind() > rawjson.Null
		if now := r.completed(f, v); now != v {
			if completed == nil {
				completed = r.arena.Snapshot(scope)
			}
			completed = r.arena.Set(completed, f.path, now)
		}
	}
	if !present {
		return nil
	}
	return completed
}

// ownDefault is that of f's own version, or nil.
func (f *field) ownDefault() *rawjson.Value {
	if value := f.node.Structural.Default.Object; value != nil {
		return constant(value)
	}
	return nil
}
