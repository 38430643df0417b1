package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Prepare adds to a compiled plan what only running its rules can tell.
func Prepare(p *plan.Plan) {
	r := newRun()
	for _, g := range p.Groups {
		r.tabulate(g)
	}
	// An object may visit any version further on before it returns, so each hop learns from those that follow it.
	for _, learn := range []func(*Run, *plan.Hop, []*plan.Hop){learnDefaults, learnFills} {
		learned := map[*plan.Hop]bool{}
		var visit func(h *plan.Hop)
		visit = func(h *plan.Hop) {
			if learned[h] {
				return
			}
			learned[h] = true
			beyond := slices.DeleteFunc(slices.Clone(p.Hops), func(onward *plan.Hop) bool { return !onward.Follows(h) })
			for _, onward := range beyond {
				visit(onward)
			}
			learn(r, h, beyond)
		}
		for _, h := range p.Hops {
			visit(h)
		}
	}
}

// learnDefaults tells the fields of h's target what a default may put in them.
func learnDefaults(r *Run, h *plan.Hop, beyond []*plan.Hop) {
	h.To.Root.Walk(func(f *plan.Field) {
		if f.HasDefault() {
			addDefault(f, f.OwnDefault())
		}
	})
	for _, onward := range beyond {
		onward.To.Root.Walk(func(far *plan.Field) {
			target := far.CounterpartScope(onward.From.Root)
			if target == nil || far.IsScope() || far.Defaults == nil {
				return
			}
			own := h.To.Root
			if target.Parent != nil {
				own = h.To.Find(target.FullPath())
			}
			for _, fill := range far.Defaults {
				if near := r.byRules(far.Scope, target, r.Arena.Set(nil, far.Path, fill)); near != nil && own != nil {
					addDefault(own, plan.ParseConstant(near.AppendJSON(nil)))
				}
			}
		})
	}
}

func addDefault(f *plan.Field, fill *rawjson.Value) {
	if f.Is(schemas.Object) && fill.Kind() == rawjson.Object {
		for _, m := range fill.Members() {
			if child := f.Children[m.Name]; child != nil {
				addDefault(child, m.Value)
			}
		}
		fill = plan.EmptyObject
	}
	f.Defaults = plan.AppendNew(f.Defaults, fill)
}

// learnFills is learnDefaults for plan.Fills, and comes after it.
func learnFills(r *Run, h *plan.Hop, beyond []*plan.Hop) {
	root := &plan.Fills{}
	h.To.Root.Walk(func(f *plan.Field) {
		if f.HasDefault() && f.Is(schemas.Object) {
			root.At(f).Learn(nil, f.OwnDefault())
		} else if f.HasDefault() {
			root.At(f).Add(f.OwnDefault())
		}
	})
	for _, onward := range beyond {
		onward.To.Root.Walk(func(far *plan.Field) {
			if near := far.CounterpartScope(onward.From.Root); far.IsScope() && near != nil {
				far.Fills.EachExample(far, func(before, after *rawjson.Value) {
					root.At(near).Learn(r.byRules(far, near, before), r.byRules(far, near, after))
				})
			}
			// What moves into a parent makes it, and then its defaults apply. A group must foresee that for its value.
			if far.Vacates && far.Fills != nil && far.Counterpart != nil {
				if own := h.To.Find(far.Counterpart.FullPath()); own != nil && own.Group != nil {
					root.At(own).Add(plan.EmptyObject)
				}
			}
		})
	}
	root.Settle(h.To.Root, r.digests.TakesForEdit)
	h.To.Root.Fills = root
	h.To.Root.Walk(func(f *plan.Field) {
		f.FillsLeave = f.Vacates &&
			f.FindBelow(func(g *plan.Field) bool { return g.Fills != nil && g.Leaves(f) }) != nil
	})
}
