package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/diff"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

type diffFlags struct {
	files, names []string
	from, to     string
	revisionFlags
}

func diffCommand() *cobra.Command {
	f := &diffFlags{}
	cmd := &cobra.Command{
		Use:   "diff (-f PATH... | OLD NEW)",
		Short: "Compare two versions of a CRD, or two revisions of it",
		Long: `Diff classes each change as safe, breaking for clients, or losing data, and exits 1
unless all are safe.

With -f alone it compares each version of a CRD with the next. Where -f has the
Conversion too, it shows where each field goes and what is kept. With --old, --git or
--cluster it compares the CRDs in -f with their earlier selves.`,
		Example: `  webhook diff -f config/ --from v1 --to v2
  webhook diff old/crd.yaml new/crd.yaml
  webhook diff -f config/ --git origin/main -o markdown
  webhook diff -f config/ -o html > diff.html`,
	}
	addFilesFlag(cmd, &f.files)
	f.add(cmd)
	cmd.Flags().StringVar(&f.from, "from", "", "the version to compare from; by default the one before --to")
	cmd.Flags().StringVar(&f.to, "to", "", "the version to compare to; by default the one after --from")
	cmd.Flags().StringArrayVar(&f.names, "crd", nil, "compare only this CRD; may be repeated")
	output := addFormatFlag(cmd, "text", "markdown", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 2 {
			f.old, f.files = append(f.old, args[0]), append(f.files, args[1])
		} else if len(args) > 0 {
			return errors.New("give two files, OLD and NEW, or name the CRD with -f")
		}
		report, err := f.compare(cmd)
		if err != nil {
			return err
		}
		switch out := cmd.OutOrStdout(); output.chosen {
		case "html":
			err = report.HTML(out)
		case "markdown":
			_, err = io.WriteString(out, report.Markdown())
		default:
			err = output.write(cmd, report, report.Text())
		}
		return cmp.Or(err, findingsIf(report.Count(diff.Breaking)+report.Count(diff.LosesData) > 0))
	}
	return cmd
}

func (f *diffFlags) compare(cmd *cobra.Command) (report diff.Report, err error) {
	if f.given() && f.from+f.to != "" {
		return report, errors.New(
			"--from and --to compare versions within one revision: leave out those, or the old revision")
	}
	documents, definitions, err := loadDefinitions(cmd, f.files, f.names)
	if err != nil {
		return report, err
	}
	var old []config.Definition
	if f.given() {
		old, err = f.read(cmd, f.files, definitions)
		if err != nil {
			return report, err
		}
	}
	report.Comparisons = []diff.Comparison{}
	for _, d := range definitions {
		converter, err := looseConverter(documents, d.CRD)
		if err != nil {
			return report, err
		}
		if !f.given() {
			for _, pair := range f.pairs(d.CRD) {
				report.Comparisons = append(report.Comparisons, diff.Versions(d.CRD.Name, pair[0], pair[1], converter))
			}
			continue
		}
		var before config.Definition
		if i := slices.IndexFunc(old, func(o config.Definition) bool { return o.CRD.Name == d.CRD.Name }); i >= 0 {
			before = old[i]
			old = slices.Delete(old, i, i+1)
		}
		report.Comparisons = append(report.Comparisons,
			diff.Revisions(before, d, f.name(), "the new files", converter)...)
	}
	for _, gone := range old {
		if f.names == nil {
			report.Comparisons = append(report.Comparisons,
				diff.Revisions(gone, config.Definition{}, f.name(), "the new files", nil)...)
		}
	}
	if crd := definitions[0].CRD; !f.given() && len(report.Comparisons) == 0 {
		return report, fmt.Errorf("there are no two such versions to compare: %s has %s. To compare revisions, "+
			"give --old, --git or --cluster",
			crd.Name, strings.Join(crd.VersionNames(), ", "))
	}
	return report, nil
}

func (f *diffFlags) pairs(crd *schemas.CRD) (pairs [][2]*schemas.Version) {
	if from, to := crd.Version(f.from), crd.Version(f.to); from != nil && to != nil && from != to {
		return [][2]*schemas.Version{{from, to}}
	}
	versions := crd.OldestFirst()
	for i := 1; i < len(versions); i++ {
		from, to := versions[i-1], versions[i]
		if cmp.Or(f.from, from.Name) == from.Name && cmp.Or(f.to, to.Name) == to.Name {
			pairs = append(pairs, [2]*schemas.Version{from, to})
		}
	}
	return pairs
}

// looseConverter takes rules that don't cover the CRD yet, as a cluster would. It is nil for a CRD with no Conversion.
func looseConverter(documents *config.Documents, crd *schemas.CRD) (*convert.Converter, error) {
	doc, source, findings := documents.Conversion(crd.Name)
	if doc == nil {
		return nil, nil
	}
	converter, problems := convert.Compile(crd, doc)
	if converter == nil || len(findings) > 0 {
		return nil, append(findings, source.Findings(problems)...)
	}
	return converter, nil
}
