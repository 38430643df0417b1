package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// A leaf with rules below it is still kept whole, and guarded as a whole, so its annotation doesn't depend on those
// rules. After an edit, the entries that they would have made are worked out from the kept value, and restored as any
// others are.

func (r *Run) entered(f *plan.Field, v *rawjson.Value) *rawjson.Value {
	if f.Enter == nil {
		return v
	}
	return f.Enter(&r.Work, v)
}

// convertInner converts the value of such a leaf by the rules alone, and restores some entries of its inner scope.
func (r *Run) convertInner(f *plan.Field, v *rawjson.Value, p pending) *rawjson.Value {
	in, target := r.entered(f, r.Arena.Snapshot(v)), f.Counterpart // v may be of an output that is being built
	if in.Kind() <= rawjson.Null {
		return nil
	}
	was, leftOut := r.rulesOnly, r.leftOutByRules
	r.rulesOnly = true
	out := (&scope{Run: r, root: f.Inner, target: target.Inner, in: in, pending: p}).convert()
	r.rulesOnly = was
	switch {
	case out.Kind() <= rawjson.Null:
		return nil
	case r.leftOutByRules > leftOut && !was:
		r.countLeftOut()
	}
	if target.Exit != nil {
		return target.Exit(&r.Work, out)
	}
	return out
}

// keptInside returns the entries that the rules below f would make for a value.
func (r *Run) keptInside(f *plan.Field, v *rawjson.Value) pending {
	in, p := r.entered(f, v), pending{depth: 1}
	if in.Kind() <= rawjson.Null {
		return p
	}
	other := Start()
	defer other.End()
	other.reset(r.plan)
	other.hop, other.Objects, other.carries = r.hop, r.Objects, r.carries
	other.anchors = append(other.anchors, r.anchors...)
	other.enter([]string{"value"}) // so that no field is taken for one of a resource's root
	(&scope{Run: other, root: f.Inner, target: f.Counterpart.Inner, in: r.Arena.Snapshot(in)}).convert()
	for i := range other.made {
		if e, sound := r.reader.Reread(&r.Arena, &other.made[i].Entry); sound {
			p.entries = append(p.entries, entry{Entry: e, hop: r.hop})
		}
	}
	slices.SortStableFunc(p.entries, compareEntries)
	return p
}

// afterEdit converts an edited value, with what the kept value in p had that the edit didn't touch. It is nil if there
// is no such thing.
func (r *Run) afterEdit(f *plan.Field, edited *rawjson.Value, p pending) *rawjson.Value {
	for _, e := range p.here() {
		if e.Guard == "" || e.Value.Kind() <= rawjson.Null || e.Order || edited.Kind() <= rawjson.Null {
			continue // nothing of it showed, so the edit has replaced it
		}
		if inside := r.keptInside(f.Counterpart, e.Value); !inside.empty() {
			return r.convertInner(f, edited, inside)
		}
	}
	return nil
}

// onlyLetsGo reports whether a value differs from what comes back by no more than the fields with keep: false.
func (r *Run) onlyLetsGo(f *plan.Field, v *rawjson.Value) bool {
	if f.Inner == nil || !f.MixedKeep || r.rulesOnly {
		return false
	}
	in := r.entered(f, v)
	if in == nil || f.Exit != nil && !rawjson.Equal(f.Exit(&r.Work, in), v) {
		return false
	}
	return r.keptInside(f, v).empty()
}
