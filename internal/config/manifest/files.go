package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is far above the largest CRD, and stops a wrong file from filling memory.
const maxFileBytes = 64 << 20

// Stdin is the name of standard input in findings.
const Stdin = "<stdin>"

// File is one that has been read.
type File struct {
	Path string
	Text []byte
	// InFolder says that nobody named the file itself, so it may be any YAML that a repository holds.
	InFolder  bool
	Documents []*Document
	// Findings are for the text that doesn't parse.
	Findings Findings
}

// Files are in the order in which they were named or found.
type Files []*File

// Contents returns the documents and the findings of all the files.
func (files Files) Contents() (docs []*Document, findings Findings) {
	for _, f := range files {
		docs, findings = append(docs, f.Documents...), append(findings, f.Findings...)
	}
	return docs, findings
}

// Read returns the documents in files and folders, where - is stdin. The findings
// are text that doesn't parse; the error is for what can't be read at all.
func Read(paths []string, stdin io.Reader) (docs []*Document, findings Findings, err error) {
	files, err := ReadFiles(paths, stdin)
	docs, findings = files.Contents()
	return docs, findings, err
}

// ReadFiles is Read with the files kept apart. It reads each once, however many names lead to it.
func ReadFiles(paths []string, stdin io.Reader) (files Files, err error) {
	named, seen := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		named[realPath(path)] = true
	}
	for _, path := range paths {
		names, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			resolved := realPath(name)
			if seen[resolved] {
				continue
			}
			seen[resolved] = true
			file, err := readFile(name, !named[resolved], stdin)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// ReadFS is ReadFiles for all the files of fsys.
func ReadFS(fsys fs.FS) (files Files, err error) {
	names, err := list(fsys, nil)
	if err != nil {
		return nil, fmt.Errorf("the file system: %w", err)
	}
	for _, name := range names {
		opened, err := fsys.Open(name)
		if err != nil {
			return nil, err
		}
		file, err := Decode(filepath.FromSlash(name), true, opened)
		opened.Close()
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func expand(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening the file reports it
	}
	files, err = list(os.DirFS(path), foldersAbove(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, name := range files {
		files[i] = filepath.Join(path, name)
	}
	return files, nil
}

func readFile(path string, inFolder bool, stdin io.Reader) (*File, error) {
	if path == "-" {
		return Decode(Stdin, false, stdin)
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return Decode(path, inFolder, opened)
}

// Decode is Parse for a file's bytes.
func Decode(path string, inFolder bool, source io.Reader) (*File, error) {
	text, err := io.ReadAll(
		io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB for a file: split it", path, maxFileBytes>>20)
	}
	file := &File{Path: path, Text: text, InFolder: inFolder}
	file.Documents, file.Findings = Parse(path, text)
	for _, doc := range file.Documents {
		doc.InFolder = inFolder
	}
	return file, nil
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
