package check

import (
	"iter"

	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// "Never" and "mostly" are concluded from objects that all have the field in question, and that are the same in every
// run. So a small count, or an unlucky seed, can't accuse a rule.

// enough is the least number of objects that such a conclusion needs.
const enough = 10

// probe yields, for each of count objects that have a field, whether it shows a kind of signal there.
func (r *run) probe(route *route, path schemas.Path, count int) iter.Seq[func(kind) bool] {
	return func(yield func(func(kind) bool) bool) {
		g, subject := generate.New(0), path.String()
		g.Hints = r.hints
		for range count {
			seen := route.try(g.Object(r.CRD, route.from, path), nil, false)
			shows := func(k kind) bool {
				_, has := seen[signal{k, subject}]
				return has
			}
			if !yield(shows) {
				return
			}
		}
	}
}

func (r *run) neverFires(route *route, path schemas.Path) bool {
	times := 0
	for shows := range r.probe(route, path, 30*enough) {
		if shows(fired) {
			return false
		}
		if shows(leftOut) {
			times++
		}
	}
	return times >= enough
}

// mostlyInexact reports whether more than half of the values that a rule converts must be kept all the same.
func (r *run) mostlyInexact(route *route, path schemas.Path) bool {
	all, inexactly := 0, 0
	for shows := range r.probe(route, path, 30*enough) {
		if shows(inexact) {
			inexactly++
		}
		if shows(fired) {
			all++
		}
		if all == 3*enough {
			break
		}
	}
	return all >= enough && 2*inexactly > all
}
