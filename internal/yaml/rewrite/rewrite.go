// Package rewrite changes the value of a YAML or JSON document, and leaves as much of its text as it can:
// comments, the order of keys, quotes and indentation.
package rewrite

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Origins give, by the path of a field in a new resource, the paths that it may come from in the old one.
type Origins map[string][]schemas.Path

func (o Origins) has(path schemas.Path) bool {
	if o == nil {
		return false
	}
	_, found := o[path.String()]
	return found
}

// Options may all be left out.
type Options struct {
	// Origins lets comments follow the fields that move in a resource. It returns nil for any other object.
	Origins func(before, after *rawjson.Value) Origins
	// Notes are comments for new fields and items, by a path such as spec/steps/0.
	Notes map[string][]string
	// Inline names the lists whose new items each take one line.
	Inline string
}

// Document returns the text of one document, changed to hold a JSON value.
func Document(text, value []byte, o Options) ([]byte, error) {
	before, err := read(text)
	if err != nil {
		return nil, err
	}
	after, err := new(rawjson.Arena).Parse(value)
	if err != nil || rawjson.Equal(before, after) {
		return text, err
	}
	clean := bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if bytes.ContainsAny(clean, "\r\u0085\u2028\u2029") && !json.Valid(clean) { // YAML counts these as lines too
		return nil, errors.New("it has line breaks other than LF and CRLF: save it with one of those")
	}
	for _, attempt := range []struct {
		cautious bool
		end      string
	}{{false, ""}, {false, "\n"}, {true, ""}, {true, "\n"}} {
		out := o.write(string(clean), before, after, attempt.cautious) + attempt.end
		out += lostComments(string(clean), out)
		if holds(out, after) {
			if len(clean) < len(text) {
				out = strings.ReplaceAll(out, "\n", "\r\n")
			}
			return []byte(out), nil
		}
	}
	return nil, errors.New("its YAML can't be changed in place without changing its meaning: " +
		"print it with webhook convert, and merge that by hand")
}

func holds(text string, value *rawjson.Value) bool {
	got, err := read([]byte(text))
	return err == nil && rawjson.Equal(got, value)
}

func read(text []byte) (value *rawjson.Value, err error) {
	if !json.Valid(text) {
		text, err = kubeyaml.YAMLToJSON(text)
		if err != nil {
			return nil, err
		}
	}
	return new(rawjson.Arena).Parse(text)
}

func (o Options) write(text string, before, after *rawjson.Value, cautious bool) string {
	old := &entry{node: &yaml.Node{Line: 1, Column: 1}, value: before}
	var tree yaml.Node
	if yaml.Unmarshal([]byte(text), &tree) == nil && tree.Content != nil { // YAML can't read all JSON
		old.node = tree.Content[0]
	}
	lines := strings.Split(text, "\n")
	end := len(lines)
	for end > 0 &&
		(isFiller(lines[end-1]) && (indentOf(lines[end-1]) == 0 || !endsInText(old.node)) || lines[end-1] == "...") {
		end--
	}
	old.lines = lines[:end]
	old.read(0)
	root := &part{value: after, from: old}
	o.match(root, scope{}, nil)
	if json.Valid([]byte(text)) {
		return writeJSON(text, root)
	}
	w := &printer{step: 2, cautious: cautious}
	w.learn(old)
	if isBlock(old.node) {
		w.add(0, lines[:old.head]...)
		w.block(root, old.children[0].indent)
		return strings.Join(slices.Concat(w.lines, lines[end:]), "\n")
	}
	w.add(0, lines[:old.node.Line-1]...)
	if marker := lines[old.node.Line-1]; strings.HasPrefix(marker, "---") {
		w.add(0, "---")
	}
	w.add(0, old.remarks()...)
	if root.noted {
		w.block(root, 0)
	} else {
		w.add(0, encode(root.node(true))...)
	}
	return strings.Join(slices.Concat(w.lines, lines[end:]), "\n")
}

func writeJSON(text string, root *part) string {
	body, out := strings.TrimSpace(text), root.appendJSON(nil)
	if _, second, indented := strings.Cut(body, "\n"); indented {
		var spaced bytes.Buffer
		_ = json.Indent(&spaced, out, "", second[:len(second)-len(strings.TrimLeft(second, " \t"))]) // out is valid
		out = spaced.Bytes()
	}
	return strings.Replace(text, body, string(out), 1)
}
