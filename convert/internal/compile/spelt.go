package compile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// A text has no schema, so the rules below it imply one: that of its counterpart, with each field that a rule names
// where the rule says that it is, and of the type that the rule's codec reads.

// spellTexts returns the versions as paths see them, and that schema for each rule with text that has rules below it.
func spellTexts(rules []reuse.Rule, named versions) (versions, map[int]*schemas.Node) {
	var texts []int
	for i, r := range rules {
		if r.Text != "" && r.Text != "number" && !r.Alias && r.Copy == "" {
			texts = append(texts, i)
		}
	}
	slices.SortStableFunc(texts, func(a, b int) int { return len(rules[a].Paths()[0]) - len(rules[b].Paths()[0]) })
	spelt := map[int]*schemas.Node{}
	for _, i := range texts {
		paths, side := rules[i].Paths(), 0
		if paths[0] == nil || paths[1] == nil || !declared(named, paths) {
			continue
		}
		if named[0].Root.Find(paths[0]).Type != schemas.String {
			side = 1
		}
		text, value := named[side].Root.Find(paths[side]), named[1-side].Root.Find(paths[1-side])
		inner := rulesInside(rules, paths, side)
		if text.Type == schemas.String && value.Type != schemas.String && inner != nil {
			named[side].Root = named[side].Root.Replaced(paths[side], impliedBy(inner, value))
			spelt[i] = named[side].Root.Find(paths[side])
		}
	}
	return named, spelt
}

// innerRule has its paths from the root of the text, and from that of the value. One that it doesn't name is nil.
type innerRule struct {
	v1alpha1.Rule
	text, value schemas.Path
}

func rulesInside(rules []reuse.Rule, roots [2]schemas.Path, side int) (inner []innerRule) {
	for _, r := range rules {
		paths := r.Paths()
		inside := reuse.Inside(paths[0], roots[0]) || reuse.Inside(paths[1], roots[1])
		if !inside || strings.Contains(r.From+r.To, reuse.Anywhere) {
			continue
		}
		text, _ := reuse.Below(paths[side], roots[side])
		value, _ := reuse.Below(paths[1-side], roots[1-side])
		for source, target := range reuse.Collections(text, value) {
			inner = append(inner, innerRule{text: source, value: target})
		}
		inner = append(inner, innerRule{r.Rule, text, value})
	}
	// A rule for a list or a map comes after the move of it that another implies, and so wins.
	slices.SortStableFunc(inner, func(a, b innerRule) int {
		return cmp.Or(len(a.text)-len(b.text), len(a.From+a.To)-len(b.From+b.To))
	})
	return inner
}

func impliedBy(rules []innerRule, value *schemas.Node) codec.Schema {
	taken := map[string]bool{}
	for _, r := range rules {
		taken[reuse.Key(r.value)] = taken[reuse.Key(r.value)] || r.Copy == "" && !r.Alias
	}
	s := without(taken, nil, *value.Structural)
	for _, r := range rules {
		implied := structural.Anything
		if node := value.Find(r.value); r.value != nil && node != nil {
			implied = codec.Implied(&r.Rule, without(taken, r.value, *node.Structural))
		}
		if len(r.text) > 0 {
			s = with(s, r.text, implied)
		}
	}
	return structural.Unenforced(s)
}

// without returns the schema at a path, less the fields below it that are taken.
func without(taken map[string]bool, at schemas.Path, s codec.Schema) codec.Schema {
	s = structural.WithMembers(s, func(name string, member codec.Schema) codec.Schema {
		return without(taken, at.Child(name), member)
	})
	maps.DeleteFunc(s.Properties, func(name string, _ codec.Schema) bool { return taken[reuse.Key(at.Child(name))] })
	return s
}

// with returns a schema that has another at a path, and makes the way there if need be.
func with(s codec.Schema, path schemas.Path, by codec.Schema) codec.Schema {
	each := structural.Each(&s)
	switch {
	case len(path) == 0:
		return by
	case path[0].Each && each == nil:
		return structural.ListOf(with(structural.Anything, path[1:], by))
	case path[0].Each:
		return structural.WithMembers(s, func(string, codec.Schema) codec.Schema { return with(*each, path[1:], by) })
	case s.Type != "object" || each != nil:
		s = structural.OfType("object")
	}
	return structural.WithField(s, path[0].Name, with(s.Properties[path[0].Name], path[1:], by))
}
