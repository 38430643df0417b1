package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/cluster"
)

func dependentsCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "dependents",
		Short: "List the CRDs that would point at nothing without Ferry",
		Long: `Dependents lists the CRDs whose conversion webhook is this Ferry, and exits 1 if
there are any. Run it before you uninstall. It only reads.`,
		Example: `  webhook dependents
  webhook dependents --name shop-ferry --service shop/shop-ferry`,
		Args: cobra.NoArgs,
	}
	f.add(cmd)
	output := addFormatFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		scope, address, err := f.read()
		if err != nil {
			return err
		}
		config, err := f.config()
		if err != nil {
			return err
		}
		client, err := cluster.NewClient(config, scope)
		if err != nil {
			return err
		}
		dependents, err := client.Dependents(cmd.Context(), address)
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, d := range dependents {
			fmt.Fprintf(&text, "%s (%s) calls %s\n", d.Name, strings.Join(d.Versions, ", "), d.Address)
		}
		if err := output.write(cmd, append([]cluster.Dependent{}, dependents...), text.String()); err != nil {
			return err
		}
		if len(dependents) == 0 {
			cmd.PrintErrf("No CRD calls the Ferry named %s.\n", scope.Name)
			return nil
		}
		cmd.PrintErrln(
			"Without Ferry these can't be converted, which stops their reads and the cluster's garbage collection.\n" +
				"For each, remove all versions but one and then its Conversion, or point it at another webhook.")
		return errFindings
	}
	return cmd
}
