package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/command/check"
)

// mostWarnings fit a screen of 30 lines: each takes three, and a few more lines are about the CRD and the run.
const mostWarnings = 7

// text gives a screen for each CRD, or with all, everything.
func (report *checkReport) text(all bool) string {
	var text strings.Builder
	text.WriteString(listing("error", report.Errors))
	writeWarnings(&text, warningsOf(report.Warnings, ""), all)
	for _, crd := range report.crds {
		report.writeCRD(&text, crd, all)
	}
	if all {
		text.WriteString(listing("note", report.Limits))
	} else if len(report.Generated)+len(report.Limits)+len(report.Accepted) > 0 {
		fmt.Fprintf(&text, "--all shows every field of a warning, the kept fields, %s and %s on limits\n",
			count(len(report.Accepted), "accepted warning"), count(len(report.Limits), "note"))
	}
	if slices.ContainsFunc(report.Warnings, func(w checkWarning) bool { return w.Cases != nil }) {
		text.WriteString("to accept a warning, add {warning: NAME, paths: [PATH], reason: TEXT} to spec.accept\n")
	}
	fmt.Fprintf(&text, "%s checked, %s round-tripped: %s, %s\n", count(report.Documents, "document"),
		count(report.Objects, "object"), count(len(report.Errors), "error"), count(len(report.Warnings), "warning"))
	return text.String()
}

func (report *checkReport) writeCRD(text *strings.Builder, crd string, all bool) {
	var generated check.Report
	if i := slices.IndexFunc(report.Generated, func(g check.Report) bool { return g.CRD == crd }); i >= 0 {
		generated = report.Generated[i]
	}
	if generated.Coverage != nil {
		fmt.Fprintf(text, "%s: %s\n", crd, coverageText(generated.Coverage))
	}
	writeWarnings(text, warningsOf(report.Warnings, crd), all)
	if !all {
		return
	}
	for _, w := range warningsOf(report.Accepted, crd) {
		w.Fix = ""
		fmt.Fprintf(text, "accepted: %s\n    reason: %s\n%s", w.Finding, w.Reason, w.casesText())
	}
	for _, k := range generated.Kept {
		fmt.Fprintf(text, "  fields of %s that can end up kept in %s:\n    %s\n",
			k.From, k.To, strings.Join(k.Fields, "\n    "))
	}
}

func coverageText(versions []check.Coverage) string {
	var parts []string
	needed, advice := 0, ""
	for _, c := range versions {
		covered := c.Fields - len(c.Missed)
		parts = append(parts, fmt.Sprintf("%d of %s in %s", covered, count(c.Fields, "field"), c.Version))
		if len(c.Missed) > 0 {
			needed = max(needed, c.Fields*4/3+1)
			advice = fmt.Sprintf("; --count %d covers all", needed)
		}
	}
	return "generated objects cover " + strings.Join(parts, ", ") + advice
}

// warningsOf returns those of one CRD, worst first.
func warningsOf(warnings []checkWarning, crd string) []checkWarning {
	warnings = slices.DeleteFunc(slices.Clone(warnings), func(w checkWarning) bool { return w.CRD != crd })
	slices.SortStableFunc(warnings, func(a, b checkWarning) int { return a.Name.Rank() - b.Name.Rank() })
	return warnings
}

func writeWarnings(text *strings.Builder, warnings []checkWarning, all bool) {
	if all {
		for _, w := range warnings {
			fmt.Fprintf(text, "warning: %s\n%s", w.Finding, w.casesText())
		}
		return
	}
	objects := map[string]int{}
	warnings = slices.DeleteFunc(warnings, func(w checkWarning) bool {
		objects[w.sharedCause]++
		return w.sharedCause != "" && objects[w.sharedCause] > 1
	})
	for _, w := range warnings[:min(len(warnings), mostWarnings)] {
		if others := objects[w.sharedCause] - 1; w.sharedCause != "" && others > 0 {
			w.Message += " (and " + count(others, "more object") + ")"
		}
		fmt.Fprintf(text, "warning: %s\n", w.briefText())
	}
	if rest := len(warnings) - mostWarnings; rest > 0 {
		fmt.Fprintf(text, "  and %s, which --all shows\n", count(rest, "more warning"))
	}
}

// briefText has the example on one line.
func (w checkWarning) briefText() string {
	f := w.Finding
	f.Example, f.Seed = "", 0
	switch {
	case w.exampleLine == "":
		return f.String()
	case w.Seed == 0:
		return fmt.Sprintf("%s\n    example: %s", f, w.exampleLine)
	}
	return fmt.Sprintf("%s\n    example, from --seed %d: %s", f, w.Seed, w.exampleLine)
}

// casesText lists the fields of a warning that has several.
func (w checkWarning) casesText() string {
	if len(w.Cases) < 2 {
		return ""
	}
	var lines []string
	for _, c := range w.Cases {
		line := strings.TrimSuffix(c.Path+": "+strings.TrimPrefix(c.Detail, c.Path+": "), ": ")
		if c.Objects > 0 {
			line += " (in " + count(c.Objects, "object") + ")"
		}
		lines = append(lines, "    at "+line+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
