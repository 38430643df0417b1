package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

var exclusive = regexp.MustCompile(`(?i)mutually exclusive|only one of|` +
	`(can ?not|can't|must not|may not) be (used|set|specified|combined) ` +
	`(in conjunction|in combination|together|along|with|at the same time)`)

var identifier = regexp.MustCompile(`\w+`)

const aliasWins = "an alias wins where both fields are set; is that right?"

// aliases finds the fields that may be a second way to set one that both versions have.
func (g *guesser) aliases() (pairs []pair) {
	linked := slices.Concat(g.byName, g.byRule)
	for _, from := range g.gone {
		parent := g.goesTo.of(from.parent())
		if !from.outermost || len(parent) == 0 {
			continue
		}
		var near []schemas.Path
		for _, l := range linked {
			if reuse.Inside(l.to, parent) && !l.to[len(parent):].HasEach() && g.to.Root.Find(l.to) != nil {
				near = append(near, l.to)
			}
		}
		found := g.describedAliases(from, len(parent), near)
		if found == nil {
			found = g.namesakeAliases(from, len(parent), near)
		}
		pairs = append(pairs, choose(found)...)
	}
	return choose(pairs)
}

// describedAliases are the fields that from's description names. depth is that of the counterpart of from's parent.
func (g *guesser) describedAliases(from *field, depth int, near []schemas.Path) (pairs []pair) {
	description := from.Structural.Description
	var named []words
	for _, text := range identifier.FindAllString(description, -1) {
		named = append(named, split(text))
	}
	names := func(name string) bool { return slices.ContainsFunc(named, split(name).Equal) }
	excludes := exclusive.MatchString(strings.Join(strings.Fields(description), " "))
	if !excludes && !names("deprecated") {
		return nil
	}
	for _, path := range near {
		if !names(path[depth].Name) {
			continue
		}
		p := weigh(from, g.to.field(path), true)
		if p.alien || len(p.rules) > 1 || p.rules[0].Text != "" || p.names < shareAWord {
			continue
		}
		if p.doubt == "" && names(lastName(path)) {
			p.score += 1.5 // it is the very field that is named, and it fits
		}
		if !excludes || p.names < same {
			p.doubt = cmp.Or(p.doubt, aliasWins)
		}
		p.rules[0].Alias, p.reasons = true, append(p.reasons, "its description names "+path[depth].Name)
		pairs = append(pairs, p)
	}
	return pairs
}

// namesakeAliases are the fields with from's name and type in an object beside it.
func (g *guesser) namesakeAliases(from *field, depth int, near []schemas.Path) (pairs []pair) {
	for _, path := range near {
		if len(path) != depth+2 || lastName(path) != lastName(from.path) || common.IsSuperset(from.name) {
			continue
		}
		p := weigh(from, g.to.field(path), true)
		alike := p.doubt == "" && !contradict(from, p.to) || overlap(from.shape, p.to.shape) >= 0.8
		if alike && from.Type == p.to.Type {
			p.rules[0].Alias, p.doubt = true, aliasWins
			pairs = append(pairs, p)
		}
	}
	return pairs
}
