package cli

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config/manifest"
)

// readObjects reads a command's FILE arguments. The findings are for what is no object.
// Of a folder, it takes only what is meant to be a whole object.
func readObjects(cmd *cobra.Command, paths []string) ([]*manifest.Document, manifest.Findings, error) {
	files, err := manifest.ReadFiles(paths, cmd.InOrStdin())
	patches, templates := files.Patches(), files.Templates()
	var unrendered []string
	docs, findings := slices.DeleteFunc(files, func(f *manifest.File) bool {
		isOther := f.InFolder && !slices.ContainsFunc(f.Documents, hasName) &&
			!bytes.Contains(f.Text, []byte("apiVersion"))
		if !isOther && (patches[f] || templates[f]) {
			unrendered = append(unrendered, f.Path)
		}
		return isOther || patches[f] || templates[f]
	}).Contents()
	if unrendered != nil {
		_ = writeText(cmd.ErrOrStderr(),
			fmt.Sprintf("note: passed over %s that kustomize or Helm must render first, such as %s\n",
				count(len(unrendered), "file"), unrendered[0]))
	}
	docs = slices.DeleteFunc(docs, func(doc *manifest.Document) bool {
		untyped := doc.APIVersion == "" || doc.Kind == ""
		if doc.InFolder && (untyped && !hasName(doc) || doc.GroupVersionKind().Group == "kustomize.config.k8s.io") {
			return true
		}
		if untyped {
			findings = append(findings,
				doc.Finding(nil, "this is not a Kubernetes object", "give it an apiVersion and a kind"))
		}
		return untyped
	})
	return docs, findings, err
}

// hasName tells an object that lacks its kind or its apiVersion from a file such as Chart.yaml, which has one of them.
func hasName(doc *manifest.Document) bool { return doc.Name != "" && doc.APIVersion+doc.Kind != "" }

// kindsSeen makes one warning do for all the objects of a kind that folders hold.
type kindsSeen map[[2]string]bool

func (seen kindsSeen) isNews(doc *manifest.Document) bool {
	key := [2]string{doc.APIVersion, doc.Kind}
	was := seen[key]
	seen[key] = true
	return !was || !doc.InFolder
}
