package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

// compareWithWebhook is check --url.
func compareWithWebhook(
	cmd *cobra.Command, documents *config.Documents, args []string, flags *probeFlags, ignored []string,
	seed uint64, objects int, output *format,
) error {
	ignore, ignoreErr := parseIgnored(ignored)
	webhook, webhookErr := flags.given()
	samples, err := readSamples(cmd, args)
	if err := cmp.Or(ignoreErr, webhookErr, err); err != nil {
		return err
	}
	snapshot := documents.Compile()
	if len(snapshot.Errors) > 0 {
		return snapshot.Errors
	}
	var reports []check.LiveReport
	for _, checker := range check.All(snapshot) {
		box, err := flags.box(cmd, webhook)
		if err != nil {
			return err
		}
		reports = append(reports, checker.Against(box, samples, ignore, seed, objects))
		if err := unanswered(checker.CRD.Name, box); err != nil {
			return err
		}
	}
	flags.showProgress(true)
	return writeComparisons(cmd, reports, output)
}

func parseIgnored(texts []string) (paths []schemas.Path, err error) {
	for _, text := range texts {
		path, err := schemas.ParsePath(text)
		if err != nil {
			return nil, fmt.Errorf("--ignore: %w", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func writeComparisons(cmd *cobra.Command, reports []check.LiveReport, output *format) error {
	if reports == nil {
		return errors.New("--live and --url need a Conversion in -f")
	}
	var text strings.Builder
	wanting := false
	for _, report := range reports {
		for _, d := range report.Differences {
			fmt.Fprintf(&text, "error: %s\n", d)
		}
		switch {
		case report.Stopped != "":
			fmt.Fprintf(&text, "warning: the comparison is partial, as %s\n", report.Stopped)
		case len(report.Refused) > 0:
			fmt.Fprintf(&text, "warning: the comparison is partial: the webhook refused each value for %s, "+
				"such as %s\n    it says: %s\n    fix: give check real objects that have those fields\n",
				count(len(report.Refused), "field"), report.Refused[0], report.Refusal)
		case report.Refusal != "":
			fmt.Fprintf(&text, "note: the webhook refused some objects, the first because %s\n", report.Refusal)
		}
		fmt.Fprintf(&text, "%s: %s compared, with differences in %s\n",
			report.CRD, count(report.Objects, "object"), count(len(report.Differences), "field"))
		wanting = wanting || len(report.Differences)+len(report.Refused) > 0 || report.Stopped != ""
	}
	return cmp.Or(output.write(cmd, reports, text.String()), findingsIf(wanting))
}
