// Package schematest makes schemas and objects from YAML, for tests. It panics on a mistake.
package schematest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/schemas"
)

// Decode reads YAML as the API server would.
func Decode[T any](text string) (value T) {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(converted, &value)
	}
	if err != nil {
		panic(err)
	}
	return value
}

// CRD returns the text of one whose versions, from v1 on, have a spec with the given properties, in flow style.
// The last is stored.
func CRD(specs ...string) string {
	var versions string
	for i, properties := range specs {
		versions += fmt.Sprintf(
			"{name: v%d, served: true, storage: %t, "+
				"schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}},",
			i+1, i == len(specs)-1, properties)
	}
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ks.example.com},
spec: {group: example.com, scope: Namespaced, names: {kind: K, plural: ks}, versions: [` + versions + "]}}\n"
}

// Parse returns the schemas of a CRD.
func Parse(text string) *schemas.CRD {
	crd, problems := schemas.New(Decode[*apiextensionsv1.CustomResourceDefinition](text))
	if crd == nil {
		panic(problems.Err())
	}
	return crd
}

// Corpus returns the path of a real CRD, or skips the test.
func Corpus(t testing.TB, name string) string {
	if os.Getenv("FERRY_CORPUS") == "" {
		t.Skip("FERRY_CORPUS doesn't name a folder of real CRDs")
	}
	return filepath.Join(os.Getenv("FERRY_CORPUS"), name)
}

// Slow skips a test that takes many seconds, in make test-quick.
func Slow(t testing.TB) {
	if testing.Short() {
		t.Skip("it is too slow for -short")
	}
}

// Version returns a v1 whose spec has the given properties, in flow style.
func Version(properties string) *schemas.Version { return Parse(CRD(properties)).Versions[0] }
