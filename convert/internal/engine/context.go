package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// A rule that reads the object sees, on the way back, the whole of what this hop makes. That isn't there yet when a
// value is checked, so such a hop is rehearsed first.

// setObjects gives CEL the object in both versions of a hop.
func (r *Run) setObjects(h *plan.Hop, in *rawjson.Value) {
	r.Objects, r.filled = [2]*rawjson.Value{in, in}, r.filled[:0] // the name and the namespace are the same in both
	if h.To.Read == nil {
		return
	}
	report, made, p := r.Report, len(r.made), r.pendingFor(h)
	out := r.convertRoot(h, in)
	out.Freeze()
	r.Report, r.made, r.Objects[h.To.Index] = report, r.made[:made], out
	for i := range p.entries {
		p.entries[i].done = false
	}
	for i := range h.To.Root.Fills.Count() {
		filled := r.Filled(h.To.Root.Fills, out, i)
		if slices.ContainsFunc(h.To.Read, func(path []string) bool { return filled.At(path) != out.At(path) }) {
			r.filled = append(r.filled, filled)
		}
	}
}

// despiteDefaults reports whether something holds too when defaults have filled the fields that rules read.
func (r *Run) despiteDefaults(holds func() bool) bool {
	if len(r.filled) == 0 {
		return true
	}
	object := &r.Objects[r.hop.To.Index]
	defer func(bare *rawjson.Value) { *object = bare }(*object)
	return !slices.ContainsFunc(r.filled, func(filled *rawjson.Value) bool {
		*object = filled
		return !holds()
	})
}
