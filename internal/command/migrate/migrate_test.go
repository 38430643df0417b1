package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestManagersMoveToTheVersionThatStays(t *testing.T) {
	const shared = `same: {type: string}, l: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
  items: {type: object, required: [k], properties: {k: {type: string}, w: {type: string}}}}`
	crd := schematest.Parse(schematest.CRD("a: {type: string}, "+shared, "b: {type: string}, "+shared))
	converter, _ := convert.Compile(crd, schematest.Decode[*v1alpha1.Conversion](
		"spec: {steps: [{from: v1, to: v2, rules: [{from: spec.a, to: spec.b}]}]}"))
	entry := func(manager, version, spec string) string {
		return fmt.Sprintf(`{manager: %s, apiVersion: example.com/%s, fieldsV1: {"f:spec":{%s}}},`,
			manager, version, spec)
	}
	const a, b, same = `"f:a":{}`, `"f:b":{}`, `"f:same":{}`
	const item = `"f:l":{"k:{\"k\":\"p\"}":{".":{},"f:k":{},"f:w":{}}}`
	for reason, c := range map[string]struct {
		converter     *convert.Converter
		entries, want string
	}{
		"nothing is stale":         {converter, entry("m", "v2", b), ""},
		"a field follows its rule": {converter, entry("m", "v1", a), entry("m", "v2", b)},
		"an item goes by its key":  {converter, entry("m", "v1", item), entry("m", "v2", item)},
		"one manager's entries merge": {
			converter, entry("m", "v2", same) + entry("m", "v1", a), entry("m", "v2", b+","+same),
		},
		"two managers' don't": {
			converter, entry("m", "v2", same) + entry("o", "v1", a), entry("m", "v2", same) + entry("o", "v2", b),
		},
		"with no rules, equal paths stay": {nil, entry("m", "v1", a+","+same), entry("m", "v2", same)},
		"a removed version is stale too":  {converter, entry("m", "v0", same), entry("m", "v2", same)},
		"an empty entry clears the list":  {nil, entry("m", "v1", a), "{}"},
	} {
		resource := func(entries string) *unstructured.Unstructured {
			return &unstructured.Unstructured{Object: schematest.Decode[map[string]any](`{apiVersion: example.com/v2,
kind: K, spec: {b: x, same: x, l: [{k: p, w: x}, {k: q}]}, metadata: {managedFields: [` + entries + "]}}")}
		}
		m := &migration{crd: crd, converter: c.converter, retiring: []string{"v1"}}
		m.resource.Version = "v2"
		got, err := m.repaired(resource(c.entries))
		want := resource(c.want).GetManagedFields()
		if err != nil || len(got)+len(want) > 0 && encode(got) != encode(want) {
			t.Errorf("%s: got %s and %v, want %s", reason, encode(got), err, encode(want))
		}
	}
}

func TestOnlyAPassingErrorIsTriedAgain(t *testing.T) {
	busy, refused := apierrors.NewTooManyRequests("busy", 0), errors.New("refused")
	for _, answers := range [][]error{{nil}, {refused}, {busy, nil}, {busy, refused}, {busy, busy, busy}} {
		tries := 0
		err := retrying(t.Context(), wait.Backoff{Steps: 3}, isPassing, func(context.Context) error {
			tries++
			return answers[tries-1]
		})
		if tries != len(answers) || !errors.Is(err, answers[tries-1]) {
			t.Errorf("%v: got %v after %d tries", answers, err, tries)
		}
	}
}

func TestAnInterruptEndsThePauseBetweenTries(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	tries := 0
	err := retrying(ctx, wait.Backoff{Steps: 2, Duration: 5 * time.Second}, isPassing, func(context.Context) error {
		tries++
		interrupt()
		return apierrors.NewTooManyRequests("busy", 0)
	})
	if tries != 1 || !strings.Contains(fmt.Sprint(err), "busy") {
		t.Errorf("got %v after %d tries", err, tries)
	}
}
