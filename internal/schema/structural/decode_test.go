package structural_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

var (
	decode = schematest.Decode[map[string]any]
	root   = schematest.Version(`days: {type: integer},
template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}`).Root
)

func TestDecode(t *testing.T) {
	for _, c := range []struct{ object, want, unknown string }{
		{"spec: {days: null, weeks: 1}", "spec: {}", "[spec.weeks]"},
		{"metadata: {name: a, colour: red}", "metadata: {name: a}", "[metadata.colour]"},
		{
			"spec: {template: {free: 1, metadata: {name: a, colour: red}}}",
			"spec: {template: {free: 1, metadata: {name: a}}}", "[spec.template.metadata.colour]",
		},
	} {
		object := decode(c.object)
		unknown, err := structural.Decode(object, root.Structural)
		if diff := cmp.Diff(decode(c.want), object); diff != "" || fmt.Sprint(unknown) != c.unknown || err != nil {
			t.Errorf("%s: got %v and %v (-want +got):\n%s", c.object, unknown, err, diff)
		}
	}
}

func TestMalformedMetadataOfAnEmbeddedResourceFails(t *testing.T) {
	for text, valid := range map[string]bool{
		"spec: {template: {metadata: {labels: {a: b}}}}": true,
		"spec: {template: {metadata: {labels: [a]}}}":    false,
	} {
		_, err := structural.Decode(decode(text), root.Structural)
		if ok := structural.Coerce(decode(text), root.Structural, false); ok != valid || (err == nil) != valid {
			t.Errorf("%s: got %t and %v", text, ok, err)
		}
	}
}
