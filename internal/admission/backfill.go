package admission

import (
	"context"
	"maps"
	"slices"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/internal/admission/backfill"
	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/schema/builtin"
	"github.com/crdferry/ferry/mutate"
	"github.com/crdferry/ferry/schemas"
)

// trial is one run of a mutator in an update.
type trial struct {
	mutator *mutate.Mutator
	req     admit.Request
	// seen and old are in the policy's version.
	seen, old *views.Object
}

// withoutHarmfulBackfill returns a mutator's result less the changes that only bring an older
// object up to date, and for which the API server could refuse each update of it.
func (r *request) withoutHarmfulBackfill(ctx context.Context, t trial, result map[string]any) map[string]any {
	change := backfill.Change{Root: t.seen.Version.Root, Old: t.req.Old, Written: t.req.Object, Mutated: result}
	paths := change.Paths()
	if r.resource.Builtin {
		paths = slices.DeleteFunc(paths, func(path schemas.Path) bool {
			return builtin.Mutable(r.resource.CRD.Name, path, t.req.Old)
		})
	} else if len(paths) > 0 && !r.refusedUnlike(ctx, t, result, t.req.Object) {
		return result
	}
	if len(paths) == 0 {
		return result
	}
	due := t.dueAnyway(ctx)
	withheld := slices.DeleteFunc(paths, func(path schemas.Path) bool { return !backfill.Has(due, path) })
	safe := change.Without(withheld)
	if r.resource.Builtin {
		return safe
	}
	for i := len(withheld) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(withheld), i, i+1)
		bolder := change.Without(fewer)
		if !r.refusedUnlike(ctx, t, bolder, safe) {
			withheld, safe = fewer, bolder
		}
	}
	return safe
}

// dueAnyway returns what the mutator would change even if the writer had changed nothing but metadata.
// The rest follows from the writer's change, and to pass over that would be a way around the policy.
func (t trial) dueAnyway(ctx context.Context) []schemas.Path {
	req := t.req
	req.Object = maps.Clone(req.Old)
	req.Object["metadata"] = t.req.Object["metadata"]
	mutated, err := t.mutator.Mutate(ctx, req)
	if err != nil {
		return nil
	}
	return backfill.Change{Root: t.seen.Version.Root, Old: req.Object, Written: req.Object, Mutated: mutated}.Paths()
}

// refusedUnlike reports whether the schema of the policy's version, or of the
// request's, has something against one result that it doesn't have against another.
func (r *request) refusedUnlike(ctx context.Context, t trial, result, other map[string]any) bool {
	for _, old := range slices.Compact([]*views.Object{t.old, r.old}) {
		state := func(visible map[string]any) *views.Object {
			converted, _ := t.seen.With(visible).WithEntries(t.seen.Entries()).In(old.Version) // seen came from there
			return converted
		}
		if state(result).RefusedUnlike(ctx, old, func() *views.Object { return state(other) }) {
			return true
		}
	}
	return false
}
