package convert

import (
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Two kinds of rule stand for others: one with **, and one with recur.

const anywhere = "**"

// readRules makes the two sides, and returns the rules with all those that they stand for.
func (l *linker) readRules(written []v1alpha1.Rule, from, to *schemas.Version) (rules []*rule) {
	var recurring, patterns []*rule
	for i, doc := range written {
		if strings.Contains(doc.From+doc.To, anywhere) {
			patterns = append(patterns, &rule{Rule: doc, at: l.at.Index(i)})
			continue
		}
		r := readRule(doc, from, to, l.at.Index(i), l.problems)
		if rules = append(rules, r); r.Recur != "" && !r.broken {
			if r.broken = !l.readRecur(r, from, to, recurring); !r.broken {
				recurring = append(recurring, r)
			}
		}
	}
	wide, own := [2]schemas.Version{*from, *to}, rules
	for _, r := range recurring {
		wide[0].Root, wide[1].Root = wide[0].Root.Unrolled(r.fromPath.Each(), r.like[0]), wide[1].Root.Unrolled(r.toPath.Each(), r.like[1])
		rules = append(rules, r.within(own)...)
	}
	l.from, l.to = side{from, newFields(wide[0].Root)}, side{to, newFields(wide[1].Root)}
	for _, r := range recurring {
		l.from.find(r.fromPath).loose, l.to.find(r.toPath).loose = true, true
	}
	for _, r := range rules {
		if r.loop != nil {
			l.from.find(r.fromPath).recurs, l.to.find(r.toPath).recurs = true, true
		}
	}
	// The longest pattern is the most specific.
	slices.SortStableFunc(patterns, func(a, b *rule) int { return len(b.From+b.To) - len(a.From+a.To) })
	for _, pattern := range patterns {
		rules = append(rules, l.cases(pattern, &wide[0], &wide[1], rules)...)
	}
	return rules
}

// cases returns a rule for each place where a pattern's paths are in their schemas, and no other rule names them.
func (l *linker) cases(pattern *rule, from, to *schemas.Version, others []*rule) (rules []*rule) {
	before := len(*l.problems)
	if pattern.checkForm(l.problems); len(*l.problems) > before {
		return nil
	}
	text, version, at := pattern.From, from, pattern.at.Child("from")
	if text == "" {
		text, version, at = pattern.To, to, pattern.at.Child("to")
	}
	head, tail := splitPattern(text, at, l.problems)
	otherHead, otherTail := head, tail
	if pattern.twoSided() {
		otherHead, otherTail = splitPattern(pattern.To, pattern.at.Child("to"), l.problems)
	}
	if len(*l.problems) > before {
		return nil
	}
	matched := false
	for path := range version.Fields() {
		if len(path) < len(head)+len(tail) || !slices.Equal(path[:len(head)], head) || !slices.Equal(path[len(path)-len(tail):], tail) {
			continue
		}
		doc, other := pattern.Rule, slices.Concat(otherHead, path[len(head):len(path)-len(tail)], otherTail)
		switch {
		case doc.To == "":
			doc.From = path.String()
		case doc.From == "":
			doc.To = path.String()
		case to.Root.Find(other) == nil:
			continue
		default:
			doc.From, doc.To = path.String(), other.String()
		}
		r := readRule(doc, from, to, pattern.at, l.problems)
		if r.pattern, matched = text, true; !slices.ContainsFunc(others, r.collides) {
			rules = append(rules, r)
		}
	}
	if !matched {
		l.problems.AddDrift(at, fmt.Sprintf("%s matches no field of %s that the rule could apply to", text, version.Name), "correct the path, or remove the rule")
	}
	return rules
}

func (r *rule) collides(other *rule) bool {
	return r.fromPath != nil && slices.Equal(r.fromPath, other.fromPath) || r.toPath != nil && !r.Alias && !other.Alias && slices.Equal(r.toPath, other.toPath)
}

func splitPattern(text string, at *validation.Path, problems *schemas.Problems) (head, tail schemas.Path) {
	before, after, _ := strings.Cut(text, anywhere)
	if before != "" {
		head = schemas.ReadPath(strings.TrimSuffix(before, "."), at, problems)
	}
	if !strings.HasPrefix(after, ".") || before != "" && !strings.HasSuffix(before, ".") {
		problems.Add(at, "** stands between dots, before the name of a field", "write it like spec.**.name")
		return nil, nil
	}
	return head, schemas.ReadPath(after, at, problems)
}

// confirmWherever applies the one-sided cases of patterns, each only to a field that has no counterpart.
func (l *linker) confirmWherever(rules []*rule) {
	for _, r := range rules {
		from, to := l.from.find(r.fromPath), l.to.find(r.toPath)
		for _, f := range []*field{from, to} {
			inLeaf := false
			for above := f; above != nil; above = above.parent {
				inLeaf = inLeaf || above.role == leaf
			}
			if f != nil && !r.broken && f.free() && !inLeaf {
				r.broken = !l.linkRule(r, from, to)
			}
		}
	}
}

func (l *linker) readRecur(r *rule, from, to *schemas.Version, earlier []*rule) bool {
	at := r.at.Child("recur")
	like, node := from.Resolve(r.Recur, at, l.problems)
	if node == nil {
		return false
	}
	below := len(r.fromPath) - len(like)
	if below < 1 || below >= len(r.toPath) || !slices.Equal(r.fromPath[:len(like)], like) || r.fromPath[len(like):].HasEach() || r.Alias ||
		slices.ContainsFunc(earlier, func(e *rule) bool { return e.like[0].Covers(r.fromPath) || like.Covers(e.fromPath) }) {
		l.problems.Add(at, "recur names the object that holds the list, and one list in it", "name the object whose fields the items have too")
		return false
	}
	r.like = [2]schemas.Path{like, r.toPath[:len(r.toPath)-below]}
	for i, list := range []*schemas.Node{from.Root.Find(r.fromPath), to.Root.Find(r.toPath)} {
		if object := []*schemas.Version{from, to}[i].Root.Find(r.like[i]); object.Type != schemas.Object || list.Items == nil || list.Items.Type != schemas.Any && list.Items.Type != schemas.FreeObject {
			l.problems.AddDrift(at, "recur needs, in each version, an object with a list or a map of schemaless items", "name such a list, and the object that holds it")
			return false
		}
	}
	return true
}

// within returns the rules for the fields of the object that r names, again for its items.
func (r *rule) within(rules []*rule) (copies []*rule) {
	move := func(path schemas.Path, side int, list schemas.Path) (schemas.Path, bool) {
		if like := r.like[side]; path != nil && len(path) >= len(like) && slices.Equal(path[:len(like)], like) {
			return slices.Concat(list.Each(), path[len(like):]), true
		}
		return nil, path == nil
	}
	for _, outer := range rules {
		inner := *outer
		var fromInside, toInside bool
		inner.fromPath, fromInside = move(outer.fromPath, 0, r.fromPath)
		inner.toPath, toInside = move(outer.toPath, 1, r.toPath)
		if itself := slices.Equal(outer.fromPath, r.like[0]) && slices.Equal(outer.toPath, r.like[1]); outer.broken || !fromInside || !toInside || itself {
			continue
		}
		if inner.inLoop = true; outer == r {
			inner.loop = r
		}
		copies = append(copies, &inner)
	}
	return copies
}

// closeLoops makes the items of an inner list those of the outer one, so that the plan goes to any depth.
func (l *linker) closeLoops(rules []*rule) {
	for _, r := range rules {
		if r.loop != nil && !r.broken && !r.loop.broken {
			l.from.find(r.fromPath).items, l.to.find(r.toPath).items = l.from.find(r.loop.fromPath).items, l.to.find(r.loop.toPath).items
		}
	}
}

// deepestRecursion is where items are copied as they are. Each kept value repeats its path, so the cost is the square of the depth.
const deepestRecursion = 64

func (r *run) convertRecurring(f *field, v *rawjson.Value, p pending) *rawjson.Value {
	if r.depth >= deepestRecursion {
		p.discard()
		return v
	}
	r.depth++
	v = r.convertItems(f, v, p)
	r.depth--
	return v
}
