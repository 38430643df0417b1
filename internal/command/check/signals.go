package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// signal is something that an object has shown on a route. Its subject is a law or a field.
type signal struct {
	kind    kind
	subject string
}

type kind int

const (
	broken kind = iota // a law
	// Three are of a field that is invalid in the target.
	misconverted
	missing
	refused

	keeps
	notInLegacy
	// The rest are of the field of a rule.
	fired
	leftOut
	inexact // it fired, and the value was kept all the same
	letGo
	changesDefault
)

// signals come with a detail each.
type signals map[signal]string

func (s signals) sorted() []signal {
	return slices.SortedFunc(maps.Keys(s), func(a, b signal) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject))
	})
}

// try takes an object there and back. With an editor, it also edits it there.
func (r *route) try(in object, editor *generate.Generator, validate bool) signals {
	seen := signals{}
	// The laws hold but for keep: false.
	there, err := hop(r.KeepingAll, in, r.to)
	if err == nil {
		err = r.comesBack(in, there)
	}
	if err == nil && editor != nil {
		err = r.editWins(editor.Edit(r.to, there))
	}
	if law, _ := errors.AsType[brokenLaw](err); err != nil {
		seen[signal{broken, law.law}] = err.Error()
		return seen
	}
	if validate {
		r.noteViolations(in, there, seen)
		r.noteLegacies(in, seen)
	}
	annotations, holdsKept := keptIn(there), map[string]bool{}
	for _, field := range append(convert.KeptFields(annotations), r.keptMetadata(annotations)...) {
		if field.Version != r.from.Name {
			continue
		}
		unit := r.unit(field.Field)
		if path := unit.String(); r.forth[path].Keep {
			seen[signal{keeps, path}] = ""
		}
		for i := range unit {
			holdsKept[unit[:i+1].String()] = true
		}
	}
	for _, m := range r.ruled {
		r.noteRule(m, in, there, holdsKept[m.path], seen)
	}
	return seen
}

func (r *route) noteRule(m ruledField, in, there object, wasKept bool, seen signals) {
	value := first(m.Field, in)
	if value == nil {
		return
	}
	if wasKept && !m.Keep {
		seen[signal{letGo, m.path}] = ""
	}
	i := slices.IndexFunc(m.To, func(path schemas.Path) bool { return first(path, there) != nil })
	switch {
	case len(m.To) == 0:
	case i < 0 && wasKept:
		seen[signal{leftOut, m.path}] = brief(value)
	case i >= 0:
		result := first(m.To[i], there)
		seen[signal{fired, m.path}] = ""
		if wasKept {
			seen[signal{inexact, m.path}] = brief(value) + " becomes " + brief(result)
		}
		standard := r.to.Root.Find(m.To[i]).Structural.Default.Object
		if m.Codec != "" && standard != nil && !jsondiff.Equal(result, standard) &&
			jsondiff.Equal(value, r.from.Root.Find(m.Field).Structural.Default.Object) {
			seen[signal{changesDefault, m.path}] = fmt.Sprintf("%s becomes %s, and the default there is %s",
				brief(value), brief(result), brief(standard))
		}
	}
}

// first returns the first value that a path leads to, or nil. It runs for each rule and object, so it doesn't use
// Path.Select, which names each place that it passes.
func first(path schemas.Path, value any) any {
	if len(path) == 0 || value == nil {
		return value
	}
	members, _ := value.(object)
	if !path[0].Each {
		return first(path[1:], members[path[0].Name])
	}
	items, _ := value.([]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		items = append(items, members[key])
	}
	for _, item := range items {
		if found := first(path[1:], item); found != nil {
			return found
		}
	}
	return nil
}

func asJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // decoded JSON always encodes
	return strings.TrimSpace(text.String())
}

// brief is a value's JSON, cut to fit in a message.
func brief(value any) string {
	const most = 80
	text := asJSON(value)
	if start := fmt.Sprintf("%.*s", most, text); start != text {
		return start + "..."
	}
	return text
}
