package config

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/schemas"
)

// reportUnserved reports the versions that the API server may still ask for, though no client can, and that no step
// reaches. None is an error, as such a document converts all that is served. Compile reports the served ones.
func (c compiler) reportUnserved(source *manifest.Document, r *Resource) {
	s := c.snapshot
	for _, v := range slices.DeleteFunc(r.Unreached(), func(v *schemas.Version) bool { return v.Served }) {
		stored := c.storedInFile(source.Name, v.Name)
		why := "objects may be stored in it, or name it in their managedFields"
		if stored {
			why = "is in status.storedVersions"
		}
		finding := source.Finding(specPath.Child("steps"),
			fmt.Sprintf("no step reaches version %s, which isn't served, but %s", v.Name, why),
			fmt.Sprintf("add a step for %s, as webhook scaffold does: a CRD isn't pointed at Ferry without one",
				v.Name))
		switch outcome := s.Outcomes[Key{conversionKind, source.Name}]; {
		case c.live != nil:
			s.Drift, outcome.Drift = append(s.Drift, finding), append(outcome.Drift, finding)
		case stored:
			s.Unreadable = append(s.Unreadable, finding)
		default:
			s.Warnings = append(s.Warnings, finding)
		}
	}
}

func (d *Documents) storedInFile(crd, version string) bool {
	if d.crds[crd] == nil {
		return false
	}
	definition, _ := readCRD(d.crds[crd]) // its mistakes are reported where its schemas are read
	return definition.Written != nil && slices.Contains(definition.Written.Status.StoredVersions, version)
}
