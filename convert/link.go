package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/schemas"
)

// side is one version of a step.
type side struct {
	version *schemas.Version
	root    *field
}

// fresh returns the same side with nothing linked.
func (s side) fresh() side { return side{s.version, newFields(s.root.node)} }

// find returns the field at a path that the schema has, and nil for a nil path.
func (s side) find(path schemas.Path) *field {
	if path == nil {
		return nil
	}
	if isKeyPath(path) {
		return s.key(path)
	}
	f := s.root
	for _, segment := range path {
		f = f.child(segment.Name)
	}
	return f
}

// linker gives the fields of a step their peers: first by the rules, then by name.
type linker struct {
	from, to side
	at       *validation.Path // the step's rules
	problems *schemas.Problems
	// open are the pairs whose fields or items have yet to be matched by name.
	open []pair
	// groups wait for their fields' neighbours to be matched.
	groups []*group
	funcs  []Func
}

type pair struct {
	from, to *field
	rule     *rule
}

func (l *linker) link(rules []*rule) {
	var loose []*rule
	rules = slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool {
		if r.pattern != "" && !r.twoSided() {
			loose = append(loose, r)
		}
		return r.pattern != "" && !r.twoSided()
	})
	rules, aliases := l.takeAliases(rules)
	l.linkRules(rules)
	for _, root := range []*field{l.from.root, l.to.root} {
		for name, f := range root.children {
			if isResourceField(name) {
				f.role = part
			}
		}
	}
	connect(l.from.root, l.to.root, parent)
	l.matchBelow(pair{from: l.from.root, to: l.to.root})
	l.linkAliases(aliases)
	l.confirmWherever(loose)
	l.completeGroups()
	l.complete()
	l.declareIdentities(rules)
	l.reportUnmentioned(l.from.root, l.to.root)
}

func (l *linker) linkRules(rules []*rule) {
	for _, r := range rules {
		from, to := l.from.find(r.fromPath), l.to.find(r.toPath)
		if r.broken || !l.linkRule(r, from, to) {
			r.broken = true
			mention(from, to)
		}
	}
	for _, r := range rules {
		if !r.broken && r.twoSided() {
			l.linkCollections(r, l.from.find(r.fromPath), l.to.find(r.toPath))
		}
	}
	// The most specific rule has the first pick of the fields that no rule names.
	slices.SortStableFunc(l.open, func(a, b pair) int {
		return cmp.Or(
			cmp.Compare(len(b.from.fullPath())+len(b.to.fullPath()), len(a.from.fullPath())+len(a.to.fullPath())),
			cmp.Compare(a.from.String(), b.from.String()), cmp.Compare(a.to.String(), b.to.String()))
	})
	for _, p := range l.open {
		if p.from.peer != p.to && bothKeepUnknown(p.from, p.to) { // only its fields move
			passUnknown(p.from, p.to)
		}
		l.matchBelow(p)
	}
}

func mention(fields ...*field) {
	for _, f := range fields {
		if f != nil {
			f.mentioned = true
		}
	}
}

func (l *linker) linkRule(r *rule, from, to *field) bool {
	if r.twoSided() {
		_, link := r.codecs()
		return link(l, r, from, to) && l.regroup(r, from, to)
	}
	f := cmp.Or(from, to)
	if r.Absent != nil {
		return l.linkConstant(r, from, to)
	}
	if f.scope == f {
		l.problems.Add(r.at, fmt.Sprintf("the items of %s can't go without it", f.parent), fmt.Sprintf("name %s itself", f.parent))
		return false
	}
	return l.claim(r, f)
}

// claim makes r the one rule for the fields.
func (l *linker) claim(r *rule, fields ...*field) bool {
	for _, f := range fields {
		if f.rule == nil {
			continue
		}
		if f.within(l.to.root) {
			l.problems.Add(r.at.Child("to"), fmt.Sprintf("two rules have the target %s: this and %s", f, f.rule.label()),
				"remove one, or mark the second source with alias: true")
		} else {
			l.problems.Add(r.at.Child("from"), fmt.Sprintf("two rules have the source %s: this and %s", f, f.rule.label()), "remove one")
		}
		return false
	}
	for _, f := range fields {
		f.rule = r
	}
	return true
}

func connect(from, to *field, as role) {
	from.peer, to.peer, from.role, to.role = to, from, as, as
}

// linkLeaves joins two fields by a codec.
func (l *linker) linkLeaves(r *rule, from, to *field, up, down codec) bool {
	if !l.claim(r, from, to) {
		return false
	}
	connect(from, to, leaf)
	from.codec, to.codec = up, down
	return true
}

// misfit reports a codec that doesn't fit the types of its fields.
func (l *linker) misfit(r *rule, name string, from, to *field, fix string) bool {
	l.problems.AddDrift(r.at.Child(name), fmt.Sprintf("%s doesn't fit the types: %s", name, l.types(from, to)), fix)
	return false
}

func (l *linker) types(from, to *field) string {
	return fmt.Sprintf("%s is of type %s in %s, and %s of type %s in %s",
		from, from.node.Type, l.from.version.Name, to, to.node.Type, l.to.version.Name)
}

// linkPlain is the rule with no codec: a move, or a confirmation.
func (l *linker) linkPlain(r *rule, from, to *field) bool {
	if !from.node.Type.Overlaps(to.node.Type) {
		l.problems.AddDrift(r.at, "a rule with no codec doesn't fit the types: "+l.types(from, to),
			"add a codec (such as values, duration, text, split, keyBy, wrap or cel), or give each field a rule of its own")
		return false
	}
	if from.enum != nil && to.enum != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(from.enum)), func(member string) bool { return to.enum[member] }) {
		l.problems.AddDrift(r.at, fmt.Sprintf("%s and %s have no value in common: %s, against %s", from, to, enumText(from), enumText(to)),
			"map them with values")
		return false
	}
	if inner := nested(from, to); inner != nil && !r.Alias {
		// The outer object keeps its own counterpart, and only the fields move.
		l.open = append(l.open, pair{from, to, r})
		return l.claim(r, inner)
	}
	return l.claim(r, from, to) && l.join(pair{from, to, r})
}

// nested returns the deeper of two objects if one's path leads through the other's.
func nested(a, b *field) *field {
	if len(a.path) < len(b.path) {
		a, b = b, a
	}
	long, short := a.fullPath(), b.fullPath()
	if a.is(schemas.Object) && b.is(schemas.Object) && len(long) > len(short) && slices.Equal(long[:len(short)], short) {
		return a
	}
	return nil
}

// join connects two fields with no codec, and leaves what is below them for later.
func (l *linker) join(p pair) bool {
	connect(p.from, p.to, roleOf(p.from, p.to))
	l.open = append(l.open, p)
	return true
}

func roleOf(from, to *field) role {
	switch {
	case from.node.Type != to.node.Type:
		return leaf
	case from.is(schemas.Object):
		return parent
	case from.items != nil:
		return collection
	}
	return leaf
}

// linkCollections joins the lists and maps that the paths of a rule lead through.
func (l *linker) linkCollections(r *rule, from, to *field) {
	targets := to.collections()
	for i, source := range from.collections() {
		switch target := targets[i]; {
		case source.peer == target:
		case source.peer != nil || target.peer != nil:
			l.problems.Add(r.at, fmt.Sprintf("the rule takes items from %s to %s, but another rule maps one of the two elsewhere", source, target),
				"make the rules agree on where the items go")
		case source.node.Type != target.node.Type:
			l.problems.AddDrift(r.at, "items can't go between a list and a map: "+l.types(source, target),
				fmt.Sprintf("add the rule {from: %s, to: %s, keyBy: FIELD}", source, target))
		default:
			l.join(pair{from: source, to: target})
		}
	}
}
