package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/crdferry/ferry/internal/command/install"
	"github.com/crdferry/ferry/internal/config/manifest"
)

const defaultNamespace = "ferry-system"

const namespaceYAML = `{apiVersion: v1, kind: Namespace, metadata: {name: ` + defaultNamespace +
	`, labels: {pod-security.kubernetes.io/enforce: restricted}}}`

type manifestsFlags struct {
	files, values       []string
	release             install.Release
	image               string
	configMap, onlyCRDs bool
}

func manifestsCommand() *cobra.Command {
	f := &manifestsFlags{}
	cmd := &cobra.Command{
		Use:   "manifests [-f PATH]...",
		Short: "Print what the Helm chart installs",
		Long: `Manifests prints the objects of the Helm chart, for kubectl apply. With -f, Ferry
gets the rights that those documents need. Apply the documents afterwards, or
have --config-map put them in the install.`,
		Example: `  webhook manifests -f config/ --image IMAGE:TAG | kubectl apply -f -
  webhook manifests -f config/ --config-map --name shop -n shop --values values.yaml`,
		Args: cobra.NoArgs,
	}
	addFilesFlag(cmd, &f.files)
	output, flags := addFormatFlag(cmd, "yaml"), cmd.Flags()
	flags.StringVar(&f.release.Name, "name", "ferry", "the name of the release")
	flags.StringVarP(&f.release.Namespace, "namespace", "n", defaultNamespace,
		"the namespace, which must exist unless it is the default")
	flags.StringVar(&f.image, "image", "", "the image, as NAME:TAG")
	flags.StringArrayVar(&f.values, "values", nil, "a file of the chart's values; may be repeated")
	flags.BoolVar(&f.configMap, "config-map", false, "put the documents in a ConfigMap, and leave out Ferry's CRDs")
	flags.BoolVar(&f.onlyCRDs, "only-crds", false, "print only Ferry's CRDs")
	cmd.MarkFlagsMutuallyExclusive("config-map", "only-crds")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		docs, err := install.CRDs()
		if !f.onlyCRDs {
			docs, err = f.render(cmd)
		}
		if err != nil {
			return err
		}
		var objects []json.RawMessage
		for _, doc := range docs {
			objects = append(objects, doc.JSON)
		}
		return writeObjects(cmd.OutOrStdout(), objects, output)
	}
	return cmd
}

func (f *manifestsFlags) render(cmd *cobra.Command) ([]*manifest.Document, error) {
	if len(validation.IsDNS1035Label(f.release.Name)) > 0 || len(f.release.Name) > 53 || !isLabel(f.release.Namespace) {
		return nil, errors.New("--name and --namespace take lower-case letters, digits and -, " +
			"and a name starts with a letter and has 53 at most")
	}
	values, err := f.readValues(cmd)
	if err != nil {
		return nil, err
	}
	if len(f.files) > 0 || f.configMap {
		values, err = f.withNeeds(cmd, values)
		if err != nil {
			return nil, err
		}
	}
	docs, err := install.Render(f.release, values)
	// Another namespace may hold more than Ferry, and kubectl delete -f would take it all.
	if f.release.Namespace == defaultNamespace {
		namespace, _ := manifest.Parse("", []byte(namespaceYAML))
		docs = slices.Concat(namespace, docs)
	}
	return docs, err
}

func (f *manifestsFlags) readValues(cmd *cobra.Command) (install.Values, error) {
	docs, findings, err := manifest.Read(f.values, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if findings != nil {
		return nil, findings
	}
	values := install.Values{}
	for _, doc := range docs {
		var layer install.Values
		if json.Unmarshal(doc.JSON, &layer) != nil {
			return nil, manifest.Findings{doc.Finding(nil, "values must be a mapping", "see the chart's values.yaml")}
		}
		install.Overlay(values, layer)
	}
	if f.image != "" {
		i := strings.LastIndexByte(f.image, ':')
		if i < 0 || strings.Contains(f.image[i:], "/") {
			return nil, fmt.Errorf("--image %q must be NAME:TAG", f.image)
		}
		install.Overlay(values,
			install.Values{"image": install.Values{"repository": f.image[:i], "tag": f.image[i+1:]}})
	}
	values["uninstallCheck"] = false // only Helm knows when to run it
	return values, nil
}

func (f *manifestsFlags) withNeeds(cmd *cobra.Command, values install.Values) (install.Values, error) {
	documents, err := loadDocuments(cmd, f.files, f.values)
	if err != nil {
		return nil, err
	}
	snapshot := documents.Compile()
	if len(snapshot.Errors) > 0 {
		return nil, snapshot.Errors
	}
	if documents.Count() == 0 {
		return nil, errNoDocuments(f.files)
	}
	needs, err := install.NeedsOf(documents, snapshot, f.configMap)
	if err != nil {
		return nil, err
	}
	for _, note := range needs.Notes {
		cmd.PrintErrln("warning:", note)
	}
	return needs.With(values)
}
