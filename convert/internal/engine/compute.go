package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// apply returns what a group's rule gives each of the other version's fields.
func (r *Run) apply(g *plan.Group, scope *rawjson.Value) []*rawjson.Value {
	out := placesFor(g, []*rawjson.Value{}) // in a Table, nil means unknown
	r.applyInto(out, g, scope)
	return out
}

func placesFor(g *plan.Group, room []*rawjson.Value) []*rawjson.Value {
	for range g.Counterpart.Fields {
		room = append(room, nil)
	}
	return room
}

// applyInto returns nothing, as a result of a function that recurs would move its caller's room to the heap.
func (r *Run) applyInto(out []*rawjson.Value, g *plan.Group, scope *rawjson.Value) {
	if !isDue(g, scope) {
		return
	}
	if known := lookUp(g, scope); known != nil {
		copy(out, known)
	} else if !r.compute(g, scope, out) {
		if completed := r.completedScope(g, scope); completed != nil {
			r.compute(g, completed, out)
		}
	}
}

func isDue(g *plan.Group, scope *rawjson.Value) bool {
	holder := scope.At(g.Holder.Path).Kind()
	// Apply leaves null for an object that it has emptied. An item that is wrapped in the other version is no object.
	held := holder == rawjson.Object || holder == rawjson.Null && !g.Holder.Nullable() ||
		holder > rawjson.Null && g.Named == 0 && !g.Holder.Is(schemas.Object)
	isSet := func(f *plan.Field) bool { return scope.At(f.Path).Kind() > rawjson.Null }
	return held && (g.Needs == nil || slices.ContainsFunc(g.Needs, isSet))
}

// compute reports whether the rule gives any value.
func (r *Run) compute(g *plan.Group, scope *rawjson.Value, out []*rawjson.Value) (gives bool) {
	computed := make([]*rawjson.Value, len(out))
	if g.Compute != nil {
		g.Compute(&r.Work, scope, computed)
	} else if v := scope.At(g.Fields[0].Path); v.Kind() <= rawjson.Null {
		computed[0] = g.FromAbsence
	} else if !rawjson.Equal(v, g.ToAbsence) {
		computed[0] = r.orOtherwise(g.Fields[0], r.fitting(g.Counterpart.Fields[0], r.recode(g.Fields[0], v)))
	}
	for i, v := range computed {
		if v.Kind() > rawjson.Null && (g.Compute == nil || r.Fits(g.Counterpart.Fields[i], v)) {
			out[i], gives = v, true
		}
	}
	return gives
}

// completedScope completes the fields that a group reads, if it has a value. It is nil if nothing changes.
func (r *Run) completedScope(g *plan.Group, scope *rawjson.Value) (completed *rawjson.Value) {
	hasValue := func(f *plan.Field) bool { return scope.At(f.Path).Kind() > rawjson.Null }
	if !slices.ContainsFunc(g.Fields[:g.Named], hasValue) {
		return nil
	}
	for _, f := range g.Inputs {
		v := scope.At(f.Path)
		if now := r.Completed(f, v); now != v {
			completed = r.Arena.Set(r.Arena.Snapshot(cmp.Or(completed, scope)), f.Path, now)
		}
	}
	return completed
}

const largestTable = 256

// tabulate gives a group its Table, if it has few possible inputs.
func (r *Run) tabulate(g *plan.Group) {
	if g.Needs != nil || g.ReadsObject || !g.Holder.Is(schemas.Object) {
		return
	}
	t, size := plan.Table{}, 1
	for _, f := range g.Inputs {
		choices := []string{"true", "false"}
		if !f.Is(schemas.Boolean) {
			choices = slices.Sorted(maps.Keys(f.Enum))
		}
		t.Choices, size = append(t.Choices, choices), size*(len(choices)+1)
		if len(choices) == 0 || size > largestTable {
			return
		}
	}
	for index := range size {
		scope := r.Arena.Set(nil, g.Holder.Path, r.Arena.Container(rawjson.Object, 0))
		for i, f := range slices.Backward(g.Inputs) {
			if choice := index % (len(t.Choices[i]) + 1); choice > 0 {
				scope = r.Arena.Set(scope, f.Path, plan.ParseConstant([]byte(t.Choices[i][choice-1])))
			}
			index /= len(t.Choices[i]) + 1
		}
		results := r.apply(g, scope)
		for i, v := range results {
			if v != nil {
				results[i] = plan.ParseConstant(v.AppendJSON(nil))
			}
		}
		t.Results = append(t.Results, results)
	}
	g.Table = t
}

// lookUp returns nil with no table, and for inputs that the schema doesn't allow or that are spelt in another way.
func lookUp(g *plan.Group, scope *rawjson.Value) []*rawjson.Value {
	if g.Table.Results == nil {
		return nil
	}
	index := 0
	for i, f := range g.Inputs {
		choices, choice := g.Table.Choices[i], 0
		if v := scope.At(f.Path); v != nil {
			choice = slices.Index(choices, v.Literal()) + 1
			if choice == 0 {
				return nil
			}
		}
		index = index*(len(choices)+1) + choice
	}
	return g.Table.Results[index]
}
