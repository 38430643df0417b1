package views

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// RefusedUnlike reports whether the schema has something against an update from old to o, that
// it doesn't have against one to another state. That one is made only if there is a need.
func (o *Object) RefusedUnlike(ctx context.Context, old *Object, other func() *Object) bool {
	found := o.updateViolations(ctx, old)
	if len(found) == 0 {
		return false
	}
	known := other().updateViolations(ctx, old)
	return slices.ContainsFunc(found, func(a *field.Error) bool {
		return !slices.ContainsFunc(known, func(b *field.Error) bool {
			return a.Field == b.Field && a.Type == b.Type && a.Detail == b.Detail
		})
	})
}

func (o *Object) updateViolations(ctx context.Context, old *Object) field.ErrorList {
	return o.Version.UpdateViolations(ctx, o.Version.WithDefaults(o.Whole()), o.Version.WithDefaults(old.Whole()))
}
