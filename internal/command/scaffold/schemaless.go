package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// askOfSchemaless finds the fields with no schema whose names say that they hold something which has rules. They need
// no rule, and would be copied as they are.
func (f *folding) askOfSchemaless() {
	for _, m := range f.forth {
		if len(m.To) != 1 || m.Codec != "" || m.Field[len(m.Field)-1].Each {
			continue
		}
		l := link{m.Field, m.To[0]}
		guessed := where(f.proposals, func(p *proposal) bool { return slices.Equal(p.paths().from, l.from) })
		if m.Rule != nil && guessed == nil {
			continue
		}
		guess, found := f.embedded(l)
		if !found {
			guess, found = f.tree(l)
		}
		if found {
			f.change(f.replacing(guessed, &proposal{Guess: guess}), anyOutcome)
		}
	}
}

// embedded is for a field such as taskSpec, where another CRD has the kind Task.
func (f *folding) embedded(l link) (guess Guess, found bool) {
	if !reuse.Schemaless(f.from().Root.Find(l.from)) && !reuse.Schemaless(f.to().Root.Find(l.to)) {
		return guess, false
	}
	for _, other := range f.project.steps {
		isNamed := other.crd != f.crd && strings.EqualFold(lastName(l.from), other.crd.Kind+"Spec")
		if !isNamed || !other.joinsVersionsOf(f) || !other.hasVersions() {
			continue
		}
		if o, _ := other.outcomeOf(other.proposals); o.hasRulesIn(link{specPath, specPath}) {
			guess = Guess{l.rule(), "it has no schema, and is named for the spec of a " + other.crd.Kind}
			guess.Rule.As = &v1alpha1.As{CRD: other.crd.Name, Path: specPath.String()}
			guess.Rule.Todo = "does it hold such a spec? If not, remove `as`"
			return guess, true
		}
	}
	return guess, false
}

// tree is for a field such as routes in a route.
func (f *folding) tree(l link) (guess Guess, found bool) {
	node, parent := f.from().Root.Find(l.from), link{parentOf(l.from), parentOf(l.to)}
	if node == nil || node.Type != schemas.Any && !reuse.Schemaless(node.Items) {
		return guess, false
	}
	name, parentName := singular(strings.ToLower(lastName(l.from))), singular(strings.ToLower(lastName(parent.from)))
	if parentName == "" || filler.Has(parentName) || !strings.HasSuffix(name, parentName) || !f.hasRulesIn(parent) {
		return guess, false
	}
	guess = Guess{l.rule(), "it has no schema, and is named for its parent"}
	guess.Rule.Recur = parent.from.String()
	guess.Rule.Todo = fmt.Sprintf("does it hold more objects like %s? If not, remove `recur`", parent.from)
	return guess, true
}

func (o outcome) hasRulesIn(l link) bool {
	ruledIn := func(path schemas.Path) func(convert.Mapping) bool {
		return func(m convert.Mapping) bool { return m.Rule != nil && reuse.Inside(m.Field, path) }
	}
	return slices.ContainsFunc(o.forth, ruledIn(l.from)) || slices.ContainsFunc(o.back, ruledIn(l.to))
}
