package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Fills says what defaults can add to a value while an object is away: those of its own version, and those of any
// version further on. It reaches into parts that have no schema, which Field.Defaults, and with it a digest, doesn't.
type Fills struct {
	// Values are what the value may be after it was absent. An object is {} here, and its members are in fields.
	Values []*rawjson.Value
	// Unseen says that a digest takes some default here or below for an edit.
	Unseen bool

	fields map[string]*Fills
	names  []string
	// each is for the items of a container of kind.
	each *Fills
	kind rawjson.Kind
	// most is the largest number of values here or below.
	most int
}

// Member is nil where no default applies. n may be nil too.
func (n *Fills) Member(name string) *Fills {
	if n == nil {
		return nil
	}
	return cmp.Or(n.fields[name], n.each)
}

// Count is the number of ways in which to fill a value.
func (n *Fills) Count() int {
	if n == nil {
		return 0
	}
	return n.most
}

func (n *Fills) field(name string) *Fills {
	if n.fields == nil {
		n.fields = map[string]*Fills{}
	}
	n.fields[name] = cmp.Or(n.fields[name], &Fills{})
	return n.fields[name]
}

func (n *Fills) items(kind rawjson.Kind) *Fills {
	if n.each == nil {
		n.each, n.kind = &Fills{}, kind
	}
	return n.each
}

// At returns the fills of a field below the root n, and makes them if need be.
func (n *Fills) At(f *Field) *Fills {
	switch {
	case f.Parent == nil:
		return n
	case f.inPlace():
		return n.At(f.Parent)
	case f.IsScope():
		return n.At(f.Parent).items(f.Parent.ContainerKind())
	}
	return n.At(f.Parent).field(f.Name())
}

// Add notes a value that an absent one may become.
func (n *Fills) Add(v *rawjson.Value) { n.Values = AppendNew(n.Values, v) }

// AppendNew appends a value, unless an equal one is there.
func AppendNew(values []*rawjson.Value, v *rawjson.Value) []*rawjson.Value {
	if slices.ContainsFunc(values, func(known *rawjson.Value) bool { return rawjson.Equal(known, v) }) {
		return values
	}
	return append(values, v)
}

// Learn adds all that a value has gained, if it is the same otherwise.
func (n *Fills) Learn(before, after *rawjson.Value) {
	switch {
	case after == nil || rawjson.Equal(before, after):
	case after.Kind() == rawjson.Object:
		if before == nil {
			n.Add(EmptyObject)
		}
		for _, m := range after.Members() {
			if old := before.Get(m.Name); m.Name == exampleKey && old != nil {
				n.items(rawjson.Object).Learn(old, m.Value)
			} else {
				n.field(m.Name).Learn(old, m.Value)
			}
		}
	case before == nil:
		n.Add(ParseConstant(after.AppendJSON(nil)))
	case after.Kind() == rawjson.Array && before.Len() == 1 && after.Len() == 1:
		n.items(rawjson.Array).Learn(before.Members()[0].Value, after.Members()[0].Value)
	}
}

// adopt adds the defaults within other.
func (n *Fills) adopt(other *Fills) {
	for name, inner := range other.fields {
		for _, value := range inner.Values {
			n.field(name).Add(value)
		}
		n.field(name).adopt(inner)
	}
	if other.each != nil {
		n.items(other.kind).adopt(other.each)
	}
}

// exampleKey is that of the one item of a map in an example.
const exampleKey = "0"

// EachExample gives the smallest value of f without each default and with it, but for those in other scopes.
func (n *Fills) EachExample(f *Field, visit func(before, after *rawjson.Value)) {
	if n == nil {
		return
	}
	holding := func(kind rawjson.Kind, name string) func(before, after *rawjson.Value) {
		return func(before, after *rawjson.Value) { visit(holder(kind, name, before), holder(kind, name, after)) }
	}
	for _, name := range n.names {
		inner := holding(rawjson.Object, name)
		for _, value := range n.fields[name].Values {
			inner(nil, value)
		}
		n.fields[name].EachExample(f.Child(name), inner)
	}
	if f == nil || f.Role != Collection {
		n.each.EachExample(f.Child(exampleKey), holding(n.kind, exampleKey))
	}
}

func holder(kind rawjson.Kind, name string, v *rawjson.Value) *rawjson.Value {
	container := new(rawjson.Arena).Container(kind, 1)
	if v != nil {
		container.Append(name, v)
	}
	return ParseConstant(container.AppendJSON(nil))
}

// Settle completes the fills, and gives them to the fields. f is nil where there is no schema. unseen reports whether
// a digest takes a default for an edit.
func (n *Fills) Settle(f *Field, unseen func(*Field, *rawjson.Value) bool) {
	if f != nil && f.Is(schemas.Map) && f.Named == nil {
		for _, name := range slices.Sorted(maps.Keys(n.fields)) {
			n.items(rawjson.Object).adopt(n.fields[name]) // what is converted within an item doesn't know its key
		}
	}
	n.names, n.most = slices.Sorted(maps.Keys(n.fields)), len(n.Values)
	n.Unseen = slices.ContainsFunc(n.Values, func(v *rawjson.Value) bool { return unseen(f, v) })
	below := func(inner *Fills, child *Field) {
		if f != nil && f.Recurs {
			child = nil // the outer list's items have fills of their own
		}
		inner.Settle(child, unseen)
		n.most, n.Unseen = max(n.most, inner.most), n.Unseen || inner.Unseen
	}
	for _, name := range n.names {
		if f != nil && f.Items != nil {
			below(n.fields[name], f.Named[name])
		} else {
			below(n.fields[name], f.Child(name))
		}
	}
	if n.each != nil {
		below(n.each, f.Child(""))
	}
	if f != nil && n.most > 0 {
		f.Fills = n
		if f.Inner != nil && f.Inner.Node == f.Node {
			f.Inner.Fills = n
		}
	}
}
