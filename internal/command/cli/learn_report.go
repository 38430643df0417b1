package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/learn"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/jsondiff"
)

func learnSummary(r learn.Result, d *draft.Document) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: added %s, of which %d with a todo for you to settle, from %s\n",
		r.CRD.Name, count(d.Ready+d.Undecided, "rule"), d.Undecided, count(r.Box.Calls, "call"))
	if r.Box.Stopped != nil {
		fmt.Fprintf(&text, "warning: the result is partial, as %v\n", r.Box.Stopped)
	}
	if len(r.Untried) > 0 {
		first := r.Untried[0]
		fmt.Fprintf(&text, "warning: the result is partial: the webhook refused each value for %s, such as %s\n"+
			"    it says: %s\n    fix: give learn real objects that have those fields\n",
			count(len(r.Untried), "field"), first.Place, first.Refusal)
	} else if r.Box.Refused > 0 {
		fmt.Fprintf(&text, "note: the webhook refused %s of %d, the first because %s\n",
			count(r.Box.Refused, "object"), r.Box.Refused+r.Box.Converted, r.Box.Reason)
	}
	for _, place := range r.Disputed {
		fmt.Fprintf(&text, "warning: your own rule gives another %s than the webhook\n"+
			"    fix: see the difference with webhook check --url, or remove the rule and learn again\n", place)
	}
	if todos := writtenTodos(r.Written); todos > 0 {
		fmt.Fprintf(&text, "note: learn leaves alone the %s that had a todo already; remove a rule to learn it anew\n",
			count(todos, "rule"))
	}
	heading := ""
	for _, loss := range r.Losses {
		next := fmt.Sprintf("a round trip from %s through %s loses:\n", loss.Version, loss.Through)
		if next != heading {
			heading = next
			text.WriteString("With this webhook, " + heading)
		}
		fmt.Fprintf(&text, "    %s\n", loss)
	}
	return text.String()
}

func writtenTodos(written *v1alpha1.Conversion) (todos int) {
	for _, step := range cmp.Or(written, &v1alpha1.Conversion{}).Spec.Steps {
		for _, rule := range step.Rules {
			if rule.Todo != "" {
				todos++
			}
		}
	}
	return todos
}

// saveCases writes a case of webhook test for each example, unless there is none. It replaces no file.
func saveCases(path string, results []learn.Result) error {
	var cases []any
	for _, r := range results {
		for _, e := range r.Examples {
			// The rules won't write Go's zero values.
			expect := map[string]any{"converted": jsondiff.WithoutZeros(e.Out)}
			cases = append(cases, map[string]any{"name": e.Name, "object": e.In, "expect": expect})
		}
	}
	if cases == nil {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("--cases: %w", err)
	}
	_, err = file.WriteString(manifest.YAML(map[string]any{"cases": cases}))
	return errors.Join(err, file.Close())
}
