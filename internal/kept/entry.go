package kept

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/rawjson"
)

// parse returns nil for an annotation that isn't JSON.
func parse(value any) *rawjson.Value {
	text, _ := value.(string)
	parsed, err := new(rawjson.Arena).ParseString(text)
	if err != nil {
		return nil
	}
	return parsed
}

// IsCopy reports whether an annotation holds the kept values of another type, as when a controller has copied
// a parent's annotations to a child.
func IsCopy(name, text, group, kind string) bool {
	if !strings.HasPrefix(name, v1alpha1.KeptPrefix) ||
		strings.HasPrefix(text, `{"format":1,"group":"`+group+`","kind":"`+kind+`",`) {
		return false
	}
	entry := parse(text)
	return entry.Get("kind") != nil && (entry.Get("group").Text() != group || entry.Get("kind").Text() != kind)
}

func (r rules) isCopy(name string, value any) bool {
	text, _ := value.(string)
	return IsCopy(name, text, r.converter.CRD().Group, r.converter.CRD().Kind)
}

// isOwn reports whether an annotation holds kept values of the type.
func (r rules) isOwn(name string, value any) bool {
	return strings.HasPrefix(name, v1alpha1.KeptPrefix) && !r.isCopy(name, value) && parse(value).Get("from") != nil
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
		for _, kept := range convert.KeptFields(map[string]string{name: text}) {
			roots = append(roots, kept.Field[0].Name)
		}
	}
	return slices.Equal(slices.Compact(roots), []string{"status"})
}
