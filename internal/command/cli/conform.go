package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/conformance"
	"github.com/crdferry/ferry/internal/config/manifest"
)

func conformCommand() *cobra.Command {
	var files, names []string
	var where clusterFlags
	var target conformance.Target
	cmd := &cobra.Command{
		Use:   "conform -f CRD --ca FILE [--url URL] [--validate-url URL] [--mutate-url URL] [FILE...]",
		Short: "Test anybody's webhooks as a black box",
		Long: `Conform sends reviews of generated objects, and of those in the FILEs, to the URLs that
it is given and to no other address. With --kubeconfig or --context it also takes a scratch
CRD of its own through its life, and removes it.

It exits 1 if a required check fails, and with --strict if a recommended one does.`,
		Example: `  webhook conform -f crd.yaml --ca ca.crt --url https://localhost:9443/convert
  webhook conform -f crd.yaml --ca ca.crt --mutate-url https://localhost:9443/mutate ` +
			`--waive admission.dry-run samples/`,
	}
	addFilesFlag(cmd, &files)
	where.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&names, "crd", nil, "the CRD to test, where -f has several")
	flags.StringVar(&target.CAFile, "ca", "", "a file of the CAs that the API server trusts for these webhooks")
	flags.StringVar(&target.ServerName, "server-name", "",
		"the name that the certificate must have, such as NAME.NAMESPACE.svc; by default the URL's")
	flags.StringVar(&target.ConvertURL, "url", "", "the conversion webhook")
	flags.StringVar(&target.ValidateURL, "validate-url", "", "the validating webhook")
	flags.StringVar(&target.MutateURL, "mutate-url", "", "the mutating webhook")
	flags.StringVar(&target.ScratchGroup, "scratch-group", "",
		"the group of the scratch CRD, whose deletion must be guarded; by default the CRD's")
	flags.IntVar(&target.Count, "count", 100, "the number of objects to generate for each pair of versions")
	flags.Uint64Var(&target.Seed, "seed", 1, "the seed of the first of them")
	flags.StringSliceVar(&target.Only, "only", nil, "the ids of the checks to run, or globs of them")
	flags.StringSliceVar(&target.Waive, "waive", nil, "the ids of checks that are known to fail, or globs of them")
	strict := flags.Bool("strict", false, "exit 1 for a recommended check too")
	output := addFormatFlag(cmd, "text", "junit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, definitions, err := loadDefinitions(cmd, files, names)
		if err != nil {
			return err
		}
		target.CRD = definitions[0].Written
		if len(definitions) > 1 {
			return fmt.Errorf("-f has %d CRDs: name one with --crd, such as %s", len(definitions), target.CRD.Name)
		}
		switch {
		case target.Count < 1:
			err = errors.New("--count must be at least 1")
		case target.CAFile != "":
			target.CA, err = os.ReadFile(target.CAFile)
		case target.ConvertURL+target.ValidateURL+target.MutateURL != "":
			err = errors.New("give the webhooks' CA with --ca")
		}
		if err == nil && where.given() {
			target.Cluster, err = where.config()
		}
		samples, findings, readErr := readObjects(cmd, args)
		err = cmp.Or(err, readErr)
		if err != nil {
			return err
		}
		if len(findings) > 0 {
			return findings
		}
		for _, sample := range samples {
			target.Samples = append(target.Samples, sample.JSON)
		}
		results, err := conformance.Run(cmd.Context(), target)
		if results == nil {
			return err
		}
		return cmp.Or(err, writeConformance(cmd, results, output, *strict))
	}
	return cmd
}

func writeConformance(cmd *cobra.Command, results []conformance.Result, output *format, strict bool) error {
	var text strings.Builder
	var cases []testCase
	counts, failed := map[conformance.Status]int{}, false
	for _, r := range results {
		counts[r.Status]++
		c := testCase{Name: r.ID, Class: string(r.Level)}
		switch r.Status {
		case conformance.Passed:
			fmt.Fprintln(&text, strings.TrimSuffix("ok   "+r.ID+": "+r.Message, ": "))
		case conformance.Failed:
			fmt.Fprintf(&text, "FAIL %s (%s)\n%s\n", r.ID, r.Level, manifest.Indent(r.Details()))
			c.Failure = &junitMessage{Message: r.Message, Text: r.Details()}
			failed = failed || strict || r.Level == conformance.Required
		default:
			fmt.Fprintf(&text, "     %s is %s: %s\n", r.ID, r.Status, r.Message)
			c.Skipped = &junitMessage{Message: string(r.Status) + ": " + r.Message}
		}
		cases = append(cases, c)
	}
	if output.chosen == "junit" {
		return cmp.Or(writeJUnit(cmd.OutOrStdout(), "webhook conform", cases), findingsIf(failed))
	}
	fmt.Fprintf(&text, "%d passed, %d failed, %d waived, %d skipped\n",
		counts[conformance.Passed], counts[conformance.Failed], counts[conformance.Waived], counts[conformance.Skipped])
	return cmp.Or(output.write(cmd, results, text.String()), findingsIf(failed))
}
