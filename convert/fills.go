package convert

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// fills says what defaults can add to a value while an object is away: those of its own version, and those of any
// version further on. It reaches into parts that have no schema, which field.defaults, and with it a digest, doesn't.
type fills struct {
	// values are what the value may be after it was absent. An object is {} here, and its members are in fields.
	values []*rawjson.Value
	fields map[string]*fills
	names  []string
	// each is for the items of a container of kind.
	each *fills
	kind rawjson.Kind
	// most is the largest number of values here or below.
	most int
	// unseen says that a digest takes some default here or below for an edit.
	unseen bool
}

func (n *fills) field(name string) *fills {
	if n.fields[name] == nil {
		if n.fields == nil {
			n.fields = map[string]*fills{}
		}
		n.fields[name] = &fills{}
	}
	return n.fields[name]
}

func (n *fills) items(kind rawjson.Kind) *fills {
	if n.each == nil {
		n.each, n.kind = &fills{}, kind
	}
	return n.each
}

// at returns the fills of a field below the root n, and makes them if need be.
func (n *fills) at(f *field) *fills {
	switch {
	case f.parent == nil:
		return n
	case f.scope == f:
		return n.at(f.parent).items(f.parent.containerKind())
	}
	return n.at(f.parent).field(f.name())
}

// member is nil where no default applies. n may be nil too.
func (n *fills) member(name string) *fills {
	switch {
	case n == nil:
		return nil
	case n.fields[name] != nil:
		return n.fields[name]
	}
	return n.each
}

// count is the number of ways in which to fill a value.
func (n *fills) count() int {
	if n == nil {
		return 0
	}
	return n.most
}

// learn adds all that a value has gained, if it is the same otherwise.
func (n *fills) learn(before, after *rawjson.Value) {
	switch {
	case after == nil || rawjson.Equal(before, after):
	case after.Kind() == rawjson.Object:
		if before == nil {
			n.add(emptyObject)
		}
		for _, m := range after.Members() {
			if old := before.Get(m.Name); m.Name == scaffoldKey && old != nil {
				n.items(rawjson.Object).learn(old, m.Value)
			} else {
				n.field(m.Name).learn(old, m.Value)
			}
		}
	case before == nil:
		n.add(parseConstant(after.AppendJSON(nil)))
	case after.Kind() == rawjson.Array && before.Len() == 1 && after.Len() == 1:
		n.items(rawjson.Array).learn(before.Members()[0].Value, after.Members()[0].Value)
	}
}

func (n *fills) add(v *rawjson.Value) {
	if !slices.ContainsFunc(n.values, func(known *rawjson.Value) bool { return rawjson.Equal(known, v) }) {
		n.values = append(n.values, v)
	}
}

// adopt adds the defaults within other.
func (n *fills) adopt(other *fills) {
	for name, inner := range other.fields {
		for _, value := range inner.values {
			n.field(name).add(value)
		}
		n.field(name).adopt(inner)
	}
	if other.each != nil {
		n.items(other.kind).adopt(other.each)
	}
}

// learnFills comes after learnDefaults.
func (c *Converter) learnFills(h *hop) {
	if h.to.root.fills != nil {
		return
	}
	root := &fills{}
	h.to.root.walk(func(f *field) {
		if value := f.ownDefault(); value != nil && f.is(schemas.Object) {
			root.at(f).learn(nil, value)
		} else if value != nil {
			root.at(f).add(value)
		}
	})
	for _, onward := range c.hopsBeyond(h) {
		c.learnFills(onward)
		onward.to.root.walk(func(far *field) {
			near := far.counterpartScope(onward.from.root)
			if far.scope != far || near == nil {
				return
			}
			far.fills.eachExample(far, func(before, after *rawjson.Value) {
				r := new(run)
				root.at(near).learn(r.convertPlain(far, near, before), r.convertPlain(far, near, after))
			})
		})
	}
	root.settle(h.to.root)
	h.to.root.fills = root
	h.to.root.walk(func(f *field) {
		f.fillsLeave = f.vacates && f.findBelow(func(g *field) bool {
			return g.fills != nil && g.destination() != nil && !g.destination().within(f.peer)
		}) != nil
	})
}

// scaffoldKey is that of the one item of a map in an example.
const scaffoldKey = "0"

// eachExample gives the smallest value of f without each default and with it, but for those in other scopes.
func (n *fills) eachExample(f *field, visit func(before, after *rawjson.Value)) {
	if n == nil {
		return
	}
	holding := func(kind rawjson.Kind, name string) func(before, after *rawjson.Value) {
		wrap := func(v *rawjson.Value) *rawjson.Value {
			holder := new(rawjson.Arena).Container(kind, 1)
			if v != nil {
				holder.Append(name, v)
			}
			return parseConstant(holder.AppendJSON(nil))
		}
		return func(before, after *rawjson.Value) { visit(wrap(before), wrap(after)) }
	}
	for _, name := range n.names {
		inner := holding(rawjson.Object, name)
		for _, value := range n.fields[name].values {
			inner(nil, value)
		}
		n.fields[name].eachExample(f.child(name), inner)
	}
	if f == nil || f.role != collection {
		n.each.eachExample(f.child(scaffoldKey), holding(n.kind, scaffoldKey))
	}
}

// settle completes the fills, and gives them to the fields. f is nil where there is no schema.
func (n *fills) settle(f *field) {
	if f != nil && f.is(schemas.Map) && f.keys == nil {
		for _, name := range slices.Sorted(maps.Keys(n.fields)) {
			n.items(rawjson.Object).adopt(n.fields[name]) // what is converted within an item doesn't know its key
		}
	}
	n.names, n.most = slices.Sorted(maps.Keys(n.fields)), len(n.values)
	n.unseen = slices.ContainsFunc(n.values, func(v *rawjson.Value) bool { return !ignoredByDigests(f, v) })
	below := func(inner *fills, child *field) {
		if f != nil && f.recurs {
			child = nil // the outer list's items have fills of their own
		}
		inner.settle(child)
		n.most, n.unseen = max(n.most, inner.most), n.unseen || inner.unseen
	}
	for _, name := range n.names {
		if f != nil && f.keys[name] != nil {
			below(n.fields[name], f.keys[name])
		} else if f != nil && f.items != nil {
			below(n.fields[name], nil)
		} else {
			below(n.fields[name], f.child(name))
		}
	}
	if n.each != nil {
		below(n.each, f.child(""))
	}
	if f != nil && n.most > 0 {
		f.fills = n
	}
}

func ignoredByDigests(f *field, v *rawjson.Value) bool {
	mayHaveBeenNull := f != nil && f.nullable() && f.node.Structural.Default.Object == nil
	return f != nil && !mayHaveBeenNull && len(appendUndefaulted(nil, f, v)) == 0
}
