package cli

import (
	"errors"
	"slices"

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
		"with --live or --url, a path whose differences are known; may be repeated")
	f.cluster.add(cmd)
}

func (f *liveFlags) run(cmd *cobra.Command, documents *config.Documents, args []string, output *format) error {
	if len(args) > 0 {
		return errors.New("--live takes its objects from the cluster, and no FILE")
	}
	ignore, err := parseIgnored(f.ignore)
	if err != nil {
		return err
	}
	snapshot, client, err := f.compile(cmd, documents)
	if err != nil {
		return err
	}
	var reports []check.LiveReport
	for _, checker := range check.All(snapshot) {
		report, err := checker.Live(cmd.Context(), client, ignore)
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	return writeComparisons(cmd, reports, output)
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
