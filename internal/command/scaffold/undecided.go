package scaffold

import (
	"encoding/json"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
)

// form is what rules are compiled as, since one with a todo doesn't compile.
type form func([]v1alpha1.Rule) []v1alpha1.Rule

// of returns a step with its own rules and the reused ones in that form, and without what doesn't bear on where
// fields go.
func (as form) of(step v1alpha1.Step) v1alpha1.Step {
	bare := v1alpha1.Step{From: step.From, To: step.To, Tables: step.Tables, Rules: as(step.Rules)}
	if step.Resolved != nil {
		outside := reuse.Of(step)
		for _, source := range outside.Sources {
			if source != nil {
				source.Rules = as(source.Rules)
			}
		}
		text, _ := json.Marshal(outside) // it was read from JSON
		bare.Resolved = &apiextensionsv1.JSON{Raw: text}
	}
	return bare
}

// asMentions is the form in which an undecided rule only mentions its fields. It keeps the position of each rule.
func asMentions(rules []v1alpha1.Rule) (mentions []v1alpha1.Rule) {
	var targets []v1alpha1.Rule
	for _, rule := range rules {
		if rule.Todo != "" && rule.From != "" && !isPatternOfNamesakes(rule) {
			if rule.To != "" && !rule.Alias {
				targets = append(targets, v1alpha1.Rule{To: collectionOf(rule.To)})
			}
			rule = v1alpha1.Rule{From: collectionOf(rule.From)}
		}
		rule.Todo = ""
		mentions = append(mentions, rule)
	}
	return append(mentions, targets...)
}

// isPatternOfNamesakes reports whether a pattern is for fields that meet by their names, and so for fields that a
// pattern with one path would pass over.
func isPatternOfNamesakes(rule v1alpha1.Rule) bool {
	_, from, isPattern := strings.Cut(rule.From, reuse.Anywhere)
	_, to, isTwoSided := strings.Cut(rule.To, reuse.Anywhere)
	return isPattern && isTwoSided && from == to
}

// collectionOf returns the list or the map for the path of its items, and any other path as it is.
func collectionOf(path string) string {
	for strings.HasSuffix(path, "[*]") {
		path = strings.TrimSuffix(path, "[*]")
	}
	return path
}

// asConfirmed is the form that rules have once the author has only removed each todo. An undecided rule is marked with
// keep: true, which changes nothing, and which patterns and reuse carry to each of its fields.
func asConfirmed(rules []v1alpha1.Rule) (confirmed []v1alpha1.Rule) {
	for _, rule := range rules {
		if rule.Todo != "" {
			rule.Todo, rule.Keep = "", new(true)
		}
		confirmed = append(confirmed, rule)
	}
	return confirmed
}
