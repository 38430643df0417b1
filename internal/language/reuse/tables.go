package reuse

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/version"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Tables returns some tables as decoded JSON, by their names.
func (o *Outside) Tables(tables []v1alpha1.Table) map[string]any {
	all := map[string]any{}
	for _, table := range tables {
		rows := map[string]any{}
		for key, value := range table.Values {
			rows[key], _ = rawjson.Decode(string(value.Raw)) // null has no text, and gives nil
		}
		for key, value := range o.labelled(table) {
			rows[key] = value
		}
		all[table.Name] = rows
	}
	return all
}

func rowsKey(table v1alpha1.Table) string {
	return strings.Join(table.CRDLabels, ",") + " " + table.VersionSeparator
}

func (o *Outside) labelled(table v1alpha1.Table) map[string]string {
	key := rowsKey(table)
	if o.world == nil || table.CRDLabels == nil || o.Rows[key] != nil {
		return o.Rows[key]
	}
	o.Rows[key] = map[string]string{}
	for kind, labels := range o.world.Labels() {
		i := slices.IndexFunc(table.CRDLabels, func(name string) bool { return labels[name] != "" })
		if i < 0 {
			continue
		}
		value := labels[table.CRDLabels[i]]
		if table.VersionSeparator != "" {
			value = slices.MaxFunc(strings.Split(value, table.VersionSeparator), version.CompareKubeAwareVersionStrings)
		}
		o.Rows[key][kind] = value
	}
	return o.Rows[key]
}

// CheckTables reports the mistakes in those of a step.
func CheckTables(tables []v1alpha1.Table, at *field.Path, problems *schemas.Problems) {
	for i, table := range tables {
		isNamesake := func(other v1alpha1.Table) bool { return other.Name == table.Name }
		switch at := at.Index(i); {
		case len(validation.IsCIdentifier(table.Name)) > 0:
			problems.Add(at.Child("name"), fmt.Sprintf("%q can't be the name of a table", table.Name),
				"use letters, digits and _")
		case slices.ContainsFunc(tables[:i], isNamesake):
			problems.Add(at.Child("name"), "two tables are named "+table.Name, "rename one")
		case table.VersionSeparator != "" && table.CRDLabels == nil:
			problems.Add(at.Child("versionSeparator"), "versionSeparator goes only with crdLabels",
				"add crdLabels, or remove versionSeparator")
		}
		for k, label := range table.CRDLabels {
			if len(validation.IsQualifiedName(label)) > 0 {
				problems.Add(at.Index(i).Child("crdLabels").Index(k),
					fmt.Sprintf("%q can't be the name of a label", label), "write it like example.com/name")
			}
		}
	}
}
