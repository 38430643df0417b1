package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/manifest"
)

func convertCommand() *cobra.Command {
	var files []string
	var to string
	cmd := &cobra.Command{
		Use:   "convert -f PATH... --to VERSION FILE...",
		Short: "Convert manifests to another version",
		Long: `Convert prints the objects in each FILE in another version, just as the server
would convert them. - is stdin. Objects of other kinds pass through unchanged.`,
		Example: `  webhook convert -f crd.yaml -f conversion.yaml --to v2 backup.yaml
  kubectl get backups.v1.example.com -o yaml | webhook convert -f config/ --to v2 -`,
	}
	addFilesFlag(cmd, &files)
	cmd.Flags().StringVar(&to, "to", "", "the version to convert to, such as v2 or example.com/v2")
	output := addFormatFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if to == "" || len(args) == 0 {
			return errors.New("give the version with --to, and at least one FILE to convert; - is stdin")
		}
		documents, err := loadDocuments(cmd, files, args)
		if err != nil {
			return err
		}
		snapshot := documents.Compile()
		docs, findings, err := readObjects(cmd, args)
		if err != nil {
			return err
		}
		if findings = append(snapshot.Errors, findings...); len(findings) > 0 {
			return findings
		}
		objects, err := convertAll(cmd, snapshot, docs, to)
		if err != nil {
			return err
		}
		return writeObjects(cmd.OutOrStdout(), objects, output)
	}
	return cmd
}

// convertAll returns every object or none, so that a pipeline never gets a part.
func convertAll(cmd *cobra.Command, snapshot *config.Snapshot, docs []*manifest.Document, to string) ([]json.RawMessage, error) {
	group, version, hasGroup := strings.Cut(to, "/")
	if !hasGroup {
		version = to
	}
	var objects []json.RawMessage
	var failures, warnings manifest.Findings
	converted := 0
	for _, doc := range docs {
		r, _ := resourceOf(snapshot, doc)
		if r == nil || hasGroup && group != r.CRD.Group {
			objects = append(objects, doc.JSON)
			warnings = append(warnings, doc.Finding(nil, describe(doc)+" is unchanged: no Conversion takes it to "+to, ""))
			continue
		}
		if r.CRD.Version(version) == nil {
			return nil, fmt.Errorf("--to: %s has no version %q: it has %s", r.CRD.Name, version, strings.Join(r.CRD.VersionNames(), ", "))
		}
		object, report, err := r.Converter.Convert(doc.JSON, version)
		switch {
		case err != nil:
			failures = append(failures, doc.Finding(field.NewPath("apiVersion"), err.Error(), "use one of those"))
		case report.Overflow:
			failures = append(failures, doc.Finding(nil, fmt.Sprintf("what %s can't express of %s doesn't fit in the 256 KiB of annotations", version, describe(doc)),
				"make those fields smaller"))
		case report.LeftOut > 0:
			warnings = append(warnings, doc.Finding(nil, fmt.Sprintf("%s has %s that %s can't express", describe(doc), count(report.LeftOut, "value"), version), ""))
		}
		if report.Dropped > 0 && !report.Overflow {
			warnings = append(warnings, doc.Finding(nil, fmt.Sprintf("%s drops %s whose list item is gone or has changed", describe(doc), count(report.Dropped, "kept value")), ""))
		}
		objects, converted = append(objects, object), converted+1
	}
	cmd.PrintErr(listing("warning", warnings))
	switch {
	case len(failures) > 0:
		return nil, failures
	case converted == 0:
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
	texts := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if texts[i], err = toYAML(object); err != nil {
			return err
		}
	}
	_, err := w.Write(bytes.Join(texts, []byte("---\n")))
	return err
}

// toYAML decodes the JSON itself: yaml.JSONToYAML reads it as YAML, which knows neither surrogate pairs nor raw control characters.
func toYAML(object []byte) ([]byte, error) {
	var decoded map[string]any
	if err := utiljson.Unmarshal(object, &decoded); err != nil {
		return nil, err
	}
	return yaml.Marshal(decoded)
}
