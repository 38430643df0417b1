// Package draft adds the steps and the rules that a command has found to a Conversion, or starts one.
package draft

import (
	"encoding/json"
	"fmt"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/rewrite"
	"github.com/crdferry/ferry/schemas"
)

// Rule is one to add, with the lines of its comment.
type Rule struct {
	v1alpha1.Rule
	Comment []string
}

// Step is one that a Conversion has at the same position, or else a new one. It gains the keys that it lacks.
type Step struct {
	v1alpha1.Step
	Added []Rule
}

// Document is a Conversion with the steps and rules that it lacked.
type Document struct {
	Source *manifest.Document
	JSON   []byte
	// Options write it with the comment of each new rule.
	Options          rewrite.Options
	Ready, Undecided int
}

// Complete adds to a Conversion, or starts one if source is nil.
func Complete(crd *schemas.CRD, source *manifest.Document, steps []Step) *Document {
	if source == nil {
		docs, _ := manifest.Parse(crd.Name,
			fmt.Appendf(nil, "apiVersion: %s\nkind: Conversion\nmetadata:\n  name: %s\n",
				v1alpha1.APIVersion, crd.Name))
		source = docs[0]
	}
	d := &Document{Source: source, Options: rewrite.Options{Notes: map[string][]string{}, Inline: "values"}}
	var arena rawjson.Arena
	root, _ := arena.Parse(source.JSON) // it has been decoded
	written, all := root.Get("spec").Get("steps").Members(), arena.Container(rawjson.Array, 0)
	for i, step := range steps {
		value := encode(&arena, step.Step)
		if i < len(written) {
			value = withMissing(&arena, written[i].Value, value)
		}
		rules := arena.Container(rawjson.Array, 0)
		for _, m := range value.Get("rules").Members() {
			rules.Append("", m.Value)
		}
		for _, rule := range step.Added {
			d.Options.Notes[fmt.Sprintf("spec/steps/%d/rules/%d", i, rules.Len())] = rule.Comment
			rules.Append("", encode(&arena, rule.Rule))
			if rule.Todo == "" {
				d.Ready++
			} else {
				d.Undecided++
			}
		}
		if step.Added != nil {
			value = arena.Set(value, []string{"rules"}, rules)
		}
		all.Append("", value)
	}
	d.JSON = arena.Set(root, []string{"spec", "steps"}, all).AppendJSON(nil)
	return d
}

func withMissing(arena *rawjson.Arena, written, found *rawjson.Value) *rawjson.Value {
	for _, m := range found.Members() {
		if written.Get(m.Name) == nil && m.Name != "resolved" {
			written = arena.Set(written, []string{m.Name}, m.Value)
		}
	}
	return written
}

func encode[T v1alpha1.Step | v1alpha1.Rule](arena *rawjson.Arena, value T) *rawjson.Value {
	text, _ := json.Marshal(value) // both always encode
	parsed, _ := arena.Parse(text)
	return parsed
}
