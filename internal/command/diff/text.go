package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Title says what is compared.
func (c Comparison) Title() string { return fmt.Sprintf("%s: %s → %s", c.CRD, c.Before, c.After) }

// WorstFirst returns the changes by class.
func (c Comparison) WorstFirst() []Change {
	return slices.SortedStableFunc(slices.Values(c.Changes), func(a, b Change) int {
		return cmp.Compare(slices.Index(Classes, b.Class), slices.Index(Classes, a.Class))
	})
}

// Text is the report for a terminal.
func (r Report) Text() string {
	var out strings.Builder
	for _, c := range r.Comparisons {
		fmt.Fprintln(&out, c.Title())
		for _, change := range c.WorstFirst() {
			fmt.Fprintf(&out, "  %-11s %s\n",
				change.Class+":", strings.TrimPrefix(change.Field()+": "+change.Message, ": "))
		}
		fmt.Fprintln(&out)
	}
	return out.String() + r.Summary() + "\n"
}

var markup = regexp.MustCompile("[\\\\`*_{}\\[\\]<>#|~&!@$:]")

// literal keeps a schema's text from being read as Markdown, HTML or a mention.
func literal(text string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(mark string) string {
		if mark == "@" { // GitHub finds a mention even behind a backslash
			return "@\u200b"
		}
		return `\` + mark
	})
}

// Markdown is the report for a pull request.
func (r Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n", r.Summary())
	for _, c := range r.Comparisons {
		if len(c.Changes) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n### %s\n\n| Class | Field | Change |\n|---|---|---|\n", literal(c.Title()))
		for _, change := range c.WorstFirst() {
			class := string(change.Class)
			if change.Class != Safe {
				class = "**" + class + "**"
			}
			fmt.Fprintf(&out, "| %s | %s | %s |\n", class, literal(change.Field()), literal(change.Message))
		}
	}
	return out.String()
}
