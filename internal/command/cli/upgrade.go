package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/rewrite"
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
	for _, doc := range docs {
		unreadable = append(unreadable, unfit(snapshot, doc, to)...)
	}
	docs = slices.DeleteFunc(docs, func(doc *manifest.Document) bool {
		return slices.ContainsFunc(unreadable, func(f manifest.Finding) bool { return f.File == doc.File() })
	})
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
	_ = writeText(cmd.ErrOrStderr(),
		listing("error", unreadable)+count(len(edits), "object")+" converted, in "+count(len(changed), "file")+"\n")
	return findingsIf(len(unreadable) > 0)
}

// unfit returns why an object's file must be upgraded by hand.
func unfit(snapshot *config.Snapshot, doc *manifest.Document, to string) manifest.Findings {
	r, _ := resourceOf(snapshot, doc)
	version := to[strings.LastIndexByte(to, '/')+1:]
	text, report, _ := r.Converter.Convert(doc.JSON, version) // convertAll reports a failure
	var converted metav1.PartialObjectMetadata
	_ = json.Unmarshal(text, &converted)
	for _, value := range survey.OwnKept(converted.Annotations, doc.GroupVersionKind().GroupKind()) {
		if placeholder.MatchString(value) {
			return manifest.Findings{
				doc.Finding(nil,
					describe(doc)+" has a placeholder, as in a Helm template, that would end up in an annotation",
					"upgrade this file by hand"),
			}
		}
	}
	if report.LeftOut > 0 {
		return manifest.Findings{doc.Finding(nil,
			fmt.Sprintf("%s would lose %s from the manifest, as %s can't express %s",
				describe(doc), count(report.LeftOut, "value"), version, leftOut(r.KeepingAll, doc, version)),
			"change that value to one that converts, or upgrade this file by hand")}
	}
	return doc.Findings(doc.RepeatedKeys())
}

// leftOut names the fields whose counterparts lack all of their value, or else some of it.
func leftOut(converter *convert.Converter, doc *manifest.Document, version string) string {
	text, _, _ := converter.Convert(doc.JSON, version) // it has just converted
	hidden, _ := converter.Hidden(text)
	var fields []string
	for _, value := range hidden {
		if value.LeftOut && !slices.Contains(fields, value.Field.String()) {
			fields = append(fields, value.Field.String())
		}
	}
	if fields == nil {
		return "all of " + cmp.Or(keptFields(text), "the object")
	}
	return "the value of " + strings.Join(fields, ", ")
}

var placeholder = regexp.MustCompile(`\{\{|\$\{`)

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
