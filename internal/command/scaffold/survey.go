package scaffold

import (
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// link is a field and its counterpart.
type link struct{ from, to schemas.Path }

func (l link) holds(other link) bool {
	return reuse.Inside(other.from, l.from) && reuse.Inside(other.to, l.to)
}

// survey is what the rules so far settle, and what they leave open.
type survey struct {
	gone, added []*field
	differing   []pair
	// byRule and byName are the fields that have a counterpart, parents first.
	byRule, byName []link
	// oldHolders and newHolders are the objects with no counterpart and no rule, some of whose fields have one.
	oldHolders, newHolders []schemas.Path
	goesTo                 counterparts
	// moves holds each pair of parents that a field goes between.
	moves map[[2]string]bool
}

// counterparts are by the key of a field's path.
type counterparts map[string]schemas.Path

func counterpartsIn(mappings []convert.Mapping) counterparts {
	found := counterparts{"": {}}
	for _, m := range mappings {
		if len(m.To) == 1 {
			found[reuse.Key(m.Field)] = m.To[0]
		}
	}
	return found
}

// of returns nil for a field that has none.
func (c counterparts) of(path schemas.Path) schemas.Path { return c[reuse.Key(path)] }

func (c counterparts) join(from, to schemas.Path) bool {
	return c.of(from) != nil && reuse.Key(c.of(from)) == reuse.Key(to)
}

func parentOf(path schemas.Path) schemas.Path { return path[:len(path)-1] }

func parentsOf(from, to schemas.Path) [2]string {
	return [2]string{reuse.Key(parentOf(from)), reuse.Key(parentOf(to))}
}

// look makes the survey anew.
func (g *guesser) look() schemas.Problems {
	converter, problems := g.compile(nil)
	if converter == nil {
		return problems
	}
	forth := converter.Explain(g.step.From, g.step.To)
	g.survey = survey{goesTo: counterpartsIn(forth), moves: map[[2]string]bool{}}
	for _, m := range forth {
		if len(m.To) == 1 {
			g.noteLink(m)
		}
		switch {
		case m.Rival != nil:
			g.differing = append(g.differing, g.samePath(m.Field, m.Rival))
		case m.Unmentioned:
			g.gone = append(g.gone, g.from.withFields(m.Field, nil)...)
		case m.Holder && m.Rule == nil:
			g.oldHolders = append(g.oldHolders, m.Field)
		}
	}
	for _, m := range converter.Explain(g.step.To, g.step.From) {
		if m.Unmentioned && m.Rival == nil {
			g.added = append(g.added, g.to.withFields(m.Field, nil)...)
		} else if m.Holder && m.Rule == nil {
			g.newHolders = append(g.newHolders, m.Field)
		}
	}
	return problems
}

func (s *survey) noteLink(m convert.Mapping) {
	s.moves[parentsOf(m.Field, m.To[0])] = true
	if m.Rule == nil {
		s.byName = append(s.byName, link{m.Field, m.To[0]})
	} else {
		s.byRule = append(s.byRule, link{m.Field, m.To[0]})
	}
}

func (g *guesser) samePath(from, to schemas.Path) pair {
	for from[len(from)-1].Each && to[len(to)-1].Each &&
		g.from.Root.Find(parentOf(from)).Type == g.to.Root.Find(parentOf(to)).Type {
		from, to = parentOf(from), parentOf(to)
	}
	p := pair{from: g.from.field(from), to: g.to.field(to), reasons: []string{same.String()}}
	p.fit = fitOf(p.from, p.to)
	return p
}

func (s *survey) related(from, to *field) bool {
	return s.moves[parentsOf(from.path, to.path)] || s.goesTo.join(from.parent(), to.parent())
}

func (s *survey) inOneScope(from, to *field) bool { return s.goesTo.join(from.scope(), to.scope()) }
