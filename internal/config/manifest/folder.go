package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// InFolder reports whether a file counts as one of its folder's, by its path from there.
func InFolder(path string) bool {
	return !strings.Contains("/"+path, "/.") &&
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// walk finds the YAML and JSON files in a folder.
type walk struct {
	folder fs.FS
	files  []string
	// entered are the folders that no link may lead into again.
	entered []fs.FileInfo
	// links wait until the real folders are done, so that a file is found under its own name.
	links []link
}

type link struct {
	name   string
	target fs.FileInfo
}

// list returns the names of the files in a folder. It follows no link to the folders that are above.
func list(folder fs.FS, above []fs.FileInfo) ([]string, error) {
	root, err := fs.Stat(folder, ".")
	if err != nil {
		return nil, err
	}
	w := &walk{folder: folder, entered: above}
	err = w.enter(".", root, false)
	for i := 0; err == nil && i < len(w.links); i++ {
		err = w.enter(w.links[i].name, w.links[i].target, true)
	}
	if err == nil && w.files == nil {
		err = errors.New("it holds no .yaml, .yml or .json file")
	}
	return w.files, err
}

func (w *walk) enter(folder string, info fs.FileInfo, linked bool) error {
	if linked && slices.ContainsFunc(w.entered, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	w.entered = append(w.entered, info)
	entries, err := fs.ReadDir(w.folder, folder)
	for i := 0; err == nil && i < len(entries); i++ {
		// Behind a name that starts with a dot, a mounted ConfigMap has each file a second time.
		if name := entries[i].Name(); !strings.HasPrefix(name, ".") {
			err = w.visit(path.Join(folder, name), entries[i], linked)
		}
	}
	return err
}

func (w *walk) visit(name string, entry fs.DirEntry, linked bool) error {
	if !entry.Type().IsRegular() {
		switch info, err := fs.Stat(w.folder, name); {
		case err != nil && entry.IsDir():
			return err
		case err != nil: // a broken link, which is reported if its name asks for it to be read
		case entry.IsDir():
			return w.enter(name, info, linked)
		case info.IsDir():
			if os.SameFile(info, info) { // only a file system on a disk can tell a loop
				w.links = append(w.links, link{name, info})
			}
			return nil
		case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
			return nil // reading one may never end
		}
	}
	if InFolder(name) {
		w.files = append(w.files, name)
	}
	return nil
}

// foldersAbove returns those that hold a folder, up to the root of the file system.
func foldersAbove(folder string) (above []fs.FileInfo) {
	for at := realPath(folder); at != filepath.Dir(at); {
		at = filepath.Dir(at)
		if info, err := os.Stat(at); err == nil {
			above = append(above, info)
		}
	}
	return above
}

// realPath is the same for all the names of a file, whichever links they go through.
func realPath(file string) string {
	absolute, absoluteErr := filepath.Abs(file)
	resolved, err := filepath.EvalSymlinks(absolute)
	if file == "-" || err != nil || absoluteErr != nil {
		return filepath.Clean(file) // such as the pipe of a process substitution
	}
	return resolved
}
