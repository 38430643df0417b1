// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config/manifest"
)

const (
	exitClean = iota
	exitFindings
	exitCouldNotRun
)

// errFindings ends a command that ran, and has printed what it found.
var errFindings = errors.New("findings")

func findingsIf(found bool) error {
	if found {
		return errFindings
	}
	return nil
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "webhook",
		Short: "Ferry: lossless conversion, admission and deletion protection for custom resources",
		Long: `Ferry gives Kubernetes custom resources conversion, validation, mutation and
deletion protection, from a few lines of YAML.

Exit codes: 0 is clean, 1 is findings, 2 is "could not run".`,
		Version:       currentVersion().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(diffCommand(), learnCommand(), scaffoldCommand(), checkCommand(), testCommand(),
		convertCommand(), validateCommand(), migrateCommand(), doctorCommand(), conformCommand(),
		serveCommand(), manifestsCommand(), dependentsCommand(), schemaCommand(), versionCommand())
	root.SetVersionTemplate(currentVersion().String())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	switch findings, located := errors.AsType[manifest.Findings](err); {
	case err == nil:
		return exitClean
	case errors.Is(err, errFindings):
		return exitFindings
	case located:
		_ = writeText(stderr, listing("error", findings))
	default:
		_ = writeText(stderr, fmt.Sprintln("error:", err))
	}
	return exitCouldNotRun
}
