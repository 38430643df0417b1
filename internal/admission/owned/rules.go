package owned

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// touchedIn returns whether a path of a version leads to, or into, a field of some kind, and to none that is let go.
func touchedIn(
	converter *convert.Converter, version *schemas.Version, kind func(convert.Mapping) bool,
) func(fieldpath.Path) bool {
	var touched, letGo []schemas.Path
	note := func(mapping convert.Mapping, fields ...schemas.Path) {
		if !mapping.Keep {
			letGo = append(letGo, fields...)
		} else if kind(mapping) {
			touched = append(touched, fields...)
		}
	}
	for _, other := range converter.CRD().Versions {
		for _, mapping := range converter.Explain(version.Name, other.Name) {
			note(mapping, mapping.Field)
		}
		for _, mapping := range converter.Explain(other.Name, version.Name) {
			note(mapping, mapping.To...)
			if inMetadata(mapping.Field) {
				note(mapping, mapping.Field)
			}
		}
	}
	return func(path fieldpath.Path) bool {
		var own schemas.Path
		for _, next := range path {
			own = append(own, segmentOf(next))
		}
		overlaps := func(field schemas.Path) bool { return field.Covers(own) || own.Covers(field) }
		return slices.ContainsFunc(touched, overlaps) && !slices.ContainsFunc(letGo, overlaps)
	}
}

// recodes says that a rule does more than move a field. Only such a value can be lost in pruning.
func recodes(mapping convert.Mapping) bool {
	isAlias := mapping.Rule != nil && mapping.Rule.Alias
	return mapping.Codec != "" || isAlias || inMetadata(mapping.Field)
}

func hides(mapping convert.Mapping) bool { return len(mapping.To) == 0 && !mapping.Holder }

// outlivesEdits says that the other version keeps its paths when the value is edited.
func outlivesEdits(mapping convert.Mapping) bool { return mapping.Codec == "list" }

func inMetadata(path schemas.Path) bool { return path[0].Name == "metadata" }

// packs says that pruning takes apart in one version what is one value in the other.
func packs(mapping convert.Mapping) bool { return mapping.Codec == "list" || mapping.Codec == "text" }
