package compile

import (
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// markParts finds the object whose parts a rule with markParts is for.
func (l *linker) markParts(r *rule) {
	if !r.MarkParts || r.broken {
		return
	}
	from, to := l.fieldsOf(r)
	var marked []*plan.Marked
	for _, f := range []*plan.Field{from, to} {
		granular := f.Is(schemas.Object) || !f.IsScope() && (f.Is(schemas.Map) || f.Is(schemas.FreeObject))
		switch {
		case f.Rule != r.Rule:
		case f.Parts != nil:
			marked = append(marked, &plan.Marked{Object: f.Parts.Object, Only: f.Parts.Fields, Whole: f})
		case granular && !f.Node.Atomic() && f.Counterpart != nil:
			if f.Role == plan.Leaf || f.Counterpart.Node.Atomic() {
				marked = append(marked, &plan.Marked{Object: f, Whole: f.Counterpart})
			}
		}
	}
	if marked == nil && r.pattern == "" {
		l.Misfit(r.Rule, "markParts", from, to, "markParts is for an object that is one value in the other version")
	}
	for _, m := range marked {
		m.Object.Scope.Marked = append(m.Object.Scope.Marked, m)
	}
}
