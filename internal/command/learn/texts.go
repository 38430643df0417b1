package learn

import (
	"encoding/json"
	"slices"

	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// findTexts gives a schema to each string that spells an object or a list, so that its fields are traced like others.
func (l *learner) findTexts() {
	const deepest = 3
	spellMetadata(l.sides[0])
	spellMetadata(l.sides[1])
	for range deepest {
		if up, down := spellTargets(l.sides[0]), spellTargets(l.sides[1]); !up && !down {
			return
		}
	}
}

// spellTargets reports whether it has found a text in the outputs of a survey.
func spellTargets(s *probe.Survey) (found bool) {
	spelt, isYAML := map[*field]*schemas.Node{}, map[*field]bool{}
	note := func(target *field, trials ...*probe.Trial) {
		for _, t := range trials {
			text, _ := target.In(t.Out).(string)
			// A text that is copied is only a string.
			if value := probe.Parse(text); target.Text == "" && isContainer(value) && !probe.Same(text, t.Value) {
				spelt[target] = probe.Infer(spelt[target], value)
				isYAML[target] = isYAML[target] || !json.Valid([]byte(text))
			}
		}
	}
	for _, f := range s.Root.All() {
		for _, e := range f.Effects() {
			if e.Strength != probe.Exact && e.Target.Is(schemas.String) {
				note(e.Target, f.Trials...)
			}
		}
		for _, target := range f.Bringing() {
			if target.Is(schemas.String) && !f.IsLeaf() {
				note(target, f.Empty)
			}
		}
	}
	for _, f := range slices.DeleteFunc(leavesOf(s.Back.Root), func(f *field) bool { return spelt[f] == nil }) {
		f.Spell(map[bool]string{false: "json", true: "yaml"}[isYAML[f]], spelt[f])
		found = true
	}
	return found
}

// spellMetadata is for a label that the webhook reads, and can't write, as its text is no valid label.
func spellMetadata(s *probe.Survey) {
	isIdle := func(f *field) bool {
		return !slices.ContainsFunc(leavesOf(f), func(leaf *field) bool {
			return slices.ContainsFunc(leaf.Effects(), func(e probe.Effect) bool {
				return e.Strength > probe.Faint && !e.Target.InMetadata()
			})
		})
	}
	for _, label := range leavesOf(s.Root) {
		if !label.InMetadata() || !isIdle(label) {
			continue
		}
		var trials []*probe.Trial
		var candidates []*field
		for _, f := range s.Back.Root.All()[1:] {
			if value := exampleOf(f); isContainer(value) && !f.Path.HasEach() && !f.InMetadata() && isIdle(f) {
				trials, candidates = append(trials, label.Holding(probe.JSON(value))), append(candidates, f)
			}
		}
		s.Ask(trials...)
		for i, f := range candidates {
			if value := f.In(trials[i].Out); value != nil && probe.JSON(value) == trials[i].Value {
				label.Spell("json", f.Node)
				break
			}
		}
	}
}

// exampleOf returns a value that the webhook has taken for a field, or nil.
func exampleOf(f *field) any {
	for _, leaf := range leavesOf(f) {
		if len(leaf.Trials) > 0 {
			return f.In(leaf.Trials[0].In)
		}
	}
	if f.Empty == nil {
		return nil
	}
	return f.Empty.Value
}

func isContainer(value any) bool {
	switch value.(type) {
	case object, []any:
		return true
	}
	return false
}

func isText(f *field) bool { return f.Text != "" }
