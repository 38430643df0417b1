package scaffold

import "github.com/crdferry/ferry/internal/language/reuse"

// isStray reports whether two fields may be alike only as two uses of one type are.
func (s *survey) isStray(from, to *field) bool {
	if s.related(from, to) {
		return false
	}
	// The fields of two namesakes say no more than those do.
	for !from.outermost && !to.outermost && lastName(from.holder.path) == lastName(to.holder.path) {
		from, to = from.holder, to.holder
	}
	if from.outermost || to.outermost {
		return !s.related(from, to) && s.goesSideways(from, to)
	}
	return max(from.spread(), to.spread()) > 1 && inStrangers(from, to)
}

// spread counts the differently named objects that have a field of f's name.
func (f *field) spread() int { return f.in.parentsOf[lastName(f.path)].Len() }

// goesSideways reports whether a field that many objects have, such as resources, would leave one of them for another,
// and not just move up or down.
func (s *survey) goesSideways(from, to *field) bool {
	if max(from.spread(), to.spread()) < 3 || reuse.Inside(to.path, s.goesTo.of(from.parent())) {
		return false
	}
	for depth := range from.parent() {
		if s.goesTo.join(from.path[:depth], to.parent()) {
			return false
		}
	}
	return !namedAlike(from.in.field(from.parent()), to.in.field(to.parent()))
}

// inStrangers reports whether two fields lie in unrelated objects, as in a livenessProbe and a startupProbe.
func inStrangers(from, to *field) bool {
	for a := from.holder; a != nil; a = a.holder {
		for b := to.holder; b != nil; b = b.holder {
			if lastName(a.path) == lastName(b.path) || namedAlike(a, b) && !contradict(a, b) {
				return false
			}
		}
	}
	return true
}
