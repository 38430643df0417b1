package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/command/doctor"
)

func doctorCommand() *cobra.Command {
	var where clusterFlags
	var o doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor [CRD...]",
		Short: "Find what puts a cluster's custom resources at risk",
		Long: `Doctor examines the CRDs of any cluster, with or without Ferry, and gives the risk and
the fix of each finding. It only reads. A CRD is a name or a glob, and the default is all.

It exits 1 for an error or a warning, and not for a note.`,
		Example: `  webhook doctor
  webhook doctor '*.example.com' -o json`,
	}
	where.add(cmd)
	cmd.Flags().BoolVar(&o.DialURLs, "dial", true,
		"shake hands with each converter that has a URL, or with --in-cluster a Service, to see its certificate")
	cmd.Flags().DurationVar(&o.Timeout, "timeout", 15*time.Second, "how long one call may take")
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := where.config()
		if err != nil {
			return err
		}
		o.Globs, o.DialServices = args, o.DialURLs && where.inCluster
		report, err := doctor.Examine(cmd.Context(), config, o)
		if err != nil {
			return err
		}
		var text strings.Builder
		counts := map[doctor.Severity]int{}
		for _, f := range report.Findings {
			counts[f.Severity]++
			fmt.Fprintf(&text, "%s: %s: %s\n    risk: %s\n    fix: %s\n", f.Severity, f.CRD, f.Message, f.Risk, f.Fix)
		}
		fmt.Fprintf(&text, "%s examined: %s, %s, %s\n", count(report.CRDs, "CRD"), count(counts[doctor.Error], "error"),
			count(counts[doctor.Warning], "warning"), count(counts[doctor.Note], "note"))
		err = output.write(cmd, report, text.String())
		return cmp.Or(err, findingsIf(counts[doctor.Error]+counts[doctor.Warning] > 0))
	}
	return cmd
}
