package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is far above the largest CRD, and stops a wrong file from filling memory.
const maxFileBytes = 64 << 20

// Stdin is the name of standard input in findings.
const Stdin = "<stdin>"

// Read returns the documents in files and folders, where - is stdin. The findings
// are text that doesn't parse; the error is for what can't be read at all.
func Read(paths []string, stdin io.Reader) (docs []*Document, findings Findings, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			found, problems, err := readFile(file, stdin)
			if err != nil {
				return nil, nil, err
			}
			docs, findings = append(docs, found...), append(findings, problems...)
		}
	}
	return docs, findings, nil
}

// ReadFS is Read for all the files of fsys.
func ReadFS(fsys fs.FS) (docs []*Document, findings Findings, err error) {
	files, err := list(fsys, "")
	if err != nil {
		return nil, nil, fmt.Errorf("the file system: %w", err)
	}
	for _, file := range files {
		data, err := fs.ReadFile(fsys, filepath.ToSlash(file))
		if err != nil {
			return nil, nil, err
		}
		found, problems, err := Decode(file, bytes.NewReader(data))
		if err != nil {
			return nil, nil, err
		}
		docs, findings = append(docs, found...), append(findings, problems...)
	}
	return docs, findings, nil
}

func expand(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening the file reports it
	}
	files, err = list(os.DirFS(path), path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

// list returns the YAML and JSON files in a folder. It passes over names that start
// with a dot, behind which a mounted ConfigMap has each file a second time.
func list(folder fs.FS, prefix string) (files []string, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && InFolder(name):
			files = append(files, filepath.Join(prefix, name))
		}
		return nil
	})
	if err == nil && files == nil {
		err = errors.New("it holds no .yaml, .yml or .json file")
	}
	return files, err
}

// InFolder reports whether a file counts as one of its folder's, by its path from there.
func InFolder(path string) bool {
	return !strings.Contains("/"+path, "/.") &&
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func readFile(file string, stdin io.Reader) ([]*Document, Findings, error) {
	if file == "-" {
		return Decode(Stdin, stdin)
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, nil, err
	}
	defer opened.Close()
	return Decode(file, opened)
}

// Decode is Parse for a file's bytes.
func Decode(file string, source io.Reader) ([]*Document, Findings, error) {
	text, err := io.ReadAll(
		io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(text) > maxFileBytes {
		return nil, nil, fmt.Errorf("%s is past the limit of %d MiB for a file: split it", file, maxFileBytes>>20)
	}
	docs, findings := Parse(file, text)
	return docs, findings, nil
}

// Stamp changes when the files that Read would read do. It is empty if some can be read only once, as stdin and pipes.
func Stamp(paths []string) string {
	var stamp strings.Builder
	for _, path := range paths {
		files, err := expand(path)
		fmt.Fprintln(&stamp, err)
		for _, file := range files {
			info, err := os.Stat(file)
			if file == "-" || err == nil && !info.Mode().IsRegular() {
				return ""
			}
			if err == nil {
				fmt.Fprintln(&stamp, file, info.Size(), info.ModTime())
			}
		}
	}
	return stamp.String()
}
