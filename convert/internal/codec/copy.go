package codec

import (
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// copy is no codec, as it goes with any of one value. It makes a field a second target of one that has a counterpart
// of its own.

func (s site) linkCopy() bool {
	source, target := s.from, s.to
	if s.rule.Copy == "down" {
		source, target = target, source
	}
	// The codec is linked between stand-ins, which leaves the source free for its own rule.
	standIn := func(f *plan.Field) *plan.Field { return plan.NewField(f.Node, f.Parent, f.Path) }
	apart := &Linker{FromSide: s.FromSide, ToSide: s.ToSide, Problems: s.Problems, Limits: s.Limits, Funcs: s.Funcs}
	twins := site{apart, s.rule, standIn(s.from), standIn(s.to)}
	if !One(&s.rule.Rule).link(twins) {
		return false
	}
	s.FromSide.Read, s.ToSide.Read = apart.FromSide.Read, apart.ToSide.Read
	recode := twins.from.Recode
	if source == s.to {
		recode = twins.to.Recode
	}
	compute := func(w *plan.Work, scope *rawjson.Value, out []*rawjson.Value) {
		out[0] = scope.At(source.Path)
		if recode != nil && out[0].Kind() > rawjson.Null {
			out[0] = recode(w, out[0])
		}
	}
	return s.derived(target, "copy",
		&plan.Group{Reads: []*plan.Field{source}, Compute: compute, ReadsObject: ReadsObject(s.rule)})
}
