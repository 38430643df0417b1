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
