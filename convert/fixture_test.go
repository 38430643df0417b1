package convert_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

type fixture struct {
	crd       *schemas.CRD
	doc       *v1alpha1.Conversion
	converter *convert.Converter
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fromYAML[T any](text string) *T {
	value := new(T)
	return must(value, yaml.Unmarshal([]byte(text), value))
}

// length is a codec that loses much, fails, and panics.
var length = convert.NewFunc("length", func(text string) (int, error) {
	return 10 / len(text), nil
}, func(n int) (string, error) {
	if n < 1 || n > 10 {
		return "", errors.New("out of range")
	}
	return strings.Repeat("x", 10/n), nil
})

func compile(crdText, docText string) (*fixture, schemas.Problems) {
	crd, problems := schemas.New(fromYAML[apiextensionsv1.CustomResourceDefinition](crdText))
	f := &fixture{crd: must(crd, problems.Err()), doc: fromYAML[v1alpha1.Conversion](docText)}
	f.converter, problems = convert.Compile(crd, f.doc, length)
	return f, problems
}

// jobs is the CRD of three versions in testdata.
var jobs = sync.OnceValue(func() *fixture {
	f, problems := compile(string(must(os.ReadFile("testdata/crd.yaml"))),
		string(must(os.ReadFile("testdata/conversion.yaml"))))
	return must(f, problems.Err())
})

func twoVersions(v1, v2, rules string) (*fixture, schemas.Problems) {
	return chain([]string{v1, v2}, rules)
}

// chain compiles the rules of each step from v1 on, between specs given by their properties.
// S, I and B stand for scalar schemas.
func chain(specs []string, rules ...string) (*fixture, schemas.Problems) {
	short := strings.NewReplacer(": S", ": {type: string}", ": I", ": {type: integer}", ": B", ": {type: boolean}")
	var versions, steps string
	for i, properties := range specs {
		versions += fmt.Sprintf(
			"{name: v%d, served: true, storage: %t, "+
				"schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}},",
			i+1, i == 1, props(short.Replace(properties)))
	}
	for i, step := range rules {
		steps += fmt.Sprintf("{from: v%d, to: v%d, rules: [%s]},", i+1, i+2, step)
	}
	return compile(
		"{metadata: {name: jobs.test.example.com}, "+
			"spec: {group: test.example.com, names: {kind: Job, plural: jobs}, versions: ["+versions+"]}}",
		"{spec: {steps: ["+steps+"]}}")
}

func decode(text []byte) object {
	var value object
	err := utiljson.Unmarshal(text, &value)
	return must(value, err)
}

// job makes an object from the YAML of its spec.
func job(version, spec string) object {
	return decode(must(yaml.YAMLToJSON(
		[]byte(`{apiVersion: test.example.com/` + version + `, kind: Job, metadata: {name: j}, spec: ` + spec + `}`))))
}

func clone(o object) object { return runtime.DeepCopyJSON(o) }

func (f *fixture) convertReport(t tester, in object, to string) (object, convert.Report) {
	t.Helper()
	text, report, err := f.converter.Convert(must(json.Marshal(in)), to)
	if err != nil {
		t.Fatalf("converting to %s: %v", to, err)
	}
	return decode(text), report
}

func (f *fixture) convert(t tester, in object, to string) object {
	t.Helper()
	out, _ := f.convertReport(t, in, to)
	return out
}

// hop converts and prunes, as the API server does.
func (f *fixture) hop(t tester, in object, to string) object {
	t.Helper()
	out := f.convert(t, in, to)
	if unknown := f.crd.Version(to).Prune(out); len(unknown) > 0 {
		t.Fatalf("%s has no fields %v", to, unknown)
	}
	return out
}

func (f *fixture) defaulted(in object) object {
	out := clone(in)
	f.crd.Version(versionOf(in)).Default(out)
	return out
}

func versionOf(o object) string {
	return strings.TrimPrefix(o["apiVersion"].(string), "test.example.com/")
}

func annotations(o object) object {
	metadata, _ := o["metadata"].(object)
	found, _ := metadata["annotations"].(object)
	return found
}

func isKept(name string, _ any) bool { return strings.HasPrefix(name, v1alpha1.KeptPrefix) }

func kept(o object) object {
	found := maps.Clone(annotations(o))
	maps.DeleteFunc(found, func(name string, value any) bool { return !isKept(name, value) })
	return found
}

// visible is an object without its kept values.
func visible(o object) object {
	o = clone(o)
	maps.DeleteFunc(annotations(o), isKept)
	if len(annotations(o)) == 0 {
		delete(o["metadata"].(object), "annotations")
	}
	return o
}

func equal(t tester, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) recompile() {
	converter, problems := convert.Compile(f.crd, f.doc, length)
	f.converter = must(converter, problems.Err())
}
