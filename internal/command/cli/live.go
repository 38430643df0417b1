package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

// liveFlags are those of check --live.
type liveFlags struct {
	on      bool
	ignore  []string
	cluster clusterFlags
}

func (f *liveFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "live", false, "compare the rules with the cluster's webhook, on its real objects")
	cmd.Flags().StringArrayVar(&f.ignore, "ignore", nil,
		"with --live, a path whose differences are known; may be repeated")
	f.cluster.add(cmd)
}

func (f *liveFlags) run(cmd *cobra.Command, documents *config.Documents, args []string, output *format) error {
	if len(args) > 0 {
		return errors.New("--live takes its objects from the cluster, and no FILE")
	}
	var ignore []schemas.Path
	for _, text := range f.ignore {
		path, err := schemas.ParsePath(text)
		if err != nil {
			return fmt.Errorf("--ignore: %w", err)
		}
		ignore = append(ignore, path)
	}
	snapshot, client, err := f.compile(cmd, documents)
	if err != nil {
		return err
	}
	var reports []check.LiveReport
	var text strings.Builder
	differing := 0
	for _, checker := range check.All(snapshot) {
		report, err := checker.Live(cmd.Context(), client, ignore)
		if err != nil {
			return err
		}
		for _, d := range report.Differences {
			fmt.Fprintf(&text, "error: %s\n", d)
		}
		fmt.Fprintf(&text, "%s: %s compared, with differences in %s\n",
			report.CRD, count(report.Objects, "object"), count(len(report.Differences), "field"))
		reports, differing = append(reports, report), differing+len(report.Differences)
	}
	if reports == nil {
		return errors.New("--live needs a Conversion in -f")
	}
	return cmp.Or(output.write(cmd, reports, text.String()), findingsIf(differing > 0))
}

// compile takes the CRDs from the cluster, which the rules must match.
func (f *liveFlags) compile(
	cmd *cobra.Command, documents *config.Documents,
) (*config.Snapshot, dynamic.Interface, error) {
	definitions, err := f.cluster.definitions(cmd.Context(), documents.CRDNames())
	if err != nil {
		return nil, nil, err
	}
	live := &config.Live{CRDs: map[string]*schemas.CRD{}}
	for _, d := range definitions {
		live.CRDs[d.CRD.Name] = d.CRD
	}
	snapshot := documents.Recompile(live, nil)
	if findings := slices.Concat(snapshot.Errors, snapshot.Drift); len(findings) > 0 {
		return nil, nil, findings
	}
	connection, err := f.cluster.config()
	if err != nil {
		return nil, nil, err
	}
	connection.QPS, connection.WarningHandler = 50, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(connection)
	return snapshot, client, err
}
