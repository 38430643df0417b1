package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/kept"
)

func convertCommand() *cobra.Command {
	var files []string
	var to string
	cmd := &cobra.Command{
		Use:   "convert -f PATH... --to VERSION FILE...",
		Short: "Convert manifests to another version",
		Long: `Convert prints the objects in each FILE in another version, just as the server
would convert them. - is stdin. Objects of other kinds pass through unchanged.

With --write it changes the files in place, and lists those that it changed. Comments,
the order of keys, and all other documents stay as they are. It leaves a file alone
if some of its content would end up in an annotation, unless you pass --allow-kept.`,
		Example: `  webhook convert -f crd.yaml -f conversion.yaml --to v2 backup.yaml
  kubectl get backups.v1.example.com -o yaml | webhook convert -f config/ --to v2 -
  webhook convert -f config/ --to v2 --write clusters/`,
	}
	addFilesFlag(cmd, &files)
	cmd.Flags().StringVar(&to, "to", "", "the version to convert to, such as v2 or example.com/v2")
	write := cmd.Flags().BoolP("write", "w", false, "change the files in place")
	allowKept := cmd.Flags().Bool("allow-kept", false,
		"with --write, put what the version can't hold into annotations")
	output := addFormatFlag(cmd, "yaml")
	cmd.MarkFlagsMutuallyExclusive("write", "output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if to == "" || len(args) == 0 {
			return errors.New("give the version with --to, and at least one FILE to convert; - is stdin")
		}
		if *allowKept && !*write {
			return errors.New("--allow-kept goes with --write")
		}
		documents, err := loadDocuments(cmd, files, args)
		if err != nil {
			return err
		}
		snapshot := documents.Compile()
		if *write && len(snapshot.Errors) == 0 {
			return upgrade{snapshot, to, *allowKept}.run(cmd, args)
		}
		if *write {
			return snapshot.Errors
		}
		docs, findings, err := readObjects(cmd, args)
		if err != nil {
			return err
		}
		findings = append(snapshot.Errors, findings...)
		if len(findings) > 0 {
			return findings
		}
		objects, err := convertAll(cmd, snapshot, docs, to, false)
		if err != nil {
			return err
		}
		return writeObjects(cmd.OutOrStdout(), objects, output)
	}
	return cmd
}

func takesTo(snapshot *config.Snapshot, doc *manifest.Document, to string) bool {
	r, _ := resourceOf(snapshot, doc)
	group, _, hasGroup := strings.Cut(to, "/")
	return r != nil && (!hasGroup || group == r.CRD.Group)
}

// versionIn returns the version of --to, which may name a group too.
func versionIn(to string) string { return to[strings.LastIndexByte(to, '/')+1:] }

// convertAll returns every object or none, so that a pipeline never gets a part.
func convertAll(
	cmd *cobra.Command, snapshot *config.Snapshot, docs []*manifest.Document, to string, warnOfKept bool,
) ([]json.RawMessage, error) {
	version, unchanged := versionIn(to), kindsSeen{}
	var objects []json.RawMessage
	var failures, warnings manifest.Findings
	converted := 0
	for _, doc := range docs {
		warn := func(message, fix string) {
			warnings = append(warnings, doc.Finding(nil, describe(doc)+" "+message, fix))
		}
		r, _ := resourceOf(snapshot, doc)
		if !takesTo(snapshot, doc, to) {
			objects = append(objects, doc.JSON)
			if unchanged.isNews(doc) {
				warn("is unchanged: no Conversion takes it to "+to, "")
			}
			continue
		}
		if r.CRD.Version(version) == nil {
			return nil, fmt.Errorf("--to: %s has no version %q: it has %s",
				r.CRD.Name, version, strings.Join(r.CRD.VersionNames(), ", "))
		}
		object, report, err := r.Converter.Convert(doc.JSON, version)
		switch {
		case err != nil:
			failures = append(failures, doc.Finding(field.NewPath("apiVersion"), err.Error(), "use one of those"))
		case report.Overflow:
			const message = "what %s can't express of %s doesn't fit in the 256 KiB of annotations"
			failures = append(failures,
				doc.Finding(nil, fmt.Sprintf(message, version, describe(doc)), "make those fields smaller"))
		case report.Kept > 0 && warnOfKept:
			fields := cmp.Or(keptFields(object), keptForm)
			warn(fmt.Sprintf("needs kept values in %s, for %s", version, fields),
				"leave the "+kept.Prefix+" annotations in the file, as they hold those")
		case report.LeftOut > 0:
			warn(fmt.Sprintf("has %s that %s can't express: %s",
				count(report.LeftOut, "value"), version, leftOut(r.KeepingAll, doc, version)), "")
		}
		if report.Dropped > 0 && !report.Overflow {
			warn(fmt.Sprintf("drops %s whose list item is gone or has changed", count(report.Dropped, "kept value")),
				"")
		}
		objects, converted = append(objects, object), converted+1
	}
	_ = writeText(cmd.ErrOrStderr(), listing("warning", warnings))
	if len(failures) > 0 {
		return nil, failures
	}
	if converted == 0 {
		return nil, errors.New("nothing to convert: no object in the files is of a kind that a Conversion in -f covers")
	}
	return objects, nil
}

func writeObjects(w io.Writer, objects []json.RawMessage, output *format) error {
	if output.json() && len(objects) == 1 {
		return writeJSON(w, objects[0])
	}
	if output.json() {
		return writeJSON(w, struct {
			APIVersion string            `json:"apiVersion"`
			Kind       string            `json:"kind"`
			Items      []json.RawMessage `json:"items"`
		}{"v1", "List", objects})
	}
	texts := make([]string, len(objects))
	for i, object := range objects {
		// yaml.JSONToYAML would read the JSON as YAML, which knows neither surrogate pairs nor raw control characters.
		var decoded map[string]any
		if err := utiljson.Unmarshal(object, &decoded); err != nil {
			return err
		}
		texts[i] = manifest.YAML(decoded)
	}
	_, err := io.WriteString(w, strings.Join(texts, "---\n"))
	return err
}
