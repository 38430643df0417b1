package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/command/migrate"
)

func migrateCommand() *cobra.Command {
	var files []string
	var where clusterFlags
	var o migrate.Options
	cmd := &cobra.Command{
		Use:   "migrate CRD",
		Short: "Move stored objects to the storage version, so that an old one can be removed",
		Long: `Migrate has the API server store each object of a CRD again, moves the managedFields
that name an old version to the new one, and then trims storedVersions. Values that were kept
before their fields had a rule go into those fields. It is safe beside live writers, and if
it is stopped the next run goes on from there.

It exits 1 if an object failed, or if an old version can't be removed yet.`,
		Example: `  webhook migrate backups.example.com --dry-run
  webhook migrate backups.example.com -f conversion.yaml --rate 20`,
	}
	where.add(cmd)
	addFilesFlag(cmd, &files)
	flags := cmd.Flags()
	flags.BoolVar(&o.DryRun, "dry-run", false, "only read, and say what would be done")
	flags.StringArrayVar(&o.Retire, "retire", nil,
		"a version that will be removed; by default those that are older than the storage version, or were stored")
	flags.StringVar(&o.Through, "through", "",
		"write through this version, so that each object is converted; by default the storage version")
	flags.Float64Var(&o.Rate, "rate", 100, "writes a second; 0 is no limit")
	flags.Int64Var(&o.PageSize, "page-size", 200, "objects in memory at once")
	flags.DurationVar(&o.Settle, "settle", 35*time.Second,
		"how long after a change of the CRD to wait for the writes that began before it")
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("give the name of one CRD, such as backups.example.com")
		}
		o.CRD = args[0]
		if o.Rate < 0 || o.PageSize < 1 {
			return errors.New("--rate can't be negative, and --page-size is at least 1")
		}
		if files != nil {
			documents, err := loadDocuments(cmd, files, nil)
			if err != nil {
				return err
			}
			if _, err := documents.Definitions(); err != nil {
				return err
			}
			doc, _, findings := documents.Conversion(o.CRD)
			o.Conversion = doc
			if len(findings) > 0 {
				return findings
			}
			if doc == nil {
				return fmt.Errorf("there is no Conversion named %s in %s", o.CRD, strings.Join(files, ", "))
			}
		}
		config, err := where.config()
		if err != nil {
			return err
		}
		o.Say = func(format string, args ...any) { _ = writeText(cmd.ErrOrStderr(), fmt.Sprintf(format+"\n", args...)) }
		o.Progress = (&progressBar{out: cmd.ErrOrStderr()}).show
		result, err := migrate.Run(cmd.Context(), config, o)
		if err != nil {
			return err
		}
		err = output.write(cmd, result, describeMigration(result))
		stays := slices.ContainsFunc(result.Retiring, func(r migrate.Retirement) bool { return !r.Removable })
		return cmp.Or(err, findingsIf(len(result.Failures) > 0 || stays && !o.DryRun))
	}
	return cmd
}

func describeMigration(r *migrate.Result) string {
	var text strings.Builder
	for _, failure := range r.Failures {
		fmt.Fprintf(&text, "error: %s\n", failure)
	}
	switch objects := count(r.Rewritten, "object"); {
	case r.DryRun:
		fmt.Fprintf(&text, "%s would be stored as %s, and storedVersions would be [%[2]s].\n", objects, r.Storage)
	case len(r.Failures) > 0:
		fmt.Fprintf(&text,
			"%s stored as %s. Others failed, so storedVersions is still %v: mend those, and run this again.\n",
			objects, r.Storage, r.StoredVersions)
	default:
		fmt.Fprintf(&text, "%s stored as %s, and storedVersions is %v.\n", objects, r.Storage, r.StoredVersions)
	}
	for _, v := range r.Retiring {
		switch {
		case v.Removable:
			fmt.Fprintf(&text, "%s can be removed from the CRD, once no client reads it.\n", v.Version)
		case v.Managers != nil && r.DryRun:
			fmt.Fprintf(&text, "The managedFields of %s name %s, for %s, and would be moved.\n",
				v.Managers.Tally, v.Version, strings.Join(v.Managers.Names, ", "))
		case v.Managers != nil && len(r.Failures) == 0:
			fmt.Fprintf(&text,
				"%s can't be removed yet: %s wrote %s through it meanwhile. Move those clients to %s, "+
					"and run this again.\n",
				v.Version, strings.Join(v.Managers.Names, ", "), v.Managers.Tally, r.Storage)
		}
		text.WriteString(describeUnshown(r, v))
		if v.Kept != nil && v.Unshown == nil {
			fmt.Fprintf(&text,
				"warning: without %s, no version will show these values, which are in the annotations of %s:\n    %s\n",
				v.Version, v.Kept.Tally, strings.Join(v.Kept.Names, "\n    "))
		}
	}
	if len(r.Retiring) == 0 {
		fmt.Fprintf(&text,
			"No version is older than %s. To retire that one, first set storage: true on its successor.\n", r.Storage)
	}
	return text.String()
}

func describeUnshown(r *migrate.Result, v migrate.Retirement) string {
	switch {
	case v.Unshown != nil && r.DryRun:
		return fmt.Sprintf("Values of %s that were kept before their rule came "+
			"would be put in these fields of %s: %s.\n",
			v.Version, v.Unshown.Tally, strings.Join(v.Unshown.Names, ", "))
	case v.Unshown != nil:
		return fmt.Sprintf("%s can't be removed yet: values that it shows couldn't be put in these fields of %s: %s. "+
			"Write those objects through %[1]s, as --through %[1]s does, and run this again.\n",
			v.Version, v.Unshown.Tally, strings.Join(v.Unshown.Names, ", "))
	case v.Unchecked != nil:
		return fmt.Sprintf("%s can't be removed yet: its kept values in %s may have gained a counterpart, "+
			"and neither the rules nor Ferry's admission are at hand to tell. Give the Conversion with -f.\n",
			v.Version, v.Unchecked.Tally)
	}
	return ""
}
