package compile

import (
	"fmt"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/language/spelling"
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
	gonePaths, addedPaths := pathsOf(gone), pathsOf(added)
	const move = "{from: %q, to: %q}"
	for _, f := range gone {
		l.reportOneSided(f, l.FromSide, l.ToSide, fmt.Sprintf(move, f, guess(f, addedPaths)), "from")
	}
	for _, f := range added {
		l.reportOneSided(f, l.ToSide, l.FromSide, fmt.Sprintf(move, guess(f, gonePaths), f), "to")
	}
}

func guess(f *plan.Field, candidates []string) string {
	if nearest := spelling.Nearest(f.String(), candidates); spelling.Alike(f.String(), nearest) {
		return nearest
	}
	return "PATH"
}

func pathsOf(fields []*plan.Field) (paths []string) {
	for _, f := range fields {
		paths = append(paths, f.String())
	}
	return paths
}

func (l *linker) reportOneSided(f *plan.Field, has, lacks plan.Side, move, key string) {
	message := fmt.Sprintf("no rule mentions %s, which is in %s and has no counterpart in %s",
		f, has.Version.Name, lacks.Version.Name)
	if namesake := lacks.Find(f.FullPath()); namesake != nil && namesake.Rule != nil {
		message += ", as " + namesake.Rule.Label() + " takes the field of that name"
	}
	l.Problems.AddDrift(l.at, message,
		fmt.Sprintf("if it moved, add a rule like %s, and if not, {%s: %q}", move, key, f))
}

func isNamed(f *plan.Field) bool { return f.Rule != nil || f.Mentioned }

// unmentioned marks those fields, and returns them. confirmed says that a rule above has let them go.
func unmentioned(f *plan.Field, confirmed bool) (fields []*plan.Field) {
	if f == nil || isLeaf(f) || f.Role == plan.Part || f.Mentioned {
		return nil
	}
	if f.Rule != nil {
		confirmed = !f.Rule.TwoSided() || f.Rule.Alias && f.Role == plan.Hidden
	}
	if f.Role != plan.Hidden || f.FindBelow(isNamed) != nil {
		for _, child := range f.Below() {
			fields = append(fields, unmentioned(child, confirmed)...)
		}
	} else if !confirmed {
		fields, f.Unmentioned = []*plan.Field{f}, true
	}
	return fields
}
