package diff

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

// Revisions compares a CRD with its earlier self, which oldName names. Either may be missing.
// converter, which may be nil, is the later one's.
func Revisions(before, after config.Definition, oldName, newName string, converter *convert.Converter) []Comparison {
	whole := &comparer{Comparison: Comparison{CRD: cmp.Or(after.CRD, before.CRD).Name, Before: oldName, After: newName}}
	if before.CRD == nil {
		whole.add(Change{}, Safe, "crd", "the CRD is new")
		return []Comparison{whole.Comparison}
	}
	if after.CRD == nil {
		whole.add(Change{}, LosesData, "crd", "the CRD is removed, and deleting it erases its objects")
		return []Comparison{whole.Comparison}
	}
	whole.compareDefinitions(before, after)
	comparisons := []Comparison{whole.Comparison}
	var previous *schemas.Version
	for _, v := range after.CRD.OldestFirst() {
		old := before.CRD.Version(v.Name)
		switch {
		case old != nil:
			c := Versions(whole.CRD, old, v, nil)
			c.Before, c.After = v.Name+" of "+oldName, v.Name+" of "+newName
			comparisons = append(comparisons, c)
		case previous != nil && (converter != nil || !callsWebhook(after.Written) && !callsWebhook(before.Written)):
			comparisons = append(comparisons, Versions(whole.CRD, previous, v, converter))
		}
		previous = v
	}
	return slices.DeleteFunc(comparisons, func(c Comparison) bool { return len(c.Changes) == 0 })
}

func callsWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (c *comparer) compareDefinitions(before, after config.Definition) {
	a, b, whole := before.Written.Spec, after.Written.Spec, Change{}
	if before.CRD.Namespaced != after.CRD.Namespaced {
		c.add(whole, LosesData, "scope", "the scope changes to %s, which takes deleting the CRD with its objects",
			b.Scope)
	}
	if a.Names.Kind != b.Names.Kind {
		c.add(whole, Breaking, "names", "the kind changes from %s to %s", a.Names.Kind, b.Names.Kind)
	}
	gone := without(slices.Concat(a.Names.ShortNames, a.Names.Categories),
		slices.Concat(b.Names.ShortNames, b.Names.Categories))
	if len(gone) > 0 {
		c.add(whole, Breaking, "names", "kubectl no longer knows it as %v", gone)
	}
	c.compareSwitch(whole, "pruning", a.PreserveUnknownFields, b.PreserveUnknownFields,
		Safe, "pruning is turned off", LosesData, "pruning is turned on")
	// A file with no conversion block leaves it to whoever registers the converter.
	dropsWebhook := callsWebhook(before.Written) && b.Conversion != nil && !callsWebhook(after.Written)
	differs := func(v *schemas.Version) bool { return len(schemas.Differences(v, after.CRD.Storage())) > 0 }
	if dropsWebhook && slices.ContainsFunc(after.CRD.Versions, differs) {
		c.add(whole, LosesData, "conversion", "the strategy becomes None, though the versions differ")
	}
	if x, y := before.CRD.Storage().Name, after.CRD.Storage().Name; x != y {
		c.add(whole, Safe, "stored", "%s is stored in place of %s; run webhook migrate before you remove %[2]s", y, x)
	}
	for _, v := range b.Versions {
		if before.CRD.Version(v.Name) == nil {
			c.add(whole, Safe, "version", "%s is new", v.Name)
		}
	}
	for _, old := range a.Versions {
		i := slices.IndexFunc(b.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == old.Name
		})
		switch {
		case i >= 0:
			c.compareServing(old, b.Versions[i])
		case old.Storage || slices.Contains(before.Written.Status.StoredVersions, old.Name):
			c.add(whole, LosesData, "stored",
				"%s is removed, though objects may be stored in it; run webhook migrate first", old.Name)
		case old.Served:
			c.add(whole, Breaking, "served", "%s is removed while it is served", old.Name)
		default:
			c.add(whole, Safe, "version", "%s, which isn't served, is removed", old.Name)
		}
	}
}

func (c *comparer) compareServing(a, b apiextensionsv1.CustomResourceDefinitionVersion) {
	c.compareSwitch(Change{}, "served", a.Served, b.Served,
		Safe, b.Name+" is now served", Breaking, b.Name+" is no longer served")
	c.compareSwitch(Change{}, "deprecated", a.Deprecated, b.Deprecated,
		Safe, b.Name+" is deprecated", Safe, b.Name+" is no longer deprecated")
	for _, field := range a.SelectableFields {
		if !slices.Contains(b.SelectableFields, field) {
			c.add(Change{}, Breaking, "selectable", "in %s, objects can no longer be selected by %s",
				b.Name, field.JSONPath)
		}
	}
}
