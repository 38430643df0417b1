package cli

import (
	"embed"

	"github.com/spf13/cobra"
)

//go:embed schemas/*.json
var jsonSchemas embed.FS

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema conversion|policy|protection|cases",
		Short: "Print the JSON Schema of a document, for an editor",
		Example: `  webhook schema conversion > conversion.schema.json
  # and at the top of conversion.yaml:
  # yaml-language-server: $schema=conversion.schema.json`,
		ValidArgs: []string{"conversion", "policy", "protection", "cases"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, _ := jsonSchemas.ReadFile("schemas/" + args[0] + ".json") // each valid argument has one
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
}
