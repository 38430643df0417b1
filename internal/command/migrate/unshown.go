package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/mutate"
)

// A value that was kept before its field had a rule is "unshown" until a write puts it in its counterpart.

// show puts an object's unshown values in their fields, and returns the object as it then is.
func (m *migration) show(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	fields := survey.KeptFields(m.crd, object)
	if len(fields) == 0 || m.converter != nil && len(m.state(object).Unshown()) == 0 {
		return object, nil
	}
	inStatus := slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(fields))...), func(field string) bool {
		return strings.HasPrefix(field, "status")
	})
	if inStatus && m.crd.Version(m.resource.Version).Status {
		shown, err := m.showIn(ctx, object, views.SurfaceStatus, "status")
		if err == nil {
			object = shown
		} else if !apierrors.IsForbidden(err) { // the last reading then names the values
			return nil, err
		}
	}
	return m.showIn(ctx, object, func(ctx context.Context, o, old *views.Object) *views.Object {
		return views.Tidy(views.Surface(ctx, o, old), old)
	})
}

type surfacing func(ctx context.Context, o, old *views.Object) *views.Object

// showIn writes the object or its status. Without the rules the patch changes nothing, and Ferry's admission does that.
func (m *migration) showIn(
	ctx context.Context, object *unstructured.Unstructured, surface surfacing, subresource ...string,
) (*unstructured.Unstructured, error) {
	// With its resourceVersion, the patch can't undo a write.
	unchanged := jsonpatch.NewOperation("replace", "/metadata/resourceVersion", object.GetResourceVersion())
	patch := []jsonpatch.Operation{unchanged}
	if m.converter != nil {
		state := m.state(object)
		patch = append(patch, mutate.Patch(state.Whole(), surface(ctx, state, state).Whole())...)
	}
	err := m.limiter.Wait(ctx)
	if err != nil {
		return nil, err
	}
	return m.objects.Resource(m.resource).Namespace(object.GetNamespace()).Patch(ctx, object.GetName(),
		types.JSONPatchType, []byte(encode(patch)), metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
}

func (m *migration) state(object *unstructured.Unstructured) *views.Object {
	version := m.crd.Version(object.GroupVersionKind().Version)
	state, _ := views.Read([]byte(encode(object.Object)), version, m.keepingAll, m.Conversion) // it was decoded before
	return state
}

// findUnshown reads all objects, and returns their unshown values, and the kept ones of which that can't be told.
func (m *migration) findUnshown(ctx context.Context) (unshown, unknown survey.Uses, err error) {
	resource, _ := survey.Resource(m.crd) // read has found one
	unshown, unknown = survey.Uses{}, survey.Uses{}
	list := m.objects.Resource(resource).List
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: m.PageSize}) {
		if err != nil {
			return nil, nil, fmt.Errorf("listing %s: %w", m.crd.Name, err)
		}
		for i := range page.Items {
			object := &page.Items[i]
			fields := survey.KeptFields(m.crd, object)
			if !slices.ContainsFunc(m.retiring, func(version string) bool { return fields[version] != nil }) {
				continue
			}
			found := m.unshownIn(ctx, object)
			if found == nil {
				unknown.Add(object, fields)
			}
			unshown.Add(object, found)
		}
	}
	return unshown, unknown, ctx.Err()
}

// unshownIn returns nil if neither the rules nor the cluster's Ferry can tell.
func (m *migration) unshownIn(ctx context.Context, object *unstructured.Unstructured) map[string][]string {
	if m.converter != nil {
		return m.state(object).Unshown()
	}
	if m.limiter.Wait(ctx) != nil {
		return nil
	}
	var answer map[string][]string
	resource := m.resource.GroupResource().WithVersion(object.GroupVersionKind().Version)
	_, err := m.metadata.Resource(resource).Namespace(object.GetNamespace()).Patch(
		context.WithValue(ctx, answerKey{}, &answer), object.GetName(), types.MergePatchType, []byte("{}"),
		metav1.PatchOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsNotFound(err) {
		return map[string][]string{}
	}
	return answer
}

// answerKey leads, in the context of a request, to the place for its answer.
type answerKey struct{}

// answers is a rest.WarningHandlerWithContext that passes over all other warnings.
type answers struct{}

func (answers) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	answer, asked := ctx.Value(answerKey{}).(*map[string][]string)
	unshown := views.ReadAnswer(text)
	if asked && unshown != nil {
		*answer = unshown
	}
}
