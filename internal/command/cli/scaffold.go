package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/scaffold"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

func scaffoldCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:   "scaffold -f PATH... [CRD...]",
		Short: "Guess a Conversion from the schemas",
		Long: `Scaffold prints a Conversion for each CRD that has several versions, with the evidence
for each rule as a comment. A rule that it can't decide has a todo, and the document
doesn't load until you have settled the rule and removed that.

Like rules become one with ** or as, so that one answer settles them all. Give -f all
the CRDs of a project, as they may reuse each other's rules.

Where -f has the Conversion too, it gets the steps and rules that it lacks, and keeps
the rest, comments included.`,
		Example: `  webhook scaffold -f crd.yaml > conversion.yaml
  webhook scaffold -f crd.yaml -f conversion.yaml --write`,
	}
	addFilesFlag(cmd, &files)
	write := cmd.Flags().BoolP("write", "w", false, "change each Conversion's own file, in place of printing it")
	output := addFormatFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		documents, definitions, err := loadDefinitions(cmd, files, names)
		if err != nil {
			return err
		}
		definitions = slices.DeleteFunc(definitions, func(d config.Definition) bool { return len(d.CRD.Versions) < 2 })
		if len(definitions) == 0 {
			return fmt.Errorf("no CRD in %s has more than one version: add the new one to spec.versions first",
				strings.Join(files, ", "))
		}
		var subjects []scaffold.Subject
		for _, d := range definitions {
			doc, source, findings := documents.Conversion(d.CRD.Name)
			if len(findings) > 0 {
				return findings
			}
			if *write && (source == nil || source.File() == manifest.Stdin) {
				return fmt.Errorf("--write needs the Conversion of %s in a file: "+
					"make the first with webhook scaffold -f CRD > FILE", d.CRD.Name)
			}
			subjects = append(subjects, scaffold.Subject{CRD: d.CRD, Doc: doc, Source: source})
		}
		results, findings := scaffold.CompleteAll(subjects)
		if len(findings) > 0 {
			return findings
		}
		if *write {
			err = saveDrafts(results)
		} else {
			err = printDrafts(cmd, results, output)
		}
		if err != nil {
			return err
		}
		for _, r := range results {
			cmd.PrintErrf("%s: added %s, of which %d with a todo for you to settle\n",
				r.Source.Name, count(r.Ready+r.Undecided, "rule"), r.Undecided)
		}
		return nil
	}
	return cmd
}

func saveDrafts(results []*draft.Document) error {
	edits := manifest.Edits{}
	for _, r := range results {
		edits[r.Source] = manifest.Edit{JSON: r.JSON, Options: r.Options}
	}
	return edits.Save()
}

func printDrafts(cmd *cobra.Command, results []*draft.Document, output *format) error {
	var objects []json.RawMessage
	var texts [][]byte
	for _, r := range results {
		text, err := r.Source.Rewritten(manifest.Edit{JSON: r.JSON, Options: r.Options})
		if err != nil {
			return err
		}
		objects = append(objects, r.JSON)
		texts = append(texts, append(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("---"))), '\n'))
	}
	if output.json() {
		return writeObjects(cmd.OutOrStdout(), objects, output)
	}
	_, err := cmd.OutOrStdout().Write(bytes.Join(texts, []byte("---\n")))
	return err
}
