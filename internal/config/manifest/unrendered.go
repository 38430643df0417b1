package manifest

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// Patches returns the files in folders that a kustomization among the files names as patches.
func (files Files) Patches() map[*File]bool {
	paths := map[string]bool{}
	for _, f := range files {
		if name := filepath.Base(f.Path); name != "kustomization.yaml" && name != "kustomization.yml" {
			continue
		}
		for _, doc := range f.Documents {
			for _, path := range patchPaths(doc) {
				paths[filepath.Join(filepath.Dir(f.Path), path)] = true
			}
		}
	}
	return files.inFolders(func(f *File) bool { return paths[f.Path] })
}

func patchPaths(doc *Document) []string {
	var kustomization struct {
		Patches               []struct{ Path string }
		PatchesStrategicMerge []string
	}
	_ = json.Unmarshal(doc.JSON, &kustomization) // its mistakes are for kustomize to report
	paths := kustomization.PatchesStrategicMerge
	for _, patch := range kustomization.Patches {
		paths = append(paths, patch.Path)
	}
	return paths
}

// Templates returns the files in folders that are templates of a Helm chart among the files, and need rendering.
func (files Files) Templates() map[*File]bool {
	var folders []string
	for _, f := range files {
		if filepath.Base(f.Path) == "Chart.yaml" {
			folders = append(folders, filepath.Join(filepath.Dir(f.Path), "templates")+string(filepath.Separator))
		}
	}
	return files.inFolders(func(f *File) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(f.Path, folder) }) &&
			bytes.Contains(f.Text, []byte("{{"))
	})
}

func (files Files) inFolders(is func(*File) bool) map[*File]bool {
	found := map[*File]bool{}
	for _, f := range files {
		if f.InFolder && is(f) {
			found[f] = true
		}
	}
	return found
}
