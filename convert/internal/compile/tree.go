package compile

import (
	"slices"

	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// A CRD can only declare a tree as a list of schemaless items. A rule with recur gives those the fields and the rules
// of the object that holds the list.

func (l *linker) readRecur(r *rule, wide *versions, earlier []*rule) bool {
	at, from, to := r.At.Child("recur"), &wide[0], &wide[1]
	like, node := from.Resolve(r.Recur, at, l.Problems)
	if node == nil {
		return false
	}
	below := len(r.fromPath) - len(like)
	holdsList := below >= 1 && below < len(r.toPath) &&
		slices.Equal(r.fromPath[:len(like)], like) && !r.fromPath[len(like):].HasEach()
	overlaps := func(e *rule) bool { return e.like[0].Covers(r.fromPath) || like.Covers(e.fromPath) }
	if !holdsList || r.Alias || slices.ContainsFunc(earlier, overlaps) {
		l.Problems.Add(at, "recur names the object that holds the list, and one list in it",
			"name the object whose fields the items have too")
		return false
	}
	r.like = [2]schemas.Path{like, r.toPath[:len(r.toPath)-below]}
	for side, path := range r.paths() {
		if node := wide[side].Root.Find(path); node != nil && node.Type == schemas.Any {
			wide[side].Root = wide[side].Root.Replaced(path, structural.ListOf(structural.Anything))
		}
	}
	if !isTree(from, r.like[0], r.fromPath) || !isTree(to, r.like[1], r.toPath) {
		l.Problems.AddDrift(at, "recur needs, in each version, an object with a list or a map of schemaless items",
			"name such a list, and the object that holds it")
		return false
	}
	return true
}

func isTree(version *schemas.Version, object, list schemas.Path) bool {
	children := version.Root.Find(list)
	return children != nil && reuse.Schemaless(children.Items) && version.Root.Find(object).Type == schemas.Object
}

// unroll gives the versions one more level of each tree. It returns the rules with those for that level.
func unroll(own, recurring []*rule, wide *versions) []*rule {
	rules := own
	for _, r := range recurring {
		wide[0].Root = wide[0].Root.Unrolled(r.fromPath.Each(), r.like[0])
		wide[1].Root = wide[1].Root.Unrolled(r.toPath.Each(), r.like[1])
		rules = append(rules, r.forItems(own)...)
	}
	return rules
}

func (l *linker) markTrees(rules, recurring []*rule) {
	for _, r := range recurring {
		l.FromSide.Find(r.fromPath).Loose, l.ToSide.Find(r.toPath).Loose = true, true
	}
	for _, r := range rules {
		if r.loop != nil {
			l.FromSide.Find(r.fromPath).Recurs, l.ToSide.Find(r.toPath).Recurs = true, true
		}
	}
}

// forItems returns the rules for the fields of the object that r names, again for its items.
func (r *rule) forItems(rules []*rule) (copies []*rule) {
	move := func(path, like, list schemas.Path) (schemas.Path, bool) {
		if path != nil && len(path) >= len(like) && slices.Equal(path[:len(like)], like) {
			return slices.Concat(list.Each(), path[len(like):]), true
		}
		return nil, path == nil
	}
	for _, outer := range rules {
		fromPath, fromInside := move(outer.fromPath, r.like[0], r.fromPath)
		toPath, toInside := move(outer.toPath, r.like[1], r.toPath)
		itself := slices.Equal(outer.fromPath, r.like[0]) && slices.Equal(outer.toPath, r.like[1])
		if outer.broken || !fromInside || !toInside || itself {
			continue
		}
		inner := &rule{Rule: outer.Rule, fromPath: fromPath, toPath: toPath, inLoop: true, spelt: outer.spelt}
		if outer == r {
			inner.loop = r
		}
		copies = append(copies, inner)
	}
	return copies
}

// closeLoops makes the items of an inner list those of the outer one, so that the plan goes to any depth.
func (l *linker) closeLoops(rules []*rule) {
	for _, r := range rules {
		if r.loop != nil && !r.broken && !r.loop.broken {
			from, to := l.fieldsOf(r)
			outerFrom, outerTo := l.fieldsOf(r.loop)
			from.Items, to.Items = outerFrom.Items, outerTo.Items
		}
	}
}
