package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/rewrite"
)

// upgrade is convert --write.
type upgrade struct {
	snapshot  *config.Snapshot
	to        string
	allowKept bool
}

func (u upgrade) run(cmd *cobra.Command, paths []string) error {
	if slices.Contains(paths, "-") {
		return errors.New("--write changes files, and stdin is none")
	}
	ctx, stop := manifest.UntilInterrupted(cmd.Context())
	defer stop()
	files, err := readUntil(ctx, paths)
	if err != nil {
		return manifest.Stopped(err)
	}
	docs, refused := u.choose(ctx, files)
	if ctx.Err() != nil {
		return manifest.Stopped(context.Cause(ctx))
	}
	if len(docs) == 0 && len(refused) > 0 {
		return refused
	}
	edits, changed, err := u.save(ctx, cmd, docs)
	listErr := writeText(cmd.OutOrStdout(), strings.Join(append(changed, ""), "\n"))
	_ = writeText(cmd.ErrOrStderr(), listing("error", refused))
	if err != nil {
		return err
	}
	if listErr != nil {
		return manifest.Stopped(listErr, changed...)
	}
	cmd.PrintErrf("%s converted, in %s\n", count(len(edits), "object"), count(len(changed), "file"))
	return findingsIf(len(refused) > 0)
}

// readUntil doesn't keep an interrupt waiting for a large repository, or for a pipe.
func readUntil(ctx context.Context, paths []string) (manifest.Files, error) {
	var files manifest.Files
	done := make(chan error, 1)
	go func() {
		var err error
		files, err = manifest.ReadFiles(paths, nil)
		done <- err
	}()
	select {
	case err := <-done:
		return files, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// choose returns the objects to convert, and why the files of others are left alone.
func (u upgrade) choose(
	ctx context.Context, files manifest.Files,
) (docs []*manifest.Document, refused manifest.Findings) {
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		own := slices.DeleteFunc(files[i].Documents, func(doc *manifest.Document) bool {
			return !takesTo(u.snapshot, doc, u.to)
		})
		if reasons := u.unfitFile(files[i], own); len(reasons) > 0 {
			refused = append(refused, reasons...)
		} else {
			docs = append(docs, own...)
		}
	}
	return docs, refused
}

func (u upgrade) unfitFile(file *manifest.File, docs []*manifest.Document) (reasons manifest.Findings) {
	// A repository holds all sorts of YAML, so text that doesn't parse matters only if it names a converted kind.
	if file.Findings != nil && slices.ContainsFunc(u.snapshot.Converters(), func(c *convert.Converter) bool {
		return bytes.Contains(file.Text, []byte(c.CRD().Group+"/")) && bytes.Contains(file.Text, []byte(c.CRD().Kind))
	}) {
		reasons = file.Findings
	}
	for _, doc := range docs {
		reasons = append(reasons, u.unfit(doc)...)
	}
	if i := slices.IndexFunc(docs, u.changes); i >= 0 {
		if err := manifest.Writable(file.Path); err != nil {
			reasons = append(reasons, docs[i].Finding(nil,
				fmt.Sprintf("%s can't be converted in place: %v", describe(docs[i]), err),
				"make the file writable, or leave out --write"))
		}
	}
	return reasons
}

func (u upgrade) changes(doc *manifest.Document) bool {
	return doc.GroupVersionKind().Version != versionIn(u.to)
}

func (u upgrade) save(
	ctx context.Context, cmd *cobra.Command, docs []*manifest.Document,
) (edits manifest.Edits, changed []string, err error) {
	objects, err := convertAll(cmd, u.snapshot, docs, u.to, true)
	if findings, located := errors.AsType[manifest.Findings](err); located {
		_ = writeText(cmd.ErrOrStderr(), listing("error", findings))
		err = errors.New("some objects can't be converted")
	}
	if err != nil {
		return nil, nil, manifest.Stopped(err)
	}
	edits, options := manifest.Edits{}, rewrite.Options{Origins: originsIn(u.snapshot)}
	for i, doc := range docs {
		if u.changes(doc) {
			edits[doc] = manifest.Edit{JSON: objects[i], Options: options}
		}
	}
	changed, err = edits.SaveUntil(ctx)
	return edits, changed, err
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
