package compile

import (
	"cmp"
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// linker gives the fields of a step their counterparts: first by the rules, then by name.
type linker struct {
	codec.Linker
	plan *plan.Plan
	at   *validation.Path // the step's rules
	// omitEmpty is the step's.
	omitEmpty string
	outside   *reuse.Outside
}

// newSide takes the version's root with the schemas that rules have given to its schemaless parts.
func newSide(version *schemas.Version, root *schemas.Node, index int) plan.Side {
	side := plan.Side{Version: version, Root: plan.NewField(root, nil, nil), Index: index}
	if root != version.Root {
		markUnchecked(side.Root, version.Root)
	}
	return side
}

func (l *linker) roots() []*plan.Field { return []*plan.Field{l.FromSide.Root, l.ToSide.Root} }

// fieldsOf returns nil for a side that a rule doesn't name.
func (l *linker) fieldsOf(r *rule) (from, to *plan.Field) {
	from, to = l.FromSide.Find(r.fromPath), l.ToSide.Find(r.toPath)
	// A value and its inner scope have one path, so the rule's other field tells which is meant.
	for from != nil && to != nil {
		switch deeper := len(collectionsAround(to)) - len(collectionsAround(from)); {
		case deeper > 0 && from.Inner != nil && from.Inner != from.Items:
			from = from.Inner
		case deeper < 0 && to.Inner != nil && to.Inner != to.Items:
			to = to.Inner
		default:
			return from, to
		}
	}
	return from, to
}

func (l *linker) link(all []*rule) {
	rules := slices.DeleteFunc(slices.Clone(all), (*rule).appliesWhereFree)
	lenient := markOpened(rules)
	l.open(outsideAliases(rules))
	for _, r := range lenient {
		if from, _ := l.fieldsOf(r); from != nil && from.Inner != nil {
			from.Inner.Walk(func(f *plan.Field) { mention(f) })
			from.Counterpart.Inner.Walk(func(f *plan.Field) { mention(f) })
		}
	}
	rules, aliases := l.takeAliases(rules)
	l.linkRules(rules)
	for _, root := range l.roots() {
		for name, f := range root.Children {
			if plan.IsResourceField(name) {
				f.Role = plan.Part
			}
		}
	}
	codec.Connect(l.FromSide.Root, l.ToSide.Root, plan.Parent)
	l.matchBelow(codec.Pair{From: l.FromSide.Root, To: l.ToSide.Root})
	for _, alias := range aliases {
		l.linkAlias(alias, rules)
	}
	l.linkWhereFree(all)
	for _, root := range l.roots() {
		root.Walk(l.FillKeys)
	}
	for _, r := range rules {
		l.markParts(r)
	}
	l.complete()
	for _, r := range rules {
		l.declareIdentity(r)
	}
	l.reportUnmentioned(l.FromSide.Root, l.ToSide.Root)
}

func (l *linker) linkRules(rules []*rule) {
	for _, r := range rules {
		from, to := l.fieldsOf(r)
		// A field inside a text is missing if the text's own rule is wrong, which says so.
		missing := (from == nil) != (r.From == "") || (to == nil) != (r.To == "")
		if r.broken || missing || r.TwoSided() && !l.checkScopes(r, from, to) || !l.Link(r.Rule, from, to) {
			r.broken = true
			mention(from, to)
		}
	}
	for _, r := range rules {
		if !r.broken && r.TwoSided() {
			l.linkCollections(r)
		}
	}
	// The most specific rule has the first pick of the fields that no rule names.
	depth := func(p codec.Pair) int { return len(p.From.FullPath()) + len(p.To.FullPath()) }
	slices.SortStableFunc(l.Open, func(a, b codec.Pair) int {
		return cmp.Or(depth(b)-depth(a),
			cmp.Compare(a.From.String(), b.From.String()), cmp.Compare(a.To.String(), b.To.String()))
	})
	for _, p := range l.Open {
		if p.From.Counterpart != p.To && bothKeepUnknown(p.From, p.To) { // only its fields move
			passUnknown(p.From, p.To)
		}
		l.matchBelow(p)
	}
}

// linkCollections joins the lists and maps that the paths of a rule lead through.
func (l *linker) linkCollections(r *rule) {
	from, to := l.fieldsOf(r)
	targets := collectionsAround(to)
	for i, source := range collectionsAround(from) {
		switch target := targets[i]; {
		case source.Counterpart == target:
		case source.Counterpart != nil || target.Counterpart != nil:
			l.Problems.Add(r.At,
				fmt.Sprintf("the rule takes items from %s to %s, but another rule maps one of the two elsewhere",
					source, target),
				"make the rules agree on where the items go")
		case source.Node.Type != target.Node.Type:
			l.Problems.AddDrift(r.At, "items can't go between a list and a map: "+l.Types(source, target),
				fmt.Sprintf("add the rule {from: %s, to: %s, keyBy: FIELD}", source, target))
		default:
			l.Join(codec.Pair{From: source, To: target})
		}
	}
}

// collectionsAround returns the lists, maps and opened values that f lies in, outermost first.
func collectionsAround(f *plan.Field) []*plan.Field {
	if holder := f.Scope.Parent; holder != nil {
		return append(collectionsAround(holder), holder)
	}
	return nil
}
