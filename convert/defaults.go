package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// learnDefaults tells the fields of h's target what a default may put in them: their own
// version's, or that of any version further on, which an object may visit before it returns.
func (c *Converter) learnDefaults(h *hop, learned map[*hop]bool) {
	if learned[h] {
		return
	}
	learned[h] = true
	h.to.root.walk(func(f *field) {
		if fill := f.node.Structural.Default.Object; fill != nil {
			addDefault(f, constant(fill))
		}
	})
	for _, onward := range c.hopsBeyond(h) {
		c.learnDefaults(onward, learned)
		onward.to.root.walk(func(far *field) {
			target := far.counterpartScope(onward.from.root)
			if target == nil || far.scope == far || h.to.findScope(target) == nil {
				return
			}
			for _, fill := range far.defaults {
				r := new(run)
				if near := r.convertPlain(far.scope, target, r.arena.Set(nil, far.path, fill)); near != nil {
					addDefault(h.to.findScope(target), parseConstant(near.AppendJSON(nil)))
				}
			}
		})
	}
}

// hopsBeyond returns those that go on from where h ends.
func (c *Converter) hopsBeyond(h *hop) (hops []*hop) {
	for _, onward := range c.hops {
		if onward.from.version == h.to.version && onward.to.version != h.from.version {
			hops = append(hops, onward)
		}
	}
	return hops
}

// counterpartScope returns the scope that f's converts to, or nil.
func (f *field) counterpartScope(root *field) *field {
	switch holder := f.scope.parent; {
	case holder == nil:
		return root
	case holder.role == collection:
		return holder.peer.items
	}
	return nil
}

// findScope returns s's own field for a scope of the same version in another step.
func (s side) findScope(scope *field) *field {
	if scope.parent == nil {
		return s.root
	}
	return s.find(scope.fullPath())
}

var emptyObject, null = parseConstant([]byte("{}")), parseConstant([]byte("null"))

func addDefault(f *field, fill *rawjson.Value) {
	if f.is(schemas.Object) && fill.Kind() == rawjson.Object {
		for _, m := range fill.Members() {
			if child := f.children[m.Name]; child != nil {
				addDefault(child, m.Value)
			}
		}
		fill = emptyObject
	}
	if !slices.ContainsFunc(f.defaults, func(known *rawjson.Value) bool { return rawjson.Equal(known, fill) }) {
		f.defaults = append(f.defaults, fill)
	}
}
