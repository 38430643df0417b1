package config

import (
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

var ownVersions = regexp.MustCompile(
	"(" + regexp.QuoteMeta(v1alpha1.Group) + "|" + regexp.QuoteMeta(apiextensionsv1.GroupName) + ")/v1")

// FromFiles is New without the patches and the templates that folders hold. A template of a CRD or of one of Ferry's
// documents stays, as its absence would go unnoticed.
func FromFiles(files manifest.Files) *Documents {
	patches, templates := files.Patches(), files.Templates()
	docs, findings := slices.DeleteFunc(slices.Clone(files), func(f *manifest.File) bool {
		return patches[f] || templates[f] && !ownVersions.Match(f.Text)
	}).Contents()
	return New(slices.DeleteFunc(docs, func(doc *manifest.Document) bool {
		return doc.InFolder && (isCRD(doc) && isPartial(doc) || isSettings(doc))
	}), findings)
}

func isCRD(doc *manifest.Document) bool {
	return groupOf(doc) == apiextensionsv1.GroupName && doc.Kind == "CustomResourceDefinition"
}

// isPartial finds the patches of a CRD that no kustomization names, as Kubebuilder leaves them.
func isPartial(crd *manifest.Document) bool {
	root, _ := new(rawjson.Arena).Parse(crd.JSON) // it has been parsed before
	lacks := func(a, b string) bool { return root.Get("spec").Get(a) == nil && root.Get("spec").Get(b) == nil }
	return lacks("versions", "version") || lacks("group", "names")
}

// isSettings holds for another program's file, which may well say kind: Policy.
func isSettings(doc *manifest.Document) bool {
	return doc.Name == "" && groupOf(doc) == doc.APIVersion && doc.APIVersion != v1alpha1.Group
}
