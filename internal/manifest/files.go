package manifest

import (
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

// Read returns the documents in files and folders, where - is stdin. The findings
// are text that doesn't parse; the error is for what can't be read at all.
func Read(paths []string, stdin io.Reader) (docs []*Document, findings Findings, err error) {
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			text, err := readText(file, stdin)
			if err != nil {
				return nil, nil, err
			}
			if file == "-" {
				file = "<stdin>"
			}
			found, problems := Parse(file, text)
			docs, findings = append(docs, found...), append(findings, problems...)
		}
	}
	return docs, findings, nil
}

// expand lists the YAML and JSON files in a folder. It passes over names that start
// with a dot, behind which a mounted ConfigMap has each file a second time.
func expand(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening the file reports it
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
	}
	return files, err
}

func readText(file string, source io.Reader) ([]byte, error) {
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		source = opened
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB for a file: split it", file, maxFileBytes>>20)
	}
	return text, nil
}
