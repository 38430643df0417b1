package ferrytest_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/ferrytest"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

// recorder stands in for the t of a test.
type recorder struct {
	testing.TB
	errors []string
}

func (*recorder) Helper()             {}
func (*recorder) Log(...any)          {}
func (r *recorder) Error(args ...any) { r.errors = append(r.errors, fmt.Sprint(args...)) }

func ExampleCheck() {
	t := &recorder{}
	ferrytest.Check(t, os.DirFS("../examples/backup"), ferrytest.Options{Strict: true})
	fmt.Println(len(t.errors), "errors")
	// Output: 0 errors
}

func TestACodecThatIsNotPureFails(t *testing.T) {
	var calls atomic.Int64
	files := fstest.MapFS{"all.yaml": {Data: []byte(schematest.CRD("a: {type: string}", "a: {type: integer}") + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
  spec: {steps: [{from: v1, to: v2, rules: [{from: spec.a, to: spec.a, func: f}]}]}}`)}}
	for want, funcs := range map[string][]convert.Func{
		"no Go function": nil,
		`"pure"`: {
			convert.NewFunc("f", func(string) (int64, error) { return calls.Add(1), nil }, func(int64) (string, error) {
				return "", nil
			}),
		},
	} {
		r := &recorder{}
		ferrytest.Check(r, files, ferrytest.Options{Funcs: funcs})
		if !strings.Contains(fmt.Sprint(r.errors), want) {
			t.Errorf("want %s, got %v", want, r.errors)
		}
	}
}

func TestAnItemsDefaultThatTheSingleValueLacksIsNoFinding(t *testing.T) {
	crd := schematest.CRD(
		"disk: {type: object, properties: {size: {type: integer}}}",
		`disks: {type: array, items: {type: object, properties: {
  index: {type: string, default: "0"}, size: {type: integer}}}}`)
	files := fstest.MapFS{"all.yaml": {Data: []byte(crd + `---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [{from: spec.disk, to: spec.disks, list: first}]}]}}`)}}
	ferrytest.Check(t, files, ferrytest.Options{Strict: true})
}
