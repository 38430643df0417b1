package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/manifest"
	"github.com/crdferry/ferry/internal/roundtrip"
)

type checkReport struct {
	Documents int               `json:"documents"`
	Objects   int               `json:"objects"`
	Errors    manifest.Findings `json:"errors"`
	Warnings  manifest.Findings `json:"warnings"`
	Limits    manifest.Findings `json:"limits"`
}

func checkCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:   "check -f PATH... [FILE...]",
		Short: "Check documents against their CRDs, and round-trip objects",
		Long: `Check loads the documents as the server would and reports every mistake. It then
takes each object in the FILEs through every other version and back, with the API
server's pruning and defaulting in between.

A load error or a broken law exits 1. Warnings, and notes on the limits that
Kubernetes sets, don't.`,
		Example: `  webhook check -f config/
  webhook check -f crd.yaml -f conversion.yaml samples/`,
	}
	addFilesFlag(cmd, &files)
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		documents, err := loadDocuments(cmd, files, args)
		if err != nil {
			return err
		}
		snapshot := documents.Compile()
		if documents.Count() == 0 && len(snapshot.Errors) == 0 {
			return errNoDocuments(files)
		}
		docs, findings, err := readObjects(cmd, args)
		if err != nil {
			return err
		}
		report := checkReport{
			Documents: documents.Count(),
			// Empty and not nil, so that JSON has lists.
			Errors:   append(append(manifest.Findings{}, snapshot.Errors...), findings...),
			Warnings: append(manifest.Findings{}, snapshot.Warnings...),
			Limits:   append(manifest.Findings{}, snapshot.Limits...),
		}
		report.roundTrip(snapshot, docs)
		if err := report.write(cmd.OutOrStdout(), output); err != nil {
			return err
		}
		if len(report.Errors) > 0 {
			return errFindings
		}
		return nil
	}
	return cmd
}

func (report *checkReport) roundTrip(snapshot *config.Snapshot, docs []*manifest.Document) {
	checkers := map[*config.Resource]*roundtrip.Checker{}
	for _, doc := range docs {
		r, version := resourceOf(snapshot, doc)
		if r == nil {
			inGroup := func(c *convert.Converter) bool { return strings.HasPrefix(doc.APIVersion, c.CRD().Group+"/") }
			if slices.ContainsFunc(snapshot.Converters(), inGroup) {
				report.Warnings = append(report.Warnings, doc.Finding(nil, describe(doc)+" is passed over: no Conversion covers its kind", ""))
			}
			continue
		}
		if checkers[r] == nil {
			checkers[r] = roundtrip.New(r.Converter, r.KeepingAll)
		}
		result := checkers[r].Check(doc.JSON, version)
		report.Objects++
		for _, failure := range result.Failures {
			report.Errors = append(report.Errors, doc.Finding(nil, describe(doc)+": "+failure, ""))
		}
		for _, warning := range result.Warnings {
			report.Warnings = append(report.Warnings, doc.Finding(nil, describe(doc)+": "+warning, ""))
		}
	}
	if len(docs) > 0 && report.Objects == 0 && len(snapshot.Errors) == 0 {
		report.Warnings = append(report.Warnings, docs[0].Finding(nil, "no object in the files is of a kind that a Conversion covers", ""))
	}
}

func (report *checkReport) write(w io.Writer, output *format) error {
	if output.json() {
		return writeJSON(w, report)
	}
	_, err := fmt.Fprintf(w, "%s%s%s%s checked, %s round-tripped: %s, %s\n",
		listing("note", report.Limits), listing("warning", report.Warnings), listing("error", report.Errors),
		count(report.Documents, "document"), count(report.Objects, "object"), count(len(report.Errors), "error"), count(len(report.Warnings), "warning"))
	return err
}
