package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/admission/offline"
)

type validateFlags struct {
	files, old             []string
	namespace, subresource string
	user                   authenticationv1.UserInfo
	mutated                bool
	output                 *format
}

func validateCommand() *cobra.Command {
	f := &validateFlags{}
	cmd := &cobra.Command{
		Use:   "validate -f PATH... FILE... [--old FILE]",
		Short: "Say what the API server and the policies would say, with no cluster",
		Long: `Validate takes each object in the FILEs through the API server's own steps: unknown
fields, defaults, the policies' mutations, the CRD's schema, list types and CEL, and
the policies' validations. - is stdin.

An object that --old has too is an update, and any other a create. References are
looked up among all the files. A refused object exits 1; warnings don't.`,
		Example: `  webhook validate -f config/ manifests/
  webhook validate -f config/ backup.yaml --old <(git show HEAD:backup.yaml)
  kustomize build . | webhook validate -f config/ --mutated -`,
		RunE: f.run,
	}
	addFilesFlag(cmd, &f.files)
	f.output = addFormatFlag(cmd, "text", "junit")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.old, "old", nil, "a file or folder of the objects as they are stored; may be repeated")
	flags.StringVarP(&f.namespace, "namespace", "n", "default", "the namespace of objects that name none")
	flags.StringVar(&f.subresource, "subresource", "", "status, to write through that")
	flags.StringVar(&f.user.Username, "as", "webhook-validate", "the user who writes")
	flags.StringArrayVar(&f.user.Groups, "as-group", nil, "a group of that user; may be repeated")
	flags.BoolVar(&f.mutated, "mutated", false,
		"print the objects as they would be stored; with text, the report then goes to stderr")
	return cmd
}

func (f *validateFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("give at least one FILE to validate; - is stdin")
	case f.subresource != "" && (f.subresource != "status" || f.old == nil):
		return errors.New("--subresource takes only status, and needs --old")
	case f.mutated && f.output.chosen == "junit":
		return errors.New("JUnit has no place for objects: use --mutated with text or json")
	case slices.Contains(args, "-") && slices.Contains(f.old, "-"):
		return errors.New("stdin can be read only once: give - either to --old or as a FILE")
	}
	documents, err := loadDocuments(cmd, f.files, slices.Concat(args, f.old))
	if err != nil {
		return err
	}
	snapshot := documents.Compile()
	old, oldFindings, oldErr := readObjects(cmd, f.old)
	docs, unreadable, docsErr := readObjects(cmd, args)
	if err := errors.Join(oldErr, docsErr); err != nil {
		return err
	}
	if findings := slices.Concat(snapshot.Errors, oldFindings); len(findings) > 0 {
		return findings
	}
	server := &offline.Server{Decider: admission.Decider{Snapshot: snapshot}}
	server.Decider.Lookup = server.Files(f.namespace, slices.Concat(documents.Others, old, docs))
	stored, report := server.Files(f.namespace, old), newValidateReport(unreadable)
	updates := 0
	for _, doc := range docs {
		if !report.takes(snapshot, doc) {
			continue
		}
		write := offline.Write{
			Object: doc.JSON, Subresource: f.subresource, Namespace: f.namespace, User: offline.Authenticated(f.user),
		}
		if before := stored.Same(doc); before != nil {
			write.Old, updates = before.JSON, updates+1
		}
		report.add(doc, server.Try(cmd.Context(), write), f.mutated)
	}
	if len(report.Results) == 0 {
		return errors.New("nothing to validate: no object in the files is of a kind that has a CRD or a Policy in -f")
	}
	if len(old) > 0 && updates == 0 {
		report.Warnings = append(report.Warnings,
			old[0].Finding(nil,
				"no object in --old has the kind, namespace and name of one in the FILEs, so all are creates", ""))
	}
	return f.write(cmd, report)
}

func (f *validateFlags) write(cmd *cobra.Command, report *validateReport) (err error) {
	switch out := cmd.OutOrStdout(); {
	case f.output.chosen == "junit":
		err = writeJUnit(out, "webhook validate", report.cases())
	case f.output.json() || !f.mutated:
		err = f.output.write(cmd, report, report.String())
	default:
		// All objects or none, so that a pipeline never gets a part.
		err = writeText(cmd.ErrOrStderr(), report.String())
		if report.Refused == 0 {
			err = writeObjects(out, report.objects, f.output)
		}
	}
	return cmp.Or(err, findingsIf(report.Refused > 0))
}
