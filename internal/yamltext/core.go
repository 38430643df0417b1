package yamltext

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/crdferry/ferry/schemas"
)

// Core is Only by the core schema of YAML 1.2, in which yes, no, on and off are strings. They are still booleans
// where the schema of the value asks for one. What JSON can't hold, such as .inf or a list as a key, is left out.
func Core(text []byte, schema *schemas.Node) []byte {
	document := onlyDocument(text)
	if document == nil || CheckAliases(text) != nil {
		return nil
	}
	r := reader{open: map[*yamlv3.Node]bool{}}
	value, holds := r.read(document.Content[0], schema)
	if !holds || r.err != nil {
		return nil
	}
	converted, _ := json.Marshal(value) // it has only what JSON holds
	return converted
}

type reader struct {
	// open are the anchored nodes around the one being read.
	open map[*yamlv3.Node]bool
	err  error
}

// read takes a nil schema for a part that has none.
func (r *reader) read(node *yamlv3.Node, schema *schemas.Node) (value any, holds bool) {
	if node.Alias != nil {
		node = node.Alias
	}
	if r.open[node] {
		r.err = errors.New("an alias lies inside its own anchor")
	}
	if r.err != nil {
		return nil, false
	}
	if node.Anchor != "" {
		r.open[node] = true
		defer delete(r.open, node)
	}
	switch node.Kind {
	case yamlv3.MappingNode:
		return r.readMapping(node, schema), true
	case yamlv3.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			if value, holds := r.read(item, member(schema, schemas.Segment{Each: true})); holds {
				items = append(items, value)
			}
		}
		return items, true
	}
	return readScalar(node, schema != nil && schema.Type == schemas.Boolean)
}

func member(schema *schemas.Node, segment schemas.Segment) *schemas.Node {
	if schema == nil {
		return nil
	}
	return schema.Member(segment)
}

// readMapping takes the merge key << too, which nearly all readers of YAML 1.2 have kept.
func (r *reader) readMapping(node *yamlv3.Node, schema *schemas.Node) map[string]any {
	members := map[string]any{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.Alias != nil {
			key = key.Alias
		}
		if key.Tag == "!!merge" {
			r.merge(members, pair[1], schema)
			continue
		}
		value, holds := r.read(pair[1], member(schema, schemas.Segment{Name: key.Value}))
		if holds && key.Kind == yamlv3.ScalarNode {
			members[key.Value] = value
		}
	}
	return members
}

func (r *reader) merge(members map[string]any, source *yamlv3.Node, schema *schemas.Node) {
	sources := []*yamlv3.Node{source}
	if source.Kind == yamlv3.SequenceNode {
		sources = source.Content
	}
	for _, source := range sources {
		value, _ := r.read(source, schema)
		merged, isMapping := value.(map[string]any)
		if !isMapping {
			r.err = errors.New("<< needs mappings")
		}
		for name, member := range merged {
			if _, taken := members[name]; !taken {
				members[name] = member
			}
		}
	}
}

var (
	null      = regexp.MustCompile(`^(|~|null|Null|NULL)$`)
	boolean   = regexp.MustCompile(`^(?:(true|True|TRUE)|false|False|FALSE)$`)
	word      = regexp.MustCompile(`^(?:(y|Y|yes|Yes|YES|on|On|ON)|n|N|no|No|NO|off|Off|OFF)$`)
	decimal   = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	radix     = regexp.MustCompile(`^0(o[0-7]{1,400}|x[0-9a-fA-F]{1,300})$`)
	notFinite = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

func readScalar(node *yamlv3.Node, wantsBoolean bool) (value any, holds bool) {
	text, tagged := node.Value, node.Style&yamlv3.TaggedStyle != 0
	if tagged && !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, node.Tag) || !tagged && node.Style != 0 {
		return text, true
	}
	truth := boolean.FindStringSubmatch(text)
	if truth == nil && (wantsBoolean || tagged) {
		truth = word.FindStringSubmatch(text)
	}
	switch {
	case null.MatchString(text):
		return nil, true
	case truth != nil:
		return truth[1] != "", true
	case radix.MatchString(text):
		n, _ := new(big.Int).SetString(text, 0)
		return readDecimal(n.String())
	case decimal.MatchString(text):
		return readDecimal(strings.TrimPrefix(text, "+"))
	}
	return text, !notFinite.MatchString(text)
}

func readDecimal(text string) (value any, holds bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f, !math.IsInf(f, 0)
}
