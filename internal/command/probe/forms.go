package probe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// A schema often says only "string" of what a webhook reads as a duration or a time. So each field has several forms of
// value, the likeliest first. The values of a form differ, so that their effect can be told from all else.

// OpaqueKey is the one field of the objects that stand for any value.
const OpaqueKey = "probed"

var (
	// Whole hours fit each unit.
	durations = []any{"2h0m0s", "3h0m0s"}
	times     = []any{"2026-01-02T03:04:05Z", "2027-06-07T08:09:10Z"}
	versions  = []any{"probe.example.com/v1", "other.example.com/v2"}

	namesASpan = regexp.MustCompile(`(?i)(timeout|duration|interval|period|delay|ttl)s?$`)
	namesATime = regexp.MustCompile(`(Time|Timestamp|At)$`)
	token      = regexp.MustCompile(`Tk\d+[a-z]`)
)

// HasToken reports whether a value holds text that was made up to be traced.
func HasToken(value any) bool { return token.MatchString(JSON(value)) }

// IsMadeUpKey reports whether a webhook can have a key only from a trial, so that the key is no field's name.
func IsMadeUpKey(key string) bool {
	return token.MatchString(key) || key != "" && strings.Trim(key, "0123456789") == ""
}

// IsMadeUp reports whether a text is one of the forms, which no webhook has in a table.
func IsMadeUp(value any) bool {
	text, isText := value.(string)
	return isText && (IsMadeUpKey(text) || slices.Contains(slices.Concat(durations, times, versions), value))
}

// Tokens are two texts that no other field has.
func (f *Field) Tokens() []any { return []any{fmt.Sprintf("Tk%da", f.id), fmt.Sprintf("Tk%db", f.id)} }

func (f *Field) forms() [][]any {
	n, tokens := int64(11+2*(f.id%40)), f.Tokens()
	numerals := []any{fmt.Sprint(n), fmt.Sprint(n + 1)}
	objects := []any{object{OpaqueKey: tokens[0]}, object{OpaqueKey: tokens[1]}}
	if members := f.Node.Enum(); members != nil {
		const most = 64
		return [][]any{slices.DeleteFunc(members[:min(len(members), most)], func(v any) bool { return v == nil })}
	}
	switch f.Node.Type {
	case schemas.Boolean:
		return [][]any{{true, false}}
	case schemas.Integer:
		return [][]any{{n, n + 1, int64(0)}, {int64(1), int64(2)}}
	case schemas.Number:
		return [][]any{{n, n + 1, float64(n) + 0.5, int64(0)}}
	case schemas.IntOrString:
		return [][]any{{n, n + 1}, numerals}
	case schemas.FreeObject:
		return [][]any{objects, {object{}}} // a webhook may refuse a field that its type lacks
	case schemas.Any:
		return [][]any{objects, {object{}}, {objects[:1], objects[1:]}, tokens, {n, n + 1}, {true, false}}
	}
	forms := [][]any{tokens, durations, numerals, times, versions}
	switch c := structural.Constraints(f.Node.Structural); {
	case c.Format == "date-time" || c.Pattern == "" && namesATime.MatchString(f.Name()):
		forms[0], forms[3] = times, tokens
	case c.Format == "duration" || c.Pattern == "" && namesASpan.MatchString(f.Name()):
		forms[0], forms[1] = durations, tokens
	case c.Format != "" || c.Pattern != "" && !matchesAll(c.Pattern, tokens):
		forms = slices.Insert(forms, 0, f.generated())
	}
	return forms
}

func matchesAll(pattern string, texts []any) bool {
	compiled, err := regexp.Compile(pattern)
	return err == nil &&
		!slices.ContainsFunc(texts, func(text any) bool { return !compiled.MatchString(text.(string)) })
}

// generated returns up to three values that the schema allows.
func (f *Field) generated() (values []any) {
	for try := 0; try < 12 && len(values) < 3; try++ {
		if value := f.Survey.generator.Value(f.Node); !IsEmpty(value) {
			values = appendNew(values, value)
		}
	}
	return values
}

func appendNew(values []any, value any) []any {
	if slices.ContainsFunc(values, func(known any) bool { return jsondiff.Equal(known, value) }) {
		return values
	}
	return append(values, value)
}
