package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

// gitTree reads one path of -f as it was at a revision, with links followed as on the disk.
type gitTree struct {
	revision string
	// dir is where git runs, and prefix is its path from the top of the repository.
	dir, prefix string
	inFolder    bool
	// entered are the paths that have been listed, from the top.
	entered map[string]bool
	files   manifest.Files
}

func readFromGit(ctx context.Context, revision string, paths []string) ([]config.Definition, error) {
	var files manifest.Files
	for _, given := range paths {
		info, err := os.Stat(given)
		if err != nil {
			return nil, fmt.Errorf("--git needs files in a repository: %w", err)
		}
		t := &gitTree{revision: revision, dir: given, inFolder: info.IsDir(), entered: map[string]bool{}}
		name := "."
		if !t.inFolder {
			t.dir, name = filepath.Dir(given), filepath.Base(given)
		}
		prefix, err := t.git(ctx, "rev-parse", "--show-prefix")
		if err != nil {
			return nil, err
		}
		t.prefix = strings.TrimSuffix(string(prefix), "\n")
		if err := t.read(ctx, path.Join(t.prefix, name), name); err != nil {
			return nil, err
		}
		files = append(files, t.files...)
	}
	return config.FromFiles(files).Definitions()
}

// read takes the file or the folder at a path from the top. name is the way to it from dir.
func (t *gitTree) read(ctx context.Context, at, name string) error {
	t.entered[at] = true
	listed, err := t.git(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", t.revision, at)
	for entry := range strings.SplitSeq(string(listed), "\x00") {
		about, file, _ := strings.Cut(entry, "\t")
		mode, object, isFile := strings.Cut(about, " blob ")
		if !isFile || err != nil {
			continue
		}
		below := file
		if at != "." {
			below = strings.TrimPrefix(file, at)
		}
		err = t.add(ctx, file, path.Join(name, below), object, mode == "120000")
	}
	return err
}

func (t *gitTree) add(ctx context.Context, at, name, object string, isLink bool) error {
	if t.inFolder && (strings.Contains("/"+name, "/.") || !isLink && !manifest.InFolder(name)) {
		return nil
	}
	text, err := t.git(ctx, "cat-file", "blob", object)
	if err != nil {
		return err
	}
	if isLink {
		target := path.Join(path.Dir(at), string(text))
		isOutside := path.IsAbs(string(text)) || !filepath.IsLocal(target)
		isAbove := target == "." || strings.HasPrefix(t.prefix, target+"/")
		if isOutside || isAbove || t.entered[target] {
			return nil
		}
		return t.read(ctx, target, name)
	}
	onDisk := filepath.Join(t.dir, name)
	file, err := manifest.Decode(t.revision+":"+onDisk, t.inFolder, bytes.NewReader(text))
	if err == nil {
		file.Path, t.files = onDisk, append(t.files, file) // by which a kustomization names it
	}
	return err
}

func (t *gitTree) git(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	command.Dir, command.Stderr = t.dir, &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("--git %s: %s", t.revision, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}
