// Package yamltext reads YAML as kubectl does, or as YAML 1.2, and refuses aliases that multiply.
package yamltext

import (
	"bytes"
	"errors"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// ToJSON converts one document.
func ToJSON(text []byte) ([]byte, error) {
	if err := CheckAliases(text); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

// Only returns the JSON of a text that is one document to its end, or else nil.
func Only(text []byte) []byte {
	if onlyDocument(text) == nil {
		return nil
	}
	converted, _ := ToJSON(text)
	return converted
}

func onlyDocument(text []byte) *yamlv3.Node {
	documents, first := yamlv3.NewDecoder(bytes.NewReader(text)), new(yamlv3.Node)
	if documents.Decode(first) != nil || !errors.Is(documents.Decode(new(yamlv3.Node)), io.EOF) {
		return nil
	}
	return first
}

var errAliases = errors.New("excessive aliasing: the aliases stand for more than 1 MiB and ten times the text")

// CheckAliases measures what the documents expand to.
// The decoder's own limit counts nodes, and so lets a long string through any number of times.
func CheckAliases(text []byte) error {
	if !bytes.Contains(text, []byte("&")) || !bytes.Contains(text, []byte("*")) {
		return nil
	}
	const perNode = 4
	limit, sizes, total := max(1<<20, 10*len(text)), map[*yamlv3.Node]int{}, 0
	var measure func(node *yamlv3.Node) int
	measure = func(node *yamlv3.Node) int {
		if node.Alias != nil {
			return sizes[node.Alias] // an anchor comes before its aliases
		}
		size := perNode + len(node.Value)
		for _, child := range node.Content {
			size = min(size+measure(child), limit+1)
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	for documents := yamlv3.NewDecoder(bytes.NewReader(text)); total <= limit; {
		var document yamlv3.Node
		if documents.Decode(&document) != nil {
			return nil //nolint:nilerr // the end, or a mistake that the caller's decoder reports
		}
		total += measure(&document)
	}
	return errAliases
}
