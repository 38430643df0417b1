// Package install renders the Helm chart without Helm, for webhook manifests.
package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/manifests"
)

// Release is what Helm would be told.
type Release struct{ Name, Namespace string }

type files struct{}

// Get returns a file of the chart.
func (files) Get(name string) (string, error) {
	text, err := manifests.Chart.ReadFile(path.Join("chart", name))
	return string(text), err
}

func decodeFile[T any](name string) (value T, err error) {
	text, err := files{}.Get(name)
	return value, errors.Join(err, yaml.Unmarshal([]byte(text), &value))
}

// CRDs returns those of Ferry's documents.
func CRDs() ([]*manifest.Document, error) {
	text, err := files{}.Get("files/crds.yaml")
	docs, _ := manifest.Parse("crds.yaml", []byte(text))
	return docs, err
}

// Render returns the chart's objects, for values that are laid over its defaults.
func Render(release Release, given Values) (docs []*manifest.Document, err error) {
	values, valuesErr := decodeFile[Values]("values.yaml")
	chart, chartErr := decodeFile[struct{ AppVersion string }]("Chart.yaml")
	names, namesErr := fs.Glob(manifests.Chart, "chart/templates/*.yaml")
	templates := template.New("")
	_, parseErr := templates.Funcs(functions(templates)).ParseFS(manifests.Chart, "chart/templates/*")
	Overlay(values, given)
	dropNulls(values)
	if err := errors.Join(valuesErr, chartErr, namesErr, parseErr, checkValues(values)); err != nil {
		return nil, err
	}
	top := struct {
		Release Release
		Chart   struct{ AppVersion string }
		Files   files
		Values  Values
	}{release, chart, files{}, values}
	for _, name := range names {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(name), top); err != nil {
			return nil, err
		}
		rendered, findings := manifest.Parse(name, text.Bytes())
		if findings != nil {
			return nil, findings
		}
		docs = append(docs, rendered...)
	}
	return docs, nil
}

// functions are those of Helm's that the chart uses.
func functions(templates *template.Template) template.FuncMap {
	toJSON := func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}
	execute := func(t *template.Template, data any) (string, error) {
		var text strings.Builder
		err := t.Execute(&text, data)
		return text.String(), err
	}
	return template.FuncMap{
		"toJson":   toJSON,
		"quote":    toJSON,
		"list":     func(items ...string) []string { return items },
		"contains": func(part, text string) bool { return strings.Contains(text, part) },
		"replace":  func(old, next, text string) string { return strings.ReplaceAll(text, old, next) },
		"ternary": func(yes, no string, condition bool) string {
			return map[bool]string{true: yes, false: no}[condition]
		},
		"fail": func(message string) (string, error) { return "", errors.New(message) },
		"nindent": func(n int, text string) string {
			return strings.ReplaceAll("\n"+text, "\n", "\n"+strings.Repeat(" ", n))
		},
		"include": func(name string, data any) (string, error) { return execute(templates.Lookup(name), data) },
		"tpl": func(text string, data any) (string, error) {
			parsed, err := template.New("value").Parse(text)
			if err != nil {
				return "", err
			}
			return execute(parsed, data)
		},
		"splitn": func(separator string, n int, text string) map[string]string {
			parts := map[string]string{}
			for i, part := range strings.SplitN(text, separator, n) {
				parts[fmt.Sprint("_", i)] = part
			}
			return parts
		},
	}
}
