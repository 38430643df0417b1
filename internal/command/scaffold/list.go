package scaffold

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// listsSuch reports whether f is a list of values of another field's type.
func (f *field) listsSuch(one *field) bool { return f.Type == schemas.List && f.Items.Type == one.Type }

func fitList(rule v1alpha1.Rule, list, one *field) fit {
	rule.List = "first"
	f := fit{rules: []v1alpha1.Rule{rule}}
	most := structural.Constraints(list.Structural).MaxItems
	inItems, inOne := sets.KeySet(list.Items.Fields), sets.KeySet(one.Fields)
	switch {
	case one.Type == schemas.Object && !inItems.Equal(inOne) && overlap(inItems, inOne) < 0.8:
		f.doubt = "is the one object the list's first item? The two differ in their fields"
		f.alien = overlap(inItems, inOne) == 0
	case enumOf(list.Items) != enumOf(one.Node):
		f.doubt = "is the one value the list's first item? The two allow different values"
	case most != nil && *most == 1:
		f.evidence = "the list has at most one item"
	case one.Type == schemas.Object:
		f.evidence = "the object has the fields of the list's items"
	case one.Type == schemas.String:
		f.doubt = "is the text the list's first item? If it holds all the items, use split"
	default:
		f.doubt = "is the one value the list's first item?"
	}
	return f
}

// goBelowLists guesses the rules between a list's item and its one object, which a Converter doesn't explain.
func (g *guesser) goBelowLists() {
	var below []Guess
	for _, guess := range g.guesses {
		if guess.Rule.List != "" && guess.Rule.Todo == "" && !guess.Rule.Alias {
			below = append(below, g.below(link{pathOf(guess.Rule.From), pathOf(guess.Rule.To)})...)
		}
	}
	if below != nil {
		g.add(below)
	}
}

// below takes the item and the object for the specs of a CRD of their own.
func (g *guesser) below(l link) (guesses []Guess) {
	list, item := g.from.Root.Find(l.from), &l.from
	if list.Type != schemas.List {
		list, item = g.to.Root.Find(l.to), &l.to
	}
	*item = item.Each()
	if list.Items.Type != schemas.Object {
		return nil
	}
	inner := &guesser{crd: emptyCRD(g.from.Name, g.to.Name), step: v1alpha1.Step{From: g.from.Name, To: g.to.Name}}
	inner.from, inner.to = g.from.part(l.from, inner.crd), g.to.part(l.to, inner.crd)
	if schemas.Differences(inner.from.Version, inner.to.Version) == nil {
		return nil
	}
	found, _ := inner.run() // it has no rules of its own to be wrong
	for _, guess := range found {
		rule := &guess.Rule
		rule.From, rule.To = rebased(rule.From, l.from), rebased(rule.To, l.to)
		isDefaultedKey := func(key string) bool {
			node := list.Items.Fields[key]
			return rule.From+rule.To == item.Child(key).String() && node != nil && node.Structural.Default.Object != nil
		}
		if !slices.ContainsFunc(list.Structural.XListMapKeys, isDefaultedKey) { // which needs no rule
			guesses = append(guesses, guess)
		}
	}
	return guesses
}

var specPath = schemas.Path{{Name: "spec"}}

// part makes a field the spec of the version with v's name in another CRD. What is common in v is common there too.
func (v *version) part(path schemas.Path, crd *schemas.CRD) *version {
	own := crd.Version(v.Name)
	own.Root = own.Root.Replaced(specPath, *v.Root.Find(path).Structural)
	return &version{own, v.uses, v.namesOf, v.parentsOf, map[string]field{}}
}

func rebased(text string, onto schemas.Path) string {
	if text == "" {
		return ""
	}
	return slices.Concat(onto, pathOf(text)[len(specPath):]).String()
}

func emptyCRD(versions ...string) *schemas.CRD {
	var definition apiextensionsv1.CustomResourceDefinition
	definition.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: "Item", Plural: "items"}
	for _, name := range versions {
		definition.Spec.Versions = append(definition.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: name,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
				Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": {Type: "object"}},
			}},
		})
	}
	crd, _ := schemas.New(&definition) // it is complete
	return crd
}
