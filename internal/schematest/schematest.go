// Package schematest makes schemas and objects from YAML, for tests. It panics on a mistake.
package schematest

import (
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

// Version returns a v1 whose spec has the given properties, in flow style.
func Version(properties string) *schemas.Version {
	crd, problems := schemas.New(Decode[*apiextensionsv1.CustomResourceDefinition](`{spec: {group: example.com, names: {kind: K, plural: ks}, versions: [
{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` + properties + `}}}}}}]}}`))
	if crd == nil {
		panic(problems.Err())
	}
	return crd.Versions[0]
}
