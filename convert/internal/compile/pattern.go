package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// anywhere stands for any steps of a path. A rule that has it is a pattern.
const anywhere = "**"

// cases returns a rule for each place where a pattern's paths are in their schemas, and no other rule names them.
func (l *linker) cases(pattern *plan.Rule, from, to *schemas.Version, others []*rule) (rules []*rule) {
	before := len(*l.Problems)
	checkForm(pattern, l.Problems)
	if len(*l.Problems) > before {
		return nil
	}
	text, version, at := pattern.From, from, pattern.At.Child("from")
	if text == "" {
		text, version, at = pattern.To, to, pattern.At.Child("to")
	}
	head, tail := l.splitPattern(text, at)
	otherHead, otherTail := head, tail
	if pattern.TwoSided() {
		otherHead, otherTail = l.splitPattern(pattern.To, pattern.At.Child("to"))
	}
	if len(*l.Problems) > before {
		return nil
	}
	matched := false
	for path := range version.Fields() {
		end := len(path) - len(tail)
		if end < len(head) || !slices.Equal(path[:len(head)], head) || !slices.Equal(path[end:], tail) {
			continue
		}
		doc, other := pattern.Rule, slices.Concat(otherHead, path[len(head):end], otherTail)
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
		r := l.readRule(doc, from, to, pattern.At)
		r.pattern, matched = text, true
		if !slices.ContainsFunc(others, r.collides) {
			rules = append(rules, r)
		}
	}
	if !matched {
		l.Problems.AddDrift(at,
			fmt.Sprintf("%s matches no field of %s that the rule could apply to", text, version.Name),
			"correct the path, or remove the rule")
	}
	return rules
}

func (r *rule) collides(other *rule) bool {
	return r.fromPath != nil && slices.Equal(r.fromPath, other.fromPath) ||
		r.toPath != nil && !r.Alias && !other.Alias && slices.Equal(r.toPath, other.toPath)
}

func (l *linker) splitPattern(text string, at *validation.Path) (head, tail schemas.Path) {
	before, after, _ := strings.Cut(text, anywhere)
	if before != "" {
		head = schemas.ReadPath(strings.TrimSuffix(before, "."), at, l.Problems)
	}
	if !strings.HasPrefix(after, ".") || before != "" && !strings.HasSuffix(before, ".") {
		l.Problems.Add(at, "** stands between dots, before the name of a field", "write it like spec.**.name")
		return nil, nil
	}
	return head, schemas.ReadPath(after, at, l.Problems)
}

// appliesWhereFree reports whether r is a one-sided case of a pattern, which is only for a field with no counterpart.
func (r *rule) appliesWhereFree() bool { return r.pattern != "" && !r.TwoSided() }

func (l *linker) linkWhereFree(rules []*rule) {
	for _, r := range rules {
		if !r.appliesWhereFree() || r.broken {
			continue
		}
		from, to := l.fieldsOf(r)
		// There is none below a map that has been given the fields of an object.
		if f := cmp.Or(from, to); f != nil && f.Free() && !liesIn(f, isLeaf) {
			r.broken = !l.Link(r.Rule, from, to)
		}
	}
}

func isLeaf(f *plan.Field) bool { return f.Role == plan.Leaf }

// liesIn reports whether some field above f matches.
func liesIn(f *plan.Field, matches func(*plan.Field) bool) bool {
	return f.Parent != nil && (matches(f.Parent) || liesIn(f.Parent, matches))
}
