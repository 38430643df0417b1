package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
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

func readFromGit(ctx context.Context, revision string, paths []string) ([]config.Definition, error) {
	var docs []*manifest.Document
	var findings manifest.Findings
	for _, path := range paths {
		dir, name := filepath.Dir(path), filepath.Base(path)
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("--git needs files in a repository: %w", err)
		}
		if info.IsDir() {
			dir, name = path, "."
		}
		git := func(args ...string) ([]byte, error) {
			var stderr bytes.Buffer
			command := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
			command.Dir, command.Stderr = dir, &stderr
			out, err := command.Output()
			if err != nil {
				return nil, fmt.Errorf("--git %s: %s",
					revision, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
			}
			return out, nil
		}
		listed, err := git("ls-tree", "-r", "-z", "--end-of-options", revision, name)
		if err != nil {
			return nil, err
		}
		for entry := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
			about, file, _ := strings.Cut(entry, "\t")
			_, object, isFile := strings.Cut(about, " blob ")
			if !isFile || info.IsDir() && !manifest.InFolder(file) {
				continue
			}
			text, err := git("cat-file", "blob", object)
			if err != nil {
				return nil, err
			}
			found, problems, err := manifest.Decode(revision+":"+filepath.Join(dir, file), bytes.NewReader(text))
			if err != nil {
				return nil, err
			}
			docs, findings = append(docs, found...), append(findings, problems...)
		}
	}
	return config.New(docs, findings).Definitions()
}
