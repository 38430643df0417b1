package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/manifest"
	"github.com/crdferry/ferry/internal/rawjson"
	"github.com/crdferry/ferry/internal/rewrite"
)

// upgradeFiles is convert --write. A repository holds all sorts of YAML, so it minds only what names a converted kind.
func upgradeFiles(cmd *cobra.Command, snapshot *config.Snapshot, paths []string, to string) error {
	if slices.Contains(paths, "-") {
		return errors.New("--write changes files, and stdin is none")
	}
	docs, unreadable, err := manifest.Read(paths, nil)
	if err != nil {
		return err
	}
	unreadable = slices.DeleteFunc(unreadable, func(f manifest.Finding) bool {
		text, _ := os.ReadFile(f.File) // it has just been read
		return !slices.ContainsFunc(snapshot.Converters(), func(c *convert.Converter) bool {
			return strings.Contains(string(text), c.CRD().Group+"/") && strings.Contains(string(text), c.CRD().Kind)
		})
	})
	docs = slices.DeleteFunc(docs, func(doc *manifest.Document) bool { return !takesTo(snapshot, doc, to) })
	if len(docs) == 0 && len(unreadable) > 0 {
		return unreadable
	}
	objects, err := convertAll(cmd, snapshot, docs, to, true)
	if err != nil {
		return err
	}
	edits, options := manifest.Edits{}, rewrite.Options{Origins: originsIn(snapshot)}
	for i, doc := range docs {
		if _, version := resourceOf(snapshot, doc); !strings.HasSuffix("/"+to, "/"+version) {
			edits[doc] = manifest.Edit{JSON: objects[i], Options: options}
		}
	}
	if err := edits.Save(); err != nil {
		return err
	}
	changed := edits.Files()
	if err := writeText(cmd.OutOrStdout(), strings.Join(append(changed, ""), "\n")); err != nil {
		return err
	}
	_ = writeText(cmd.ErrOrStderr(), listing("error", unreadable)+count(len(edits), "object")+" converted, in "+count(len(changed), "file")+"\n")
	return findingsIf(len(unreadable) > 0)
}

func originsIn(snapshot *config.Snapshot) func(before, after *rawjson.Value) rewrite.Origins {
	known := map[[3]string]rewrite.Origins{}
	return func(before, after *rawjson.Value) rewrite.Origins {
		key := [3]string{before.Get("kind").Text(), before.Get("apiVersion").Text(), after.Get("apiVersion").Text()}
		group, from, _ := strings.Cut(key[1], "/")
		if r := snapshot.Converting(group, key[0]); r != nil && known[key] == nil {
			to := strings.TrimPrefix(key[2], group+"/")
			known[key] = rewrite.Origins{}
			for _, m := range r.Converter.Explain(to, from) {
				known[key][m.Field.String()] = nil
			}
			for _, m := range r.Converter.Explain(from, to) {
				for _, target := range m.To {
					known[key][target.String()] = append(known[key][target.String()], m.Field)
				}
			}
		}
		return known[key]
	}
}
