package convert

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	validationfield "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// A rule can name one label or annotation, a key. Those are all that a conversion may change in metadata.

var keyMaps = []string{"annotations", "labels"}

func isKeyPath(path schemas.Path) bool {
	return len(path) == 3 && path[0].Name == "metadata" && slices.Contains(keyMaps, path[1].Name) && !path[2].Each
}

func isOwnKey(name string) bool {
	return len(validation.IsQualifiedName(name)) == 0 && !strings.HasPrefix(name, v1alpha1.KeptPrefix)
}

func readKeyPath(path schemas.Path, at *validationfield.Path, problems *schemas.Problems) schemas.Path {
	if !isOwnKey(path[2].Name) {
		problems.Add(at, path[2].Name+" can't be the name of a label or an annotation of yours", "write it like example.com/name")
		return nil
	}
	return path
}

func (r *rule) checkKeys(problems *schemas.Problems) {
	if !r.twoSided() || r.Alias || r.Absent != nil || r.Split != nil || r.Wrap != "" || r.Fields != nil {
		problems.Add(r.at, "a label or an annotation converts to one field, with no alias, absent, split, wrap or fields", "give from, to, and at most a codec such as text")
	}
}

// key returns the field of a label or an annotation, and makes it if need be.
func (s side) key(path schemas.Path) *field {
	holder, name := s.root.children["metadata"].children[path[1].Name], path[2].Name
	if holder.keys == nil {
		holder.keys = map[string]*field{}
	}
	if holder.keys[name] == nil {
		holder.keys[name] = newField(holder.node.Items, holder, append(slices.Clip(holder.path), name))
		holder.keys[name].isKey = true
	}
	return holder.keys[name]
}

// shadows are the keys that a group writes, in the version that it reads. What a user has put there would be overwritten.
func (l *linker) shadows(g *group) (fields []*field) {
	own := l.from
	if g.holder.within(l.to.root) {
		own = l.to
	}
	for _, f := range g.peer.fields[:g.peer.named] {
		if f.isKey {
			fields = append(fields, own.key(f.fullPath()))
		}
	}
	return fields
}

// fitsKey is false for a value with which the API server would fail the conversion.
func fitsKey(f *field, v *rawjson.Value) bool {
	return v.Kind() == rawjson.String && len(v.Literal()) <= roomForText && (f.parent.name() != "labels" || len(validation.IsValidLabelValue(v.Text())) == 0)
}

func sizeOf(annotations []rawjson.Member) (size int) {
	for _, m := range annotations {
		size += len(m.Name) + len(m.Value.Text())
	}
	return size
}

// roomForText is what annotations may fill before a value is better kept, and compressed.
const roomForText = annotationLimit * 3 / 4

// putKey sets a key, or with nil removes it. A value that can't go there is left out.
func (r *run) putKey(s *scope, f *field, v *rawjson.Value) {
	if v != nil && (!fitsKey(f, v) || sizeOf(s.out.At(annotationsPath).Members())+len(v.Text()) > roomForText) {
		v = nil
	}
	if had := s.out.At(f.path) != nil; had || v != nil {
		if s.out = r.arena.Set(s.out, f.path, v); s.out.At(f.parent.path).Len() == 0 {
			s.out = r.arena.Set(s.out, f.parent.path, nil)
		}
	}
}

// namesKey reports whether an entry is of a key that the rules name. h is nil for no rules.
func (h *hop) namesKey(e entry) bool {
	if h == nil || len(e.path) != 3 || e.path[0].name != "metadata" || !slices.Contains(keyMaps, e.path[1].name) {
		return false
	}
	return h.to.root.children["metadata"].children[e.path[1].name].keys[e.path[2].name] != nil
}

// object returns one of some members, or nil for none.
func (r *run) object(members []rawjson.Member) *rawjson.Value {
	if len(members) == 0 {
		return nil
	}
	object := r.arena.Container(rawjson.Object, len(members))
	for _, m := range members {
		object.Append(m.Name, m.Value)
	}
	return object
}
