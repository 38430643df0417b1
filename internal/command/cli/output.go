package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config/manifest"
)

// format is the value of -o.
type format struct {
	chosen  string
	allowed []string
}

// addFormatFlag adds -o, with a default, json, and any others.
func addFormatFlag(cmd *cobra.Command, standard string, others ...string) *format {
	f := &format{standard, append([]string{standard, "json"}, others...)}
	cmd.Flags().VarP(f, "output", "o", strings.Join(f.allowed, " or "))
	// The flag exists.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.allowed, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.chosen }
func (f *format) Type() string   { return "format" }
func (f *format) json() bool     { return f.chosen == "json" }

func (f *format) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("use %s", strings.Join(f.allowed, " or "))
	}
	f.chosen = value
	return nil
}

// write prints a report: its value if JSON is chosen, or else its text.
func (f *format) write(cmd *cobra.Command, value any, text string) error {
	if f.json() {
		return writeJSON(cmd.OutOrStdout(), value)
	}
	return writeText(cmd.OutOrStdout(), text)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func listing(label string, findings manifest.Findings) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s: %s\n", label, f)
	}
	return text.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
