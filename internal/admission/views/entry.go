package views

import (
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
	return kept.OnlyUnder(text, "status") && r.isOwn(name, value)
}
