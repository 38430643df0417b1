package convert

import (
	"fmt"

	"github.com/crdferry/ferry/schemas"
)

// linkWrap needs no codec: it is the move from P[*] to Q[*].field, or the other way.
func (l *linker) linkWrap(r *rule, from, to *field) bool {
	inner := pair{from, to, r}
	many := from.items != nil && from.node.Type == to.node.Type
	if many {
		inner.from, inner.to = from.items, to.items
	}
	wrapper := &inner.to
	if inner.to.children[r.Wrap] == nil && inner.from.is(schemas.Object) {
		wrapper = &inner.from
	}
	object := *wrapper
	if !object.is(schemas.Object) {
		return l.misfit(r, "wrap", from, to, "wrap needs values on one side, and on the other objects to hold them")
	}
	if *wrapper = object.children[r.Wrap]; *wrapper == nil {
		l.problems.AddDrift(r.at.Child("wrap"), fmt.Sprintf("%s has no field %s", object, r.Wrap), nearestField(r.Wrap, object))
		return false
	}
	if !inner.from.node.Type.Overlaps(inner.to.node.Type) {
		return l.misfit(r, "wrap", inner.from, inner.to, "wrap doesn't change a value; name the two fields in a rule with another codec")
	}
	if !many {
		return l.claim(r, object, inner.from, inner.to) && l.join(inner)
	}
	if !l.claim(r, from, to, inner.from, inner.to) {
		return false
	}
	connect(from, to, collection)
	return l.join(inner)
}
