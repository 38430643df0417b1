package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// putInMetadata sets a label or an annotation, or with nil removes it. A value that can't go there is left out.
func (s *scope) putInMetadata(f *plan.Field, v *rawjson.Value) {
	if v != nil && (!f.FitsMetadata(v) || !hasRoom(s.out, len(v.Text()))) {
		v = nil
	}
	if v == nil && s.out.At(f.Path) == nil {
		return
	}
	s.out = s.Arena.Set(s.out, f.Path, v)
	if s.out.At(f.Parent.Path).Len() == 0 {
		s.out = s.Arena.Set(s.out, f.Parent.Path, nil)
	}
}

// hasRoom reports whether an object's annotations can take more text.
func hasRoom(object *rawjson.Value, bytes int) bool {
	return kept.Size(object.At(plan.AnnotationsPath).Members())+bytes <= plan.RoomForText
}

// mayRestore reports whether a path lies outside metadata, or is that of a label or an annotation that a rule names.
func mayRestore(h *plan.Hop, path []kept.Element) bool {
	if len(path) == 3 && path[0].Name == "metadata" && slices.Contains(plan.MetadataMaps, path[1].Name) {
		return h.To.MetadataMap(path[1].Name).Named[path[2].Name] != nil
	}
	return !plan.IsResourceField(path[0].Name)
}

// object returns one of some members, or nil for none.
func (r *Run) object(members []rawjson.Member) (object *rawjson.Value) {
	for _, m := range members {
		object = r.Arena.Add(object, []string{m.Name}, m.Value)
	}
	return object
}
