// Package lawtest holds the laws of conversion against generated problems: CRDs of several versions, and their rules.
// It shrinks a failure to a small Case, whose YAML can be pasted into a test.
package lawtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// The type of every problem.
const (
	Group  = "laws.example.com"
	Kind   = "Puzzle"
	plural = "puzzles"
)

// Problem is the schemas of a CRD, and its rules.
type Problem struct {
	// Versions are by name. Their roots have no apiVersion, kind or metadata.
	Versions map[string]*Schema `json:"versions"`
	Stored   string             `json:"stored"`
	v1alpha1.ConversionSpec
}

// VersionNames are sorted.
func (p *Problem) VersionNames() []string { return sortedKeys(p.Versions) }

// CRD returns the problem's definition.
func (p *Problem) CRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: Kind, Plural: plural},
		},
	}
	for _, name := range p.VersionNames() {
		root := recode[*apiextensionsv1.JSONSchemaProps](p.Versions[name])
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name:    name,
			Served:  true,
			Storage: name == p.Stored,
			Schema:  &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root},
		})
	}
	return crd
}

// Conversion returns the problem's document.
func (p *Problem) Conversion() *v1alpha1.Conversion {
	return &v1alpha1.Conversion{
		TypeMeta:   metav1.TypeMeta{APIVersion: "crdferry.io/v1alpha1", Kind: "Conversion"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + Group},
		Spec:       p.ConversionSpec,
	}
}

// AnyRule reports whether some rule of some step matches.
func (p *Problem) AnyRule(matches func(v1alpha1.Rule) bool) bool {
	return slices.ContainsFunc(p.Steps, func(step v1alpha1.Step) bool {
		return slices.ContainsFunc(step.Rules, matches)
	})
}

func letsGo(rule v1alpha1.Rule) bool { return rule.Keep != nil && !*rule.Keep }

func marksParts(rule v1alpha1.Rule) bool { return rule.MarkParts }

// Loaded is a problem whose rules load with no complaint. It serves one goroutine.
type Loaded struct {
	*Problem
	crd       *schemas.CRD
	converter *convert.Converter

	// The rest is made when it is first needed.
	reordered *convert.Converter
	ties      map[string]*ties
	cluster   *clusterType
}

// Load compiles a problem.
func (p *Problem) Load() (*Loaded, error) {
	crd, problems := schemas.New(p.CRD())
	if crd == nil {
		return nil, problems.Err()
	}
	converter, problems := convert.Compile(crd, p.Conversion(), funcs...)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return &Loaded{Problem: p, crd: crd, converter: converter, ties: map[string]*ties{}}, nil
}

// Servable returns the problem with no required fields but the keys of lists, as histories of apply are partial.
// It is nil if a rule needs a Go function.
func (l *Loaded) Servable() *Loaded {
	if l.AnyRule(func(rule v1alpha1.Rule) bool { return rule.Func != "" }) {
		return nil
	}
	p := *l.Problem
	p.Versions = map[string]*Schema{}
	for name, root := range l.Versions {
		p.Versions[name] = root.clone()
		for _, below := range p.Versions[name].places() {
			below.Required = nil
		}
		p.Versions[name].allowEmpty()
		p.Versions[name].mend()
	}
	return must(p.Load())
}

// compileVariant compiles the rules after a change that can't stop them from loading.
func (l *Loaded) compileVariant(change func(*v1alpha1.Conversion)) *convert.Converter {
	doc := recode[*v1alpha1.Conversion](l.Conversion())
	change(doc)
	converter, problems := convert.Compile(l.crd, doc, funcs...)
	return must(converter, problems.Err())
}

// route returns the steps that lead from one version to another.
func (p *Problem) route(from, to string) []v1alpha1.Step {
	var search func(at, before string) ([]v1alpha1.Step, bool)
	search = func(at, before string) ([]v1alpha1.Step, bool) {
		if at == to {
			return nil, true
		}
		for _, step := range p.Steps {
			next := map[string]string{step.From: step.To, step.To: step.From}[at]
			if next == "" || next == before {
				continue
			}
			if rest, found := search(next, at); found {
				return append([]v1alpha1.Step{step}, rest...), true
			}
		}
		return nil, false
	}
	steps, _ := search(from, "")
	return steps
}

// funcs are the Go codecs that rules may name: one that is exact, and one that loses much, fails and panics.
var funcs = []convert.Func{
	convert.NewFunc("upper",
		func(text string) (string, error) { return strings.ToUpper(text), nil },
		func(text string) (string, error) { return strings.ToLower(text), nil }),
	convert.NewFunc("length",
		func(text string) (int, error) { return 12 / len(text), nil },
		func(n int) (string, error) {
			if n < 1 || n > 12 {
				return "", errors.New("out of range")
			}
			return strings.Repeat("x", 12/n), nil
		}),
}

// must is for what only a mistake in this package can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("lawtest: %w", err))
	}
	return value
}

// recode copies a value through JSON.
func recode[T any](value any) T { return decode[T](must(json.Marshal(value))) }
