package manifest

import (
	"strings"

	"go.yaml.in/yaml/v2"
)

// YAML writes a decoded object as kubectl does.
func YAML(object map[string]any) string {
	text, _ := yaml.Marshal(object) // decoded JSON always encodes
	return string(text)
}

// Indent sets text off below a line of a report.
func Indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
}
