package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/language/reference"
)

// fromScale turns a write of a Scale into the update that it stands for. It returns nil if no policy minds that.
func (r *request) fromScale(ctx context.Context) (*request, error) {
	var fields []string
	for _, s := range r.object.Version.Replicas {
		fields = append(fields, s.Name)
	}
	if fields == nil || r.old == nil || !slices.ContainsFunc(r.resource.Policies, config.Policy.Scales) {
		return nil, nil
	}
	replicas := func(scale map[string]any) int64 {
		n, _, _ := unstructured.NestedInt64(scale, "spec", "replicas") // a Scale leaves 0 out
		return n
	}
	before, after := replicas(r.old.Whole()), replicas(r.object.Whole())
	if before == after && before != 0 {
		return nil, nil
	}
	ref := r.ref()
	stored, err := reference.Name{Ref: ref}.Get(ctx, current{r.lookups})
	if stored == nil {
		return nil, errors.Join(fmt.Errorf("a write to /scale can't be checked without the object %s", ref), err)
	}
	old, object := runtime.DeepCopyJSON(stored), runtime.DeepCopyJSON(stored)
	if _, isSet, _ := unstructured.NestedFieldNoCopy(old, fields...); isSet {
		err = unstructured.SetNestedField(old, before, fields...) // the write is to that state, or is tried again
	}
	r.object, r.old = r.object.With(object), r.object.With(old)
	return r, errors.Join(err, unstructured.SetNestedField(object, after, fields...))
}
