package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config"
)

// revisionFlags say where the earlier revision of some CRDs is.
type revisionFlags struct {
	old     []string
	git     string
	live    bool
	cluster clusterFlags
}

func (f *revisionFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.old, "old", nil, "a file or folder of the CRDs as they were; may be repeated")
	cmd.Flags().StringVar(&f.git, "git", "", "a git revision, at which the paths of -f hold the CRDs as they were")
	cmd.Flags().BoolVar(&f.live, "cluster", false, "take the CRDs as they were from the cluster")
	f.cluster.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("old", "git", "cluster")
}

func (f *revisionFlags) given() bool {
	return f.old != nil || f.git != "" || f.live || f.cluster.given()
}

func (f *revisionFlags) name() string {
	if f.old != nil {
		return "the old files"
	}
	return cmp.Or(f.git, "the cluster")
}

// read returns the earlier CRDs. Of a cluster's, it takes only those that the files have.
func (f *revisionFlags) read(
	cmd *cobra.Command, files []string, current []config.Definition,
) (old []config.Definition, err error) {
	switch {
	case f.old != nil && slices.Contains(f.old, "-") && slices.Contains(files, "-"):
		return nil, errors.New("stdin can be read only once: give - for one of the two revisions")
	case f.old != nil:
		_, old, err = loadDefinitions(cmd, f.old, nil)
		return old, err
	case f.git != "":
		return readFromGit(cmd.Context(), f.git, files)
	}
	var names []string
	for _, d := range current {
		names = append(names, d.CRD.Name)
	}
	return f.cluster.definitions(cmd.Context(), names)
}
