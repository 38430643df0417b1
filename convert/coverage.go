package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// Keeping makes any round trip pass, so a forgotten rename would go unseen. Hence
// every field in which two versions differ must be named by a rule.

func (l *linker) reportDifference(from, to *field) {
	if from.mentioned || to.mentioned {
		return
	}
	mention(from, to)
	from.unmentioned, to.unmentioned, from.rival, to.rival = true, true, to, from
	paths := fmt.Sprintf("from: %q, to: %q", from, to)
	if from.node.Type != to.node.Type {
		l.problems.AddDrift(l.at, "no rule mentions a field whose type differs: "+l.types(from, to),
			fmt.Sprintf("add the rule {%s}, with a codec (such as values, duration, text, split, keyBy, wrap or cel) if the values must change", paths))
		return
	}
	l.problems.AddDrift(l.at, fmt.Sprintf("no rule mentions %s, whose enum differs: %s allows %s, and %s allows %s",
		from, l.from.version.Name, enumText(from), l.to.version.Name, enumText(to)),
		fmt.Sprintf("add the rule {%s, values: [...]}, or the same without values to confirm it as it is", paths))
}

func enumText(f *field) string {
	if f.enum == nil {
		return "any value"
	}
	return strings.Join(slices.Sorted(maps.Keys(f.enum)), ", ")
}

// reportUnmentioned names each field below the two roots that has no counterpart and no rule. toRoot may be nil.
func (l *linker) reportUnmentioned(fromRoot, toRoot *field) {
	gone, added := unmentioned(fromRoot), unmentioned(toRoot)
	for _, path := range gone {
		l.reportOneSided(path, l.from, l.to, fmt.Sprintf("{from: %q, to: %q}", path, guess(path, added)), "from")
	}
	for _, path := range added {
		l.reportOneSided(path, l.to, l.from, fmt.Sprintf("{from: %q, to: %q}", guess(path, gone), path), "to")
	}
}

func guess(path string, candidates []string) string {
	if nearest := spelling.Nearest(path, candidates); spelling.Alike(path, nearest) {
		return nearest
	}
	return "PATH"
}

func (l *linker) reportOneSided(path string, has, lacks side, move, key string) {
	message := fmt.Sprintf("no rule mentions %s, which is in %s and has no counterpart in %s", path, has.version.Name, lacks.version.Name)
	if parsed, _ := schemas.ParsePath(path); lacks.find(parsed) != nil && lacks.find(parsed).rule != nil {
		message += ", as " + lacks.find(parsed).rule.label() + " takes the field of that name"
	}
	l.problems.AddDrift(l.at, message,
		fmt.Sprintf("if it moved, add a rule like %s, and if not, {%s: %q}", move, key, path))
}

func unmentioned(root *field) (paths []string) {
	named := func(f *field) bool { return f.rule != nil || f.mentioned }
	var visit func(f *field, confirmed bool)
	visit = func(f *field, confirmed bool) {
		if f.rule != nil {
			confirmed = !f.rule.twoSided() || f.rule.Alias && f.role == hidden
		}
		switch {
		case f.role == leaf || f.role == part || f.mentioned:
		case f.role == hidden && f.findBelow(named) == nil:
			if !confirmed {
				paths, f.unmentioned = append(paths, f.String()), true
			}
		default:
			for _, child := range f.below() {
				visit(child, confirmed)
			}
		}
	}
	if root != nil {
		visit(root, false)
	}
	return paths
}
