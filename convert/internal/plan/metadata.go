package plan

import (
	"slices"

	utilvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// A rule can name one label or annotation. Those are all that a conversion may change in metadata.

// MetadataMaps are the fields of metadata whose keys a rule can name.
var MetadataMaps = []string{"annotations", "labels"}

// AnnotationsPath leads to them from an object's root.
var AnnotationsPath = []string{"metadata", "annotations"}

// RoomForText is what annotations may fill before a value is better kept, and compressed.
const RoomForText = kept.Limit * 3 / 4

// IsResourceField reports whether a field at an object's root is Kubernetes' and not the schema author's.
func IsResourceField(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

// InMetadata reports whether a path is that of one label or annotation.
func InMetadata(path schemas.Path) bool {
	return len(path) == 3 && path[0].Name == "metadata" && slices.Contains(MetadataMaps, path[1].Name) && !path[2].Each
}

// MetadataMap returns the field of one of MetadataMaps.
func (s Side) MetadataMap(name string) *Field { return s.Root.Children["metadata"].Children[name] }

func (f *Field) named(name string) *Field {
	if f.Named == nil {
		f.Named = map[string]*Field{}
	}
	if f.Named[name] == nil {
		f.Named[name] = NewField(f.Node.Items, f, append(slices.Clip(f.Path), name))
		f.Named[name].InMetadata = true
	}
	return f.Named[name]
}

// FitsMetadata is false for a label or an annotation with which the API server would fail the conversion.
func (f *Field) FitsMetadata(v *rawjson.Value) bool {
	return v.Kind() == rawjson.String && len(v.Literal()) <= RoomForText &&
		(f.Parent.Name() != "labels" || len(utilvalidation.IsValidLabelValue(v.Text())) == 0)
}
