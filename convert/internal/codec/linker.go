package codec

import (
	"cmp"
	"fmt"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// Linker gives the fields that the rules of a step name their counterparts.
type Linker struct {
	FromSide, ToSide plan.Side
	Problems, Limits *schemas.Problems
	Funcs            []Func
	// Open are the pairs whose fields or items have yet to be matched by name.
	Open []Pair
	// Groups wait for their fields' neighbours to be matched.
	Groups []*plan.Group
}

// Pair is a field of each version.
type Pair struct {
	From, To *plan.Field
	// Confirmed says that a rule stands behind it, so that the two may differ.
	Confirmed bool
}

// Link applies a sound rule to its fields, of which one may be nil. It reports whether it could.
func (l *Linker) Link(r *plan.Rule, from, to *plan.Field) bool {
	s, f := site{l, r, from, to}, cmp.Or(from, to)
	if r.IgnoreEnum {
		from.Enum, to.Enum = nil, nil
	}
	switch {
	case r.Copy != "":
		return s.linkCopy()
	case r.TwoSided() && from.Inner != nil && from.Counterpart == to:
		return s.linkOpened() && s.linkOtherwise() && s.linkAbsence()
	case r.TwoSided():
		return One(&r.Rule).link(s) && s.linkOtherwise() && s.linkAbsence()
	case r.Absent != nil:
		return s.linkConstant(f)
	case r.CEL != nil:
		return s.linkComputed(f)
	case f.IsScope():
		l.Problems.Add(r.At, fmt.Sprintf("the items of %s can't go without it", f.Parent),
			fmt.Sprintf("name %s itself", f.Parent))
		return false
	}
	return l.Claim(r, f)
}

// SideOf returns the version that a field is in.
func (l *Linker) SideOf(f *plan.Field) *plan.Side {
	if f.Within(l.ToSide.Root) {
		return &l.ToSide
	}
	return &l.FromSide
}

// Suits reports whether a rule's codec can convert between two schemas.
func Suits(r *plan.Rule, from, to *schemas.Node) bool {
	side := func(node *schemas.Node, index int) plan.Side {
		root := plan.NewField(plan.AnyValue, nil, nil)
		root.Items = plan.NewField(node, root, nil)
		return plan.Side{Version: new(schemas.Version), Root: root, Index: index}
	}
	var ignored schemas.Problems
	l := &Linker{FromSide: side(from, 0), ToSide: side(to, 1), Problems: &ignored, Limits: &ignored}
	return One(&r.Rule).link(site{l, r, l.FromSide.Root.Items, l.ToSide.Root.Items}) && len(*l.Problems) == 0
}

// Claim makes r the one rule for the fields.
func (l *Linker) Claim(r *plan.Rule, fields ...*plan.Field) bool {
	for _, f := range fields {
		if f.Rule == nil {
			continue
		}
		key, end, fix := "from", "source", "remove one"
		if f.Within(l.ToSide.Root) {
			key, end, fix = "to", "target", "remove one, or mark the second source with alias: true"
		}
		l.Problems.Add(r.At.Child(key),
			fmt.Sprintf("two rules have the %s %s: this and %s", end, f, f.Rule.Label()), fix)
		return false
	}
	for _, f := range fields {
		f.Rule = r
	}
	return true
}

// Connect makes two fields each other's counterpart.
func Connect(from, to *plan.Field, as plan.Role) {
	from.Counterpart, to.Counterpart, from.Role, to.Role = to, from, as, as
}

// RoleOf is the role of two fields that no codec joins.
func RoleOf(from, to *plan.Field) plan.Role {
	switch {
	case from.Node.Type != to.Node.Type:
		return plan.Leaf
	case from.Is(schemas.Object):
		return plan.Parent
	case from.Items != nil:
		return plan.Collection
	}
	return plan.Leaf
}

// Join connects two fields with no codec, and leaves what is below them for later.
func (l *Linker) Join(p Pair) bool {
	Connect(p.From, p.To, RoleOf(p.From, p.To))
	l.Open = append(l.Open, p)
	return true
}

// Misfit reports a key of a rule that doesn't fit the types of two fields.
func (l *Linker) Misfit(r *plan.Rule, key string, from, to *plan.Field, fix string) bool {
	l.Problems.AddDrift(r.At.Child(key), key+" doesn't fit the types: "+l.Types(from, to), fix)
	return false
}

// Types is for a message.
func (l *Linker) Types(from, to *plan.Field) string {
	return fmt.Sprintf("%s is of type %s in %s, and %s of type %s in %s",
		from, from.Node.Type, l.FromSide.Version.Name, to, to.Node.Type, l.ToSide.Version.Name)
}
