package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/command/draft"
	"github.com/crdferry/ferry/internal/command/learn"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

type learnFlags struct {
	files, names []string
	fromCluster  bool
	write        bool
	casesFile    string
	cluster      clusterFlags
	probe        probeFlags
	learn.Options
}

func learnCommand() *cobra.Command {
	var f learnFlags
	cmd := &cobra.Command{
		Use:   "learn (-f CRD --url URL --ca FILE | --cluster --crd NAME) [FILE...]",
		Short: "Write a Conversion by probing the webhook that converts the CRD today",
		Long: `Learn sends made-up objects, and those in the FILEs, to a conversion webhook, and prints
the rules that give what the webhook gives. It confirms them on fresh objects. A rule that
it can't confirm has a todo, with the smallest object that shows why. It also says what the
webhook loses in a round trip.

With --cluster it takes the CRD, the webhook's address and real objects from a cluster,
and changes nothing there. It calls no other address.

It exits 1 if the result is partial, or if a rule of your own differs from the webhook.`,
		Example: `  webhook learn --cluster --crd backups.example.com > conversion.yaml
  webhook learn -f crd.yaml --url https://localhost:9443/convert --ca ca.crt samples/`,
	}
	addFilesFlag(cmd, &f.files)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.names, "crd", nil, "the CRD to learn; may be repeated; by default all in -f")
	flags.BoolVar(&f.fromCluster, "cluster", false, "take the CRD, its webhook and real objects from the cluster")
	flags.BoolVarP(&f.write, "write", "w", false, "change each Conversion's own file, in place of printing it")
	flags.StringVar(&f.casesFile, "cases", "", "a new file to write a case of webhook test to, for each todo")
	flags.IntVar(&f.Count, "count", learn.DefaultCount, "the number of fresh objects that confirm the rules, each way")
	flags.Uint64Var(&f.Seed, "seed", 1, "the seed of the made-up objects")
	f.cluster.add(cmd)
	f.probe.add(cmd)
	output := addFormatFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.run(cmd, args, output) }
	return cmd
}

func (f *learnFlags) run(cmd *cobra.Command, args []string, output *format) error {
	subjects, sources, err := f.subjects(cmd, args)
	if err != nil {
		return err
	}
	results := learn.Learn(subjects, f.Options)
	f.probe.showProgress(true)
	var documents []*draft.Document
	wanting := false
	for i, r := range results {
		if err := unanswered(r.CRD.Name, r.Box); err != nil {
			return err
		}
		documents = append(documents, draft.Complete(r.CRD, sources[i], r.Steps))
		wanting = wanting || r.Box.Stopped != nil || r.Untried != nil || r.Disputed != nil
	}
	if f.write {
		err = saveDrafts(documents)
	} else {
		err = printDrafts(cmd, documents, output)
	}
	if err == nil && f.casesFile != "" {
		err = saveCases(f.casesFile, results)
	}
	for i := 0; err == nil && i < len(results); i++ {
		err = writeText(cmd.ErrOrStderr(), learnSummary(results[i], documents[i]))
	}
	return cmp.Or(err, findingsIf(wanting))
}

// subjects also returns the document of each one's Conversion, or nil.
func (f *learnFlags) subjects(cmd *cobra.Command, args []string) ([]learn.Subject, []*manifest.Document, error) {
	documents, definitions, err := f.definitions(cmd, args)
	if err != nil {
		return nil, nil, err
	}
	samples, err := readSamples(cmd, args)
	subjects, sources := make([]learn.Subject, len(definitions)), make([]*manifest.Document, len(definitions))
	for i := 0; err == nil && i < len(definitions); i++ {
		s := &subjects[i]
		s.CRD, s.Samples = definitions[i].CRD, samples
		isOwn := func(o map[string]any) bool { return o["kind"] == s.CRD.Kind }
		if len(args) > 0 && !slices.ContainsFunc(samples, isOwn) {
			cmd.PrintErrf("note: no FILE holds an object of the kind %s\n", s.CRD.Kind)
		}
		var findings manifest.Findings
		if documents != nil {
			s.Written, sources[i], findings = documents.Conversion(s.CRD.Name)
		}
		switch {
		case len(findings) > 0:
			err = findings
		case f.write && (sources[i] == nil || sources[i].File() == manifest.Stdin):
			err = fmt.Errorf("--write needs the Conversion of %s in a file: make the first with webhook learn > FILE",
				s.CRD.Name)
		default:
			err = f.connect(cmd, s, definitions[i])
		}
	}
	return subjects, sources, err
}

// definitions returns the CRDs that have several versions. The documents are nil if there is no -f.
func (f *learnFlags) definitions(
	cmd *cobra.Command, args []string,
) (documents *config.Documents, definitions []config.Definition, err error) {
	_, noCases := os.Lstat(f.casesFile)
	switch {
	case noCases == nil:
		err = fmt.Errorf("--cases: %s exists already; name a new file", f.casesFile)
	case f.Count < 1:
		err = errors.New("--count must be at least 1")
	case f.cluster.given() && !f.fromCluster:
		err = errors.New("--kubeconfig, --context and --in-cluster go with --cluster")
	case !f.fromCluster && f.probe.url == "":
		err = errors.New("name the webhook with --url and --ca, or take it from a cluster with --cluster")
	case slices.Contains(f.files, "-") && slices.Contains(args, "-"):
		err = errors.New("stdin can be read only once: give - either to -f or as a FILE")
	case !f.fromCluster:
		documents, definitions, err = loadDefinitions(cmd, f.files, f.names)
	default:
		documents, definitions, err = f.clusterDefinitions(cmd)
	}
	definitions = slices.DeleteFunc(definitions, func(d config.Definition) bool { return len(d.CRD.Versions) < 2 })
	if err == nil && len(definitions) == 0 {
		err = errors.New("no CRD has more than one version, so there is nothing to learn")
	}
	return documents, definitions, err
}

func (f *learnFlags) clusterDefinitions(
	cmd *cobra.Command,
) (documents *config.Documents, definitions []config.Definition, err error) {
	names := f.names
	if f.files != nil {
		if documents, err = loadDocuments(cmd, f.files, nil); err != nil {
			return nil, nil, err
		}
		if names == nil {
			names = documents.CRDNames()
		}
	}
	if names == nil {
		return nil, nil, errors.New("name the cluster's CRD with --crd, such as --crd backups.example.com")
	}
	definitions, err = f.cluster.definitions(cmd.Context(), names)
	for i := 0; err == nil && i < len(names); i++ {
		if !slices.ContainsFunc(definitions, func(d config.Definition) bool { return d.CRD.Name == names[i] }) {
			err = fmt.Errorf("the cluster has no CRD named %q", names[i])
		}
	}
	return documents, definitions, err
}

// connect gives a subject its webhook, and with --cluster some of the cluster's objects.
func (f *learnFlags) connect(cmd *cobra.Command, s *learn.Subject, d config.Definition) (err error) {
	var webhook probe.Webhook
	var cluster *rest.Config
	if f.fromCluster {
		if cluster, err = f.cluster.config(); err != nil {
			return err
		}
	}
	if f.probe.url != "" {
		webhook, err = f.probe.given()
	} else {
		webhook, err = f.probe.of(d.Written, cluster)
	}
	if err == nil && f.fromCluster {
		cmd.PrintErrf("%s: calling %s\n", s.CRD.Name, webhook.URL)
		err = addClusterSamples(cmd, s, cluster)
	}
	if err == nil {
		s.Box, err = f.probe.box(cmd, webhook)
	}
	return err
}

func addClusterSamples(cmd *cobra.Command, s *learn.Subject, cluster *rest.Config) error {
	const most = 100
	cluster.WarningHandler = rest.NoWarnings{}
	resource, resourceErr := survey.Resource(s.CRD)
	client, err := dynamic.NewForConfig(cluster)
	if err := errors.Join(resourceErr, err); err != nil {
		return err
	}
	list, err := client.Resource(resource).List(cmd.Context(), metav1.ListOptions{Limit: most})
	if err != nil {
		return fmt.Errorf("listing %s: %w", s.CRD.Name, err)
	}
	for _, item := range list.Items {
		s.Samples = append(slices.Clip(s.Samples), item.Object)
	}
	return nil
}
