package check

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// keptMetadata returns the labels and annotations whose values are kept. convert.KeptFields passes over those, as it
// has no rules to tell them from forged ones.
func (r *route) keptMetadata(annotations map[string]string) (fields []convert.KeptField) {
	if !slices.ContainsFunc(r.ruled, func(m ruledField) bool { return m.Field[0].Name == "metadata" }) {
		return nil
	}
	reader := kept.Reader{Budget: kept.MaxExpandedBytes}
	defer reader.Release()
	for name, text := range annotations {
		if !kept.Is(name) {
			continue
		}
		a := kept.Parse(text)
		reader.Read(a, func(e kept.Entry) bool {
			if len(e.Path) == 3 && e.Path[0].Name == "metadata" && e.Value != nil {
				var path schemas.Path
				for _, element := range e.Path {
					path = path.Child(strings.Clone(element.Name))
				}
				fields = append(fields, convert.KeptField{Version: strings.Clone(a.From), Field: path})
			}
			return true
		})
	}
	return fields
}
