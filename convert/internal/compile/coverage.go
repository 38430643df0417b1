package compile

import (
	"fmt"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// Keeping makes any round trip pass, so a forgotten rename would go unseen. Hence
// every field in which two versions differ must be named by a rule.

func mention(fields ...*plan.Field) {
	for _, f := range fields {
		if f != nil {
			f.Mentioned = true
		}
	}
}

func (l *linker) reportDifference(from, to *plan.Field) {
	if from.Mentioned || to.Mentioned {
		return
	}
	mention(from, to)
	from.Unmentioned, to.Unmentioned, from.Rival, to.Rival = true, true, to, from
	paths := fmt.Sprintf("from: %q, to: %q", from, to)
	if from.Node.Type != to.Node.Type {
		l.Problems.AddDrift(l.at, "no rule mentions a field whose type differs: "+l.Types(from, to),
			fmt.Sprintf("add the rule {%s}, with a codec (%s) if the values must change", paths, codec.Examples))
		return
	}
	l.Problems.AddDrift(l.at,
		fmt.Sprintf("no rule mentions %s, whose enum differs: %s allows %s, and %s allows %s",
			from, l.FromSide.Version.Name, from.EnumText(), l.ToSide.Version.Name, to.EnumText()),
		fmt.Sprintf("add the rule {%s, values: [...]}, or the same without values to confirm it as it is", paths))
}

// reportUnmentioned names each field below the two roots that has no counterpart and no rule. toRoot may be nil.
func (l *linker) reportUnmentioned(fromRoot, toRoot *plan.Field) {
	gone, added := unmentioned(fromRoot, false), unmentioned(toRoot, false)
	const move = "{from: %q, to: %q}"
	for _, path := range gone {
		l.reportOneSided(path, l.FromSide, l.ToSide, fmt.Sprintf(move, path, guess(path, added)), "from")
	}
	for _, path := range added {
		l.reportOneSided(path, l.ToSide, l.FromSide, fmt.Sprintf(move, guess(path, gone), path), "to")
	}
}

func guess(path string, candidates []string) string {
	if nearest := spelling.Nearest(path, candidates); spelling.Alike(path, nearest) {
		return nearest
	}
	return "PATH"
}

func (l *linker) reportOneSided(path string, has, lacks plan.Side, move, key string) {
	message := fmt.Sprintf("no rule mentions %s, which is in %s and has no counterpart in %s",
		path, has.Version.Name, lacks.Version.Name)
	parsed, _ := schemas.ParsePath(path)
	if namesake := lacks.Find(parsed); namesake != nil && namesake.Rule != nil {
		message += ", as " + namesake.Rule.Label() + " takes the field of that name"
	}
	l.Problems.AddDrift(l.at, message,
		fmt.Sprintf("if it moved, add a rule like %s, and if not, {%s: %q}", move, key, path))
}

func isNamed(f *plan.Field) bool { return f.Rule != nil || f.Mentioned }

// unmentioned marks those fields, and returns their paths. confirmed says that a rule above has let them go.
func unmentioned(f *plan.Field, confirmed bool) (paths []string) {
	if f == nil || f.Role == plan.Leaf || f.Role == plan.Part || f.Mentioned {
		return nil
	}
	if f.Rule != nil {
		confirmed = !f.Rule.TwoSided() || f.Rule.Alias && f.Role == plan.Hidden
	}
	if f.Role != plan.Hidden || f.FindBelow(isNamed) != nil {
		for _, child := range f.Below() {
			paths = append(paths, unmentioned(child, confirmed)...)
		}
	} else if !confirmed {
		paths, f.Unmentioned = []string{f.String()}, true
	}
	return paths
}
