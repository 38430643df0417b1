package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// matchBelow pairs the fields and items of p that have one name and no rule.
func (l *linker) matchBelow(p codec.Pair) {
	whole := p.From.Role == plan.Leaf && p.From.Counterpart == p.To
	if whole && p.From.Inner != nil {
		l.match(codec.Pair{From: p.From.Inner, To: p.To.Inner, Confirmed: true})
		return
	}
	if whole {
		if !declareLike(p.From, p.To) && !declareLike(p.To, p.From) {
			return
		}
		codec.Connect(p.From, p.To, plan.Parent)
	}
	if p.From.Items != nil { // a rule for a list confirms its items
		l.match(codec.Pair{From: p.From.Items, To: p.To.Items, Confirmed: p.Confirmed})
		return
	}
	for _, name := range p.From.Node.FieldNames() {
		if to := p.To.Children[name]; to != nil {
			l.match(codec.Pair{From: p.From.Children[name], To: to, Confirmed: whole})
		}
	}
}

func (l *linker) match(p codec.Pair) {
	if !p.From.Free() || !p.To.Free() {
		return
	}
	fit := p.From.Node.Type.Overlaps(p.To.Node.Type)
	if !sameValues(p.From, p.To) && (!p.Confirmed || !fit) {
		l.reportDifference(p.From, p.To)
	}
	if fit {
		codec.Connect(p.From, p.To, codec.RoleOf(p.From, p.To))
		l.matchBelow(p)
	}
}

func sameValues(a, b *plan.Field) bool {
	return a.Node.Type == b.Node.Type && maps.Equal(a.Enum, b.Enum)
}

func freeBelow(f *plan.Field) bool {
	return f.FindBelow(func(g *plan.Field) bool { return !g.Free() }) == nil
}

// declareLike gives a map or a free-form object the fields of the object that it is
// paired with, so that they convert one by one and not all or nothing.
func declareLike(loose, declared *plan.Field) bool {
	if !declared.Is(schemas.Object) || !freeBelow(loose) {
		return false
	}
	member, fields := cmp.Or(loose.Node.Items, plan.AnyValue), map[string]*schemas.Node{}
	loose.Node = &schemas.Node{Type: schemas.Object, Fields: fields, Structural: loose.Node.Structural}
	loose.Items, loose.Children, loose.Loose = nil, map[string]*plan.Field{}, true
	for name, f := range declared.Children {
		if f.Free() {
			fields[name] = member
			loose.Children[name] = plan.NewField(member, loose, append(slices.Clip(loose.Path), name))
		}
	}
	return true
}

func bothKeepUnknown(a, b *plan.Field) bool {
	return a.Is(schemas.Object) && b.Is(schemas.Object) && a.Node.KeepsUnknown() && b.Node.KeepsUnknown()
}

func passUnknown(a, b *plan.Field) {
	if a.UnknownTo == nil && b.UnknownTo == nil {
		a.UnknownTo, b.UnknownTo = b, a
	}
}
