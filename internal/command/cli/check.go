package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

type checkReport struct {
	Documents int               `json:"documents"`
	Objects   int               `json:"objects"`
	Errors    manifest.Findings `json:"errors"`
	Warnings  manifest.Findings `json:"warnings"`
	Limits    manifest.Findings `json:"limits"`
	Generated []check.Report    `json:"generated"`
}

func checkCommand() *cobra.Command {
	var files []string
	var live liveFlags
	cmd := &cobra.Command{
		Use:   "check -f PATH... [FILE...]",
		Short: "Check documents against their CRDs, and test the laws of conversion",
		Long: `Check loads the documents as the server would and reports every mistake. It then takes
the objects in the FILEs, and objects that it generates from the schemas, through every
other version and back, with the API server's pruning and defaulting in between.

A load error or a broken law exits 1. Warnings, and notes on the limits that
Kubernetes sets, don't.

With --live it only reads a cluster's objects, in every version, through the webhook that
is there today, and shows where the rules would give something else. A difference exits 1.`,
		Example: `  webhook check -f config/
  webhook check -f crd.yaml -f conversion.yaml samples/ --count 10000 --strict
  webhook check -f conversion.yaml --live --ignore status.conditions`,
	}
	addFilesFlag(cmd, &files)
	objects := cmd.Flags().Int("count", 500, "the number of objects to generate in each version")
	seed := cmd.Flags().Uint64("seed", 1, "the seed of the first of them")
	strict := cmd.Flags().Bool("strict", false, "exit 1 for warnings too")
	live.add(cmd)
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *objects < 0 {
			return errors.New("--count can't be negative")
		}
		documents, err := loadDocuments(cmd, files, args)
		if err != nil {
			return err
		}
		if live.on {
			return live.run(cmd, documents, args, output)
		}
		if live.ignore != nil {
			return errors.New("--ignore goes with --live")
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
			Errors:    append(manifest.Findings{}, slices.Concat(snapshot.Errors, snapshot.Unreadable, findings)...),
			Warnings:  append(manifest.Findings{}, snapshot.Warnings...),
			Limits:    append(manifest.Findings{}, snapshot.Limits...),
			Generated: []check.Report{},
		}
		checkers := map[*config.Resource]*check.Checker{}
		for _, checker := range check.All(snapshot) {
			checkers[checker.Resource] = checker
			if *objects > 0 {
				_, source, _ := documents.Conversion(checker.CRD.Name)
				report.add(source, checker.Generated(*seed, *objects))
			}
		}
		report.roundTrip(snapshot, checkers, docs)
		err = output.write(cmd, report, report.String())
		return cmp.Or(err, findingsIf(len(report.Errors) > 0 || *strict && len(report.Warnings) > 0))
	}
	return cmd
}

func (report *checkReport) add(source *manifest.Document, generated check.Report) {
	report.Objects, report.Generated = report.Objects+generated.Objects, append(report.Generated, generated)
	for _, found := range generated.Findings {
		if f := found.In(source); found.Broken {
			report.Errors = append(report.Errors, f)
		} else {
			report.Warnings = append(report.Warnings, f)
		}
	}
}

func (report *checkReport) roundTrip(
	snapshot *config.Snapshot, checkers map[*config.Resource]*check.Checker, docs []*manifest.Document,
) {
	before := report.Objects
	for _, doc := range docs {
		r, version := resourceOf(snapshot, doc)
		if r == nil {
			inGroup := func(c *convert.Converter) bool { return strings.HasPrefix(doc.APIVersion, c.CRD().Group+"/") }
			if slices.ContainsFunc(snapshot.Converters(), inGroup) {
				report.Warnings = append(report.Warnings,
					doc.Finding(nil, describe(doc)+" is passed over: no Conversion covers its kind", ""))
			}
			continue
		}
		failures, warnings := checkers[r].Given(doc.JSON, version)
		report.Objects++
		for _, failure := range failures {
			report.Errors = append(report.Errors, doc.Finding(nil, describe(doc)+": "+failure, ""))
		}
		for _, warning := range warnings {
			report.Warnings = append(report.Warnings, doc.Finding(nil, describe(doc)+": "+warning, ""))
		}
	}
	if len(docs) > 0 && report.Objects == before && len(snapshot.Errors) == 0 {
		report.Warnings = append(report.Warnings,
			docs[0].Finding(nil, "no object in the files is of a kind that a Conversion covers", ""))
	}
}

func (report *checkReport) String() string {
	var text strings.Builder
	for _, g := range report.Generated {
		fmt.Fprintln(&text, g.CRD)
		for _, c := range g.Coverage {
			fmt.Fprintf(&text, "  generated objects cover %d of %s in %s",
				c.Fields-len(c.Missed), count(c.Fields, "field"), c.Version)
			if len(c.Missed) > 0 {
				fmt.Fprintf(&text, "; --count %d covers all", c.Fields*4/3+1)
			}
			fmt.Fprintln(&text)
		}
		for _, k := range g.Kept {
			fmt.Fprintf(&text, "  fields of %s that can end up kept in %s:\n    %s\n",
				k.From, k.To, strings.Join(k.Fields, "\n    "))
		}
	}
	fmt.Fprintf(&text, "%s%s%s%s checked, %s round-tripped: %s, %s\n",
		listing("note", report.Limits), listing("warning", report.Warnings), listing("error", report.Errors),
		count(report.Documents, "document"), count(report.Objects, "object"), count(len(report.Errors), "error"),
		count(len(report.Warnings), "warning"))
	return text.String()
}
