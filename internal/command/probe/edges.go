package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Edges returns trials of the values that a webhook is likeliest to trim, cut or clamp. It asks only once for each.
func (s *Survey) Edges() (all []*Trial) {
	var trials []*Trial
	for _, f := range s.Root.All() {
		if f.edges == nil && !f.Guessed && !f.InMetadata() {
			f.edges = f.edgeTrials()
			trials = append(trials, f.edges...)
		}
	}
	s.Ask(trials...)
	for _, f := range s.Root.All() {
		all = append(all, f.convertedEdges()...)
	}
	return all
}

func (f *Field) convertedEdges() []*Trial {
	return slices.DeleteFunc(slices.Clone(f.edges), func(t *Trial) bool { return t.Out == nil })
}

func (f *Field) edgeTrials() []*Trial {
	c := structural.Constraints(f.Node.Structural)
	switch {
	case f.Is(schemas.List) && f.Items.takesAnyText():
		const long = 100
		var items []any
		for i := range min(long, *cmp.Or(c.MaxItems, new(int64(long)))) {
			items = append(items, fmt.Sprintf("Tk%dy", long-i))
		}
		return []*Trial{f.Holding(items)}
	case f.takesAnyText():
		return f.Further(f.edgeTexts(*cmp.Or(c.MaxLength, new(int64(longText))))...)
	case f.Is(schemas.Integer) && c.Enum == nil && len(f.Trials) > 0:
		const large = 1_000_000
		least, most := max(-1, *cmp.Or(c.Minimum, new(-1.0))), min(large, *cmp.Or(c.Maximum, new(float64(large))))
		if !c.ExclusiveMinimum && !c.ExclusiveMaximum && c.MultipleOf == nil && least <= most {
			return f.Further(int64(least), int64(most))
		}
	}
	return nil
}

const longText = 300

// takesAnyText reports whether neither the schema nor the webhook has asked for a form.
func (f *Field) takesAnyText() bool {
	c := structural.Constraints(f.Node.Structural)
	return f.Is(schemas.String) && c.Enum == nil && c.Pattern == "" && c.Format == "" &&
		slices.Contains(f.taken(), f.Tokens()[0])
}

func (f *Field) edgeTexts(longest int64) (values []any) {
	own := f.Tokens()[0].(string)
	filler := strings.Repeat("x", max(0, int(min(longest, longText))-len(own)))
	texts := []string{own + filler, " " + own + "_b/C.d:e-f ", own + "/"}
	// A real value that is changed a little tells a function from a table.
	for _, sample := range f.samples {
		if text, _ := sample.(string); !IsMadeUp(text) && !f.copies(text) {
			texts = append(texts, text+own, own+text)
		}
	}
	for _, text := range texts {
		if int64(len(text)) <= longest {
			values = append(values, text)
		}
	}
	return values
}

// copies reports whether the webhook's output for a text has that text.
func (f *Field) copies(text string) bool {
	return slices.ContainsFunc(f.Trials, func(t *Trial) bool {
		return t.Value == text && strings.Contains(JSON(t.Out), JSON(text))
	})
}
