package views

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// parse returns nil for an annotation that isn't JSON.
func parse(value any) *rawjson.Value {
	text, _ := value.(string)
	parsed, _ := new(rawjson.Arena).ParseString(text)
	return parsed
}

// versionOf returns the version that an annotation's kept values belong to, or "" if it holds none.
func versionOf(value any) string {
	text, _ := value.(string)
	return kept.Parse(text).From
}

func (r rules) isCopy(name string, value any) bool {
	text, _ := value.(string)
	return kept.IsCopy(name, text, r.converter.CRD().Group, r.converter.CRD().Kind)
}

// isOwn reports whether an annotation holds kept values of the type.
func (r rules) isOwn(name string, value any) bool {
	return kept.Is(name) && !r.isCopy(name, value) && versionOf(value) != ""
}

// isUnderStatus reports whether an annotation holds kept values of the type's status, and no others.
func (r rules) isUnderStatus(name string, value any) bool {
	text, _ := value.(string)
	compressed := strings.Contains(text, `"deflate":`)
	if !compressed && !strings.Contains(text, `"status"`) || !r.isOwn(name, value) {
		return false
	}
	var roots []string
	for _, m := range parse(value).Get("values").Members() {
		path := slices.Concat(m.Value.Get("in").Members(), m.Value.Get("path").Members())
		if len(path) > 0 {
			roots = append(roots, path[0].Value.Text())
		}
	}
	if compressed {
		for _, hidden := range convert.KeptFields(map[string]string{name: text}) {
			roots = append(roots, hidden.Field[0].Name)
		}
	}
	return slices.Equal(slices.Compact(roots), []string{"status"})
}
