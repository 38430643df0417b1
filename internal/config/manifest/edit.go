package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/rewrite"
)

// Edit is a new value for a document.
type Edit struct {
	JSON    []byte
	Options rewrite.Options
}

// Edits are those of some documents.
type Edits map[*Document]Edit

// File returns the name of the file that d is in.
func (d *Document) File() string { return d.source.file }

// texts returns the new text of each file that changes. The rest of a file stays byte for byte.
func (e Edits) texts(ctx context.Context) (map[string][]byte, error) {
	bySource := map[*source]Edits{}
	for doc, edit := range e {
		if bySource[doc.source] == nil {
			bySource[doc.source] = Edits{}
		}
		bySource[doc.source][doc] = edit
	}
	sources := slices.SortedFunc(maps.Keys(bySource), func(a, b *source) int { return a.offset - b.offset })
	texts, rests := map[string][]byte{}, map[string][]byte{}
	for _, src := range sources {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		text, err := src.rewritten(bySource[src])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", src.file, src.line, err)
		}
		if bytes.Equal(text, src.text) {
			continue
		}
		done := 0
		if rest, begun := rests[src.file]; begun {
			done = len(src.whole) - len(rest)
		}
		texts[src.file] = append(append(texts[src.file], src.whole[done:src.offset]...), text...)
		rests[src.file] = src.whole[src.offset+len(src.text):]
	}
	for file, rest := range rests {
		texts[file] = append(texts[file], rest...)
	}
	return texts, nil
}

// Rewritten returns the text of d alone, after an edit. An item of a list comes without the list's comments.
func (d *Document) Rewritten(edit Edit) ([]byte, error) {
	text, err := d.source.text, error(nil)
	if d.at != nil || json.Valid(text) {
		text, err = yaml.JSONToYAML(d.JSON)
		if err != nil {
			return nil, err
		}
	}
	return rewrite.Document(text, edit.JSON, edit.Options)
}

var withSlashes = strings.NewReplacer("[", "/", "]", "", ".", "/")

func (src *source) rewritten(edits Edits) ([]byte, error) {
	var arena rawjson.Arena
	root, err := src.parse()
	if err != nil {
		return nil, err
	}
	byPlace, options := map[string][]byte{}, rewrite.Options{Notes: map[string][]string{}}
	for doc, edit := range edits {
		byPlace[doc.at.String()], options.Origins, options.Inline = edit.JSON, edit.Options.Origins, edit.Options.Inline
		for path, note := range edit.Options.Notes {
			if doc.at != nil {
				path = strings.TrimPrefix(withSlashes.Replace(doc.at.String()), "/") + "/" + path
			}
			options.Notes[path] = note
		}
	}
	root = replaceObjects(&arena, root, nil, func(at *field.Path, v *rawjson.Value) *rawjson.Value {
		if value := byPlace[at.String()]; value != nil && err == nil {
			v, err = arena.Parse(value)
		}
		return v
	})
	if err != nil {
		return nil, err
	}
	return rewrite.Document(src.text, root.AppendJSON(nil), options)
}
