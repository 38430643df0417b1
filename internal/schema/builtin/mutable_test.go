package builtin

import (
	"strings"
	"testing"

	"github.com/crdferry/ferry/schemas"
)

func TestTheTablesOfMutableFieldsNameRealOnes(t *testing.T) {
	for _, table := range []map[string]string{mutable, exceptions} {
		for resource, paths := range table {
			crd, _ := schemas.New(Definition(resource))
			for _, text := range strings.Fields(paths) {
				path, err := schemas.ParsePath(text)
				if err != nil || crd.Versions[0].Root.Find(path) == nil {
					t.Errorf("%s has no field %s", resource, text)
				}
			}
		}
	}
}

func TestAPodLabelThatTheSelectorNamesIsImmutable(t *testing.T) {
	stored := map[string]any{"spec": map[string]any{"selector": map[string]any{
		"matchLabels":      map[string]any{"team": "red"},
		"matchExpressions": []any{map[string]any{"key": "tier", "operator": "Exists"}},
	}}}
	for label, want := range map[string]bool{"team": false, "tier": false, "other": true} {
		path, _ := schemas.ParsePath("spec.template.metadata.labels." + label)
		if Mutable("deployments.apps", path, stored) != want {
			t.Errorf("whether %s may change should be %t", label, want)
		}
	}
}
