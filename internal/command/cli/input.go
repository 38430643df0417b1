package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

func addFilesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil,
		"a file or folder of CRDs and Ferry documents; may be repeated")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // the flag exists
}

// loadDocuments reads what -f names. others are the command's other inputs.
func loadDocuments(cmd *cobra.Command, files, others []string) (*config.Documents, error) {
	if len(files) == 0 {
		return nil, errors.New("no documents: name the CRDs and Ferry's documents with -f")
	}
	if slices.Contains(files, "-") && slices.Contains(others, "-") {
		return nil, errors.New("stdin can be read only once: give - either to -f or as a FILE")
	}
	return config.Load(files, cmd.InOrStdin())
}

// loadDefinitions returns the CRDs that -f holds: those that are named, or all.
func loadDefinitions(cmd *cobra.Command, files, names []string) (*config.Documents, []config.Definition, error) {
	documents, err := loadDocuments(cmd, files, nil)
	if err != nil {
		return nil, nil, err
	}
	definitions, err := documents.Definitions()
	if err != nil {
		return nil, nil, err
	}
	if len(definitions) == 0 {
		return nil, nil, fmt.Errorf("there is no CustomResourceDefinition in %s", strings.Join(files, ", "))
	}
	for _, name := range names {
		if documents.Source(name) == nil {
			return nil, nil, fmt.Errorf("-f has no CRD named %q; the first that it has is %s",
				name, definitions[0].CRD.Name)
		}
	}
	return documents, slices.DeleteFunc(definitions, func(d config.Definition) bool {
		return len(names) > 0 && !slices.Contains(names, d.CRD.Name)
	}), nil
}

func errNoDocuments(files []string) error {
	return fmt.Errorf("there is no Conversion, Policy or Protection in %s", strings.Join(files, ", "))
}

// resourceOf returns the converted resource that a document is an object of, or nil, and the object's version.
func resourceOf(snapshot *config.Snapshot, doc *manifest.Document) (r *config.Resource, version string) {
	group, version, _ := strings.Cut(doc.APIVersion, "/")
	return snapshot.Converting(group, doc.Kind), version
}

func describe(doc *manifest.Document) string { return strings.TrimSpace(doc.Kind + " " + doc.Name) }
