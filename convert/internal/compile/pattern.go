package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// pattern is a rule with ** in its paths, which stands for a case at each place that they match.
type pattern struct {
	*plan.Rule
	reused, matched bool
	// text is the path that is matched, in the version of side. heads and tails are the parts around ** on each side.
	text         string
	side         int
	heads, tails [2]schemas.Path
}

func isOpenEnded(path string) bool { return strings.HasSuffix(path, reuse.Anywhere) }

// expansion is the rules of a step so far.
type expansion struct {
	*linker
	in    versions
	rules []*rule
	// named are the paths that have a rule, on each side, and linked those whose rule isn't only for free fields.
	named, linked [2]map[string]bool
	moves         reuse.Moves
}

// withCases adds a rule for each place where a pattern's paths are in their schemas, and no other rule names them.
func (l *linker) withCases(rules []*rule, patterns []*pattern, in versions) []*rule {
	patterns = slices.DeleteFunc(patterns, func(p *pattern) bool { return !l.readPattern(p) })
	if len(patterns) == 0 {
		return rules
	}
	x := &expansion{
		linker: l, in: in, moves: reuse.Moves{}, named: [2]map[string]bool{{}, {}}, linked: [2]map[string]bool{{}, {}},
	}
	for _, r := range rules {
		x.add(r)
	}
	var fields [2][]schemas.Path
	for side := range in {
		for path := range in[side].Fields() {
			fields[side] = append(fields[side], path)
		}
	}
	// The longest pattern is the most specific.
	slices.SortStableFunc(patterns, func(a, b *pattern) int { return len(b.From+b.To) - len(a.From+a.To) })
	for _, p := range patterns {
		for _, path := range fields[p.side] {
			x.addLiteral(p, path)
		}
	}
	for _, path := range fields[0] { // parents first, as a case may move one
		for _, p := range patterns {
			x.addFollowed(p, path)
		}
	}
	for _, p := range patterns {
		if !p.matched && !p.reused {
			l.Problems.AddDrift(p.At.Child(ends[p.side]),
				fmt.Sprintf("%s matches no field of %s that the rule could apply to", p.text, in[p.side].Name),
				"correct the path, or remove the rule")
		}
	}
	return x.rules
}

// ends are the keys of a rule's paths.
var ends = [2]string{"from", "to"}

func (l *linker) readPattern(p *pattern) bool {
	before := len(*l.Problems)
	checkForm(p.Rule, l.Problems)
	for side, text := range slices.Backward([]string{p.From, p.To}) {
		if text != "" && len(*l.Problems) == before {
			p.text, p.side = text, side
			p.heads[side], p.tails[side] = l.splitPattern(text, p.At.Child(ends[side]))
		}
	}
	return len(*l.Problems) == before
}

func (l *linker) splitPattern(text string, at *validation.Path) (head, tail schemas.Path) {
	before, after, _ := strings.Cut(text, reuse.Anywhere)
	if before != "" {
		head = schemas.ReadPath(strings.TrimSuffix(before, "."), at, l.Problems)
	}
	switch {
	case after != "" && after[0] != '.' || before != "" && !strings.HasSuffix(before, "."):
		l.Problems.Add(at, "** stands between dots, before the name of a field", "write it like spec.**.name")
	case after != "":
		tail = schemas.ReadPath(after, at, l.Problems)
	}
	return head, tail
}

// middle returns what ** stands for in a path.
func (p *pattern) middle(path schemas.Path) (middle schemas.Path, matches bool) {
	rest, matches := reuse.Below(path, p.heads[p.side])
	end := len(rest) - len(p.tails[p.side])
	if !matches || end < 0 || len(rest) == 0 || !slices.Equal(rest[end:], p.tails[p.side]) {
		return nil, false
	}
	return rest[:end], true
}

// addLiteral adds the case in which ** stands for the same steps on both sides.
func (x *expansion) addLiteral(p *pattern, path schemas.Path) {
	middle, matches := p.middle(path)
	if !matches || isOpenEnded(p.text) && (p.TwoSided() || path[len(path)-1].Each) {
		return
	}
	var paths [2]schemas.Path
	paths[p.side] = path
	if p.TwoSided() {
		paths[1] = slices.Concat(p.heads[1], middle, p.tails[1])
	}
	if x.in[1].Root.Find(paths[1]) != nil {
		x.addCase(p, paths, x.named)
	}
}

// addFollowed adds the case in which ** stands for a parent and for the place that it has moved to.
func (x *expansion) addFollowed(p *pattern, path schemas.Path) {
	if _, matches := p.middle(path); !matches || !p.TwoSided() {
		return
	}
	parent, tail := path[:len(path)-len(p.tails[0])], p.tails[1]
	if isOpenEnded(p.text) {
		parent, tail = path[:len(path)-1], path[len(path)-1:]
	}
	for _, image := range x.moves.Images(parent) {
		paths := [2]schemas.Path{path, slices.Concat(image, tail)}
		if _, under := reuse.Below(paths[1], p.heads[1]); !under || !declared(x.in, paths) || !x.suits(p, paths) {
			continue
		}
		if r := x.addCase(p, paths, x.linked); r != nil {
			r.followed = !isOpenEnded(p.text)
		}
		return
	}
}

// suits reports whether a pattern is for two fields. One that ends with ** is for those whose types differ as its
// codec needs.
func (x *expansion) suits(p *pattern, paths [2]schemas.Path) bool {
	if !isOpenEnded(p.text) {
		return true
	}
	from, to := x.in[0].Root.Find(paths[0]), x.in[1].Root.Find(paths[1])
	return !from.Type.Overlaps(to.Type) && codec.Suits(p.Rule, from, to)
}

// addCase returns nil if one of the paths is taken.
func (x *expansion) addCase(p *pattern, paths [2]schemas.Path, taken [2]map[string]bool) *rule {
	p.matched = true
	for side, path := range paths {
		if path != nil && claims(p.Rule, side) && taken[side][reuse.Key(path)] {
			return nil
		}
	}
	written := *p.Rule
	written.From, written.To = paths[0].String(), paths[1].String()
	r := x.readRule(written, x.in)
	r.pattern = p.text
	x.add(r)
	return r
}

// claims reports whether a rule is the only one that its field on one side can have.
func claims(r *plan.Rule, side int) bool {
	return side == 0 && r.Copy != "up" || side == 1 && r.Copy != "down" && !r.Alias
}

func (x *expansion) add(r *rule) {
	x.rules = append(x.rules, r)
	for side, path := range r.paths() {
		if key := reuse.Key(path); path != nil && claims(r.Rule, side) {
			x.named[side][key], x.linked[side][key] = true, x.linked[side][key] || !r.appliesWhereFree()
		}
	}
	if !r.broken {
		x.moves.Add(&r.Rule.Rule, r.fromPath, r.toPath)
	}
}

// appliesWhereFree reports whether r is a one-sided case of a pattern, which is only for a field with no counterpart.
func (r *rule) appliesWhereFree() bool { return r.pattern != "" && !r.TwoSided() }

func (l *linker) linkWhereFree(rules []*rule) {
	isLetGo := func(f *plan.Field) bool { return f.Rule != nil && !f.Rule.TwoSided() }
	for _, r := range rules {
		if !r.appliesWhereFree() || r.broken {
			continue
		}
		from, to := l.fieldsOf(r)
		if f := cmp.Or(from, to); f != nil && isOpenEnded(r.pattern) && liesIn(f, isLetGo) {
			continue
		}
		// There is none below a map that has been given the fields of an object.
		if f := cmp.Or(from, to); f != nil && f.Free() && !liesIn(f, isLeaf) {
			r.broken = !l.Link(r.Rule, from, to)
		}
	}
}

// isLeaf reports whether f is converted as a whole, with no rules below it.
func isLeaf(f *plan.Field) bool { return f.Role == plan.Leaf && f.Inner == nil }

// liesIn reports whether some field above f matches.
func liesIn(f *plan.Field, matches func(*plan.Field) bool) bool {
	return f.Parent != nil && (matches(f.Parent) || liesIn(f.Parent, matches))
}
