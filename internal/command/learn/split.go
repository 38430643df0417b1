package learn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// findSplits finds the strings that are made of several fields of one object.
func (t *trace) findSplits() {
	var wholes []*field
	parts := map[*field][]*field{}
	for e, side := range t.each {
		part, whole := e.link[side], e.link[1-side]
		if !whole.Is(schemas.String) || e.strengths[side] == exact || part.IsItem() || part.IsOpaque() ||
			partValue(part, whole) == nil {
			continue
		}
		if parts[whole] == nil {
			wholes = append(wholes, whole)
		}
		if parts[whole] == nil || parts[whole][0].Parent == part.Parent {
			parts[whole] = append(parts[whole], part)
		}
	}
	for _, whole := range wholes {
		if split := t.splitOf(whole, parts[whole]); split != nil {
			r := ruleFor(t.linked(whole, parts[whole][0].Parent))
			r.Split = split
			t.splits = append(t.splits, r)
			for _, f := range append(parts[whole], whole) {
				t.covered[f] = true
			}
		}
	}
}

// partValue returns a value of a field that shows in a longer string, and isn't taken, or nil.
func partValue(part, whole *field, taken ...any) any {
	for _, trial := range effectives(part, whole) {
		text, own := fmt.Sprint(whole.In(trial.Out)), fmt.Sprint(trial.Value)
		if text != own && strings.Contains(text, own) && !slices.Contains(taken, trial.Value) {
			return trial.Value
		}
	}
	return nil
}

// splitOf returns nil unless a string is the parts with one separator between them. It sorts the parts.
func (t *trace) splitOf(whole *field, parts []*field) *v1alpha1.Split {
	if len(parts) < 2 || parts[0].Parent.Parent == nil {
		return nil
	}
	members := object{}
	for _, part := range parts {
		members[part.Name()] = partValue(part, whole, slices.Collect(maps.Values(members))...)
	}
	holder := parts[0].Parent
	trials := []*probe.Trial{holder.Beside(members)}
	for _, part := range parts {
		fewer := maps.Clone(members)
		delete(fewer, part.Name())
		trials = append(trials, holder.Beside(fewer))
	}
	holder.Survey.Ask(trials...)
	text, _ := whole.In(trials[0].Out).(string)
	spelt := func(part *field) string { return fmt.Sprint(members[part.Name()]) }
	sorted := slices.SortedFunc(slices.Values(parts), func(a, b *field) int {
		return strings.Index(text, spelt(a)) - strings.Index(text, spelt(b))
	})
	split, texts := &v1alpha1.Split{}, []string(nil)
	for _, part := range sorted {
		split.Fields, texts = append(split.Fields, part.Name()), append(texts, spelt(part))
	}
	if split.Separator = separatorOf(text, texts); split.Separator == "" {
		return nil
	}
	var written []any
	for i, trial := range trials {
		text, _ := whole.In(trial.Out).(string)
		pieces := strings.Split(text, split.Separator)
		if written = append(written, text); i == 0 || len(pieces) != len(parts) {
			continue
		}
		missing := parts[i-1]
		if piece := pieces[slices.Index(sorted, missing)]; piece != fmt.Sprint(missing.Node.Structural.Default.Object) {
			split.Absent = &piece
		}
	}
	whole.Survey.Try(whole.Further(written...))
	return split
}

// separatorOf returns nothing unless a text is some parts with the same between each two.
func separatorOf(text string, parts []string) string {
	separator, _, _ := strings.Cut(strings.TrimPrefix(text, parts[0]), parts[1])
	if strings.Join(parts, separator) != text {
		return ""
	}
	return separator
}

// findJoinedLists finds the strings that are made of the items of a list.
func (t *trace) findJoinedLists() {
	for i, k := range t.links {
		for side, item := range k {
			whole := k[1-side]
			if !item.IsItem() || !item.Parent.Is(schemas.List) || !whole.Is(schemas.String) ||
				len(collectionsAround(item)) <= len(collectionsAround(whole)) {
				continue
			}
			trial := t.withTwoItems(item.Parent, item, whole)
			text, _ := whole.In(trial.Out).(string)
			items := trial.Value.([]any)
			if separator := separatorOf(text, []string{fmt.Sprint(items[0]), fmt.Sprint(items[1])}); separator != "" {
				t.links[i], t.separators[item.Parent] = t.linked(item.Parent, whole), separator
				t.takeWhole(t.links[i])
				whole.Survey.Try(whole.Further(text))
			}
		}
	}
}

// withTwoItems returns the trial of a list with two items, in each of which a field has a value that shows in a target.
func (t *trace) withTwoItems(list, f, target *field) *probe.Trial {
	if t.twice[list] != nil {
		return t.twice[list]
	}
	var values []any
	for _, trial := range effectives(f, target) {
		values = append(values, trial.Value)
	}
	if values == nil {
		values = []any{map[bool]any{true: []any{}, false: object{}}[f.Is(schemas.List)]}
	}
	t.twice[list] = f.Twice(list, values[0], values[min(1, len(values)-1)])
	list.Survey.Ask(t.twice[list])
	return t.twice[list]
}
