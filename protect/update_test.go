package protect

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// oneInstance yields an object, and then perhaps an error.
type oneInstance struct {
	object string
	err    error
}

func (oneInstance) List(
	context.Context, schema.GroupVersionResource, string, metav1.ListOptions,
) (*metav1.PartialObjectMetadataList, error) {
	return &metav1.PartialObjectMetadataList{Items: make([]metav1.PartialObjectMetadata, 1)}, nil
}

func (o oneInstance) Scan(context.Context, schema.GroupVersionResource) iter.Seq2[map[string]any, error] {
	return func(yield func(map[string]any, error) bool) {
		if yield(schematest.Decode[map[string]any](o.object), nil) && o.err != nil {
			yield(nil, o.err)
		}
	}
}

// TestUpdatesThatAClusterCantBeMadeToShow has what tests/e2e can't set up: today's API server
// creates no CRD with spec.preserveUnknownFields, though it still serves old ones.
func TestUpdatesThatAClusterCantBeMadeToShow(t *testing.T) {
	crd := func(legacy, properties string) *apiextensionsv1.CustomResourceDefinition {
		return schematest.Decode[*apiextensionsv1.CustomResourceDefinition](`spec: {group: example.com, names: ` +
			`{kind: K, plural: ks}, preserveUnknownFields: ` + legacy +
			`, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: ` +
			`object, properties: {` + properties + `}}}}]}`)
	}
	const size = "size: {type: integer}"
	for name, c := range map[string]struct {
		old, updated *apiextensionsv1.CustomResourceDefinition
		scanner      oneInstance
		want         string
	}{
		"pruning turned on": {
			crd("true", size), crd("false", size), oneInstance{object: "{metadata: {name: a}, size: 1, colour: red}"},
			"pruning is turned on, and a holds [colour]",
		},
		"with nothing to prune": {crd("true", size), crd("false", size), oneInstance{object: "{size: 1}"}, ""},
		"a scan that doesn't finish": {
			crd("false", size), crd("false", ""), oneInstance{"{}", errors.New("too slow")},
			"(too slow); in v1, size is removed",
		},
	} {
		got := CheckUpdate(background, c.scanner, c.old, c.updated, nil).Objection
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
