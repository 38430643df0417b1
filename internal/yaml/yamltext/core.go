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

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/crdferry/ferry/schemas"
)

// Core is Only by the core schema of YAML 1.2, in which yes, no, on and off are strings. They are still booleans
// where the schema of the value asks for one. A number that JSON can't hold becomes a string for which NotFinite holds.
func Core(text []byte, schema *schemas.Node) []byte {
	document := onlyDocument(text)
	if document == nil || CheckAliases(text) != nil {
		return nil
	}
	r := reader{open: map[*yamlv3.Node]bool{}}
	value := r.read(document.Content[0], schema)
	if r.err != nil {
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
func (r *reader) read(node *yamlv3.Node, schema *schemas.Node) any {
	if node.Alias != nil {
		node = node.Alias
	}
	if r.open[node] {
		r.err = errors.New("an alias lies inside its own anchor")
	}
	if r.err != nil {
		return nil
	}
	if node.Anchor != "" {
		r.open[node] = true
		defer delete(r.open, node)
	}
	switch node.Kind {
	case yamlv3.MappingNode:
		return r.readMapping(node, schema)
	case yamlv3.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, r.read(item, member(schema, schemas.Segment{Each: true})))
		}
		return items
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
		if key.Kind != yamlv3.ScalarNode {
			r.err = errors.New("a key is no scalar")
		}
		members[key.Value] = r.read(pair[1], member(schema, schemas.Segment{Name: key.Value}))
	}
	return members
}

func (r *reader) merge(members map[string]any, source *yamlv3.Node, schema *schemas.Node) {
	sources := []*yamlv3.Node{source}
	if source.Kind == yamlv3.SequenceNode {
		sources = source.Content
	}
	for _, source := range sources {
		merged, isMapping := r.read(source, schema).(map[string]any)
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

func readScalar(node *yamlv3.Node, wantsBoolean bool) any {
	text, tagged := node.Value, node.Style&yamlv3.TaggedStyle != 0
	if tagged && !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, node.Tag) ||
		!tagged && node.Style != 0 {
		return text
	}
	truth := boolean.FindStringSubmatch(text)
	if truth == nil && (wantsBoolean || tagged) {
		truth = word.FindStringSubmatch(text)
	}
	switch {
	case null.MatchString(text):
		return nil
	case truth != nil:
		return truth[1] != ""
	case radix.MatchString(text):
		n, _ := new(big.Int).SetString(text, 0)
		return readDecimal(n.String())
	case decimal.MatchString(text):
		return readDecimal(strings.TrimPrefix(text, "+"))
	case notFinite.MatchString(text):
		return notFiniteMark + text
	}
	return text
}

func readDecimal(text string) any {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return n
	}
	f, _ := strconv.ParseFloat(text, 64)
	if math.IsInf(f, 0) {
		return notFiniteMark + text
	}
	return f
}

// notFiniteMark is a code point that Unicode sets aside for a program's own use, and that YAML only has as an escape.
const notFiniteMark = "\uffff"

// NotFinite reports whether a string from Core stands for a number such as .inf.
func NotFinite(text string) bool {
	number, marked := strings.CutPrefix(text, notFiniteMark)
	return marked && (notFinite.MatchString(number) || decimal.MatchString(number))
}

var writtenMark = regexp.MustCompile(`(?m)(^|: |- )"\\uFFFF([-+.0-9a-zA-Z]+)"$`)

// Write is the inverse of Core, for decoded JSON. It quotes what either dialect would take for more than a string.
func Write(value any) []byte {
	text, _ := yamlv2.Marshal(value) // decoded JSON always encodes
	return writtenMark.ReplaceAll(text, []byte("$1$2"))
}
