package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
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

// Files returns the names of those that the edits are in, sorted.
func (e Edits) Files() (files []string) {
	for doc := range e {
		files = append(files, doc.File())
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// texts returns the new text of each file that changes. The rest of a file stays byte for byte.
func (e Edits) texts() (map[string][]byte, error) {
	bySource := map[*source]Edits{}
	for doc, edit := range e {
		if bySource[doc.source] == nil {
			bySource[doc.source] = Edits{}
		}
		bySource[doc.source][doc] = edit
	}
	sources := slices.SortedFunc(maps.Keys(bySource), func(a, b *source) int { return b.offset - a.offset })
	texts := map[string][]byte{}
	for _, src := range sources {
		text, err := src.rewritten(bySource[src])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", src.file, src.line, err)
		}
		if whole := texts[src.file]; !bytes.Equal(text, src.text) {
			if whole == nil {
				whole = src.whole
			}
			texts[src.file] = slices.Concat(whole[:src.offset], text, whole[src.offset+len(src.text):])
		}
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

// Save writes each file whole or not at all, with the encoding and the mode that it had.
// If some edit can't be made, it writes none.
func (e Edits) Save() error {
	texts, err := e.texts()
	if err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		if err := save(file, texts[file]); err != nil {
			return fmt.Errorf("writing %s: %w", file, err)
		}
	}
	return nil
}

var encodingsByMark = map[string]encoding.Encoding{
	"\xef\xbb": unicode.UTF8BOM, "\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func save(file string, text []byte) error {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	old, readErr := os.ReadFile(file)
	info, statErr := os.Stat(file)
	if err := errors.Join(readErr, statErr); err != nil {
		return err
	}
	if marked := encodingsByMark[string(old[:min(2, len(old))])]; marked != nil {
		text, err = marked.NewEncoder().Bytes(text)
		if err != nil {
			return err
		}
	}
	next, err := os.CreateTemp(filepath.Dir(file), ".ferry-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(text)
	if err := errors.Join(err, next.Chmod(info.Mode()), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), file)
}
