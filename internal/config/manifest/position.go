package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/schemas"
)

// Finding is a problem with its place in a file.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Example is the YAML of an object that shows it, shrunk from the one that Seed generates, if that isn't 0.
	Example string `json:"example,omitempty"`
	Seed    uint64 `json:"seed,omitempty"`
}

func (f Finding) String() string {
	text := fmt.Sprintf("%s:%d: ", f.File, f.Line)
	if f.Field != "" {
		text += f.Field + ": "
	}
	text += f.Message
	if f.Fix != "" {
		text += "\n    fix: " + f.Fix
	}
	if f.Seed != 0 {
		text += fmt.Sprintf("\n    example, from --seed %d:", f.Seed)
	} else if f.Example != "" {
		text += "\n    example:"
	}
	if f.Example != "" {
		text += "\n" + Indent(Indent(f.Example))
	}
	return text
}

// Advice is the message with its fix, on one line.
func (f Finding) Advice() string { return strings.TrimSuffix(f.Message+"; fix: "+f.Fix, "; fix: ") }

// Findings are an error when there are any.
type Findings []Finding

func (fs Findings) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Lines returns one for each finding, for an object in a cluster, which has no file.
func (fs Findings) Lines() (lines []string) {
	for _, f := range fs {
		lines = append(lines, strings.Join(strings.Fields(strings.TrimPrefix(f.Field+": "+f.Advice(), ": ")), " "))
	}
	return lines
}

// Sort orders the findings by file and line.
func (fs Findings) Sort() {
	slices.SortStableFunc(fs, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
}

// source is the text of one YAML document.
type source struct {
	file string
	line int // its first
	text []byte
	// text starts at offset in whole, that of its file.
	whole  []byte
	offset int

	once sync.Once
	tree yaml.Node
}

// root parses the text a second time, for its lines. Most documents are never asked.
func (src *source) root() *yaml.Node {
	// JSON that YAML can't read leaves the tree empty, and findings then name the first line.
	src.once.Do(func() { _ = yaml.Unmarshal(src.text, &src.tree) })
	if len(src.tree.Content) == 0 {
		return &yaml.Node{Line: 1}
	}
	return src.tree.Content[0]
}

// find returns the node at a path and the line of its key, or the nearest above it that the text has.
func find(node *yaml.Node, line int, at *field.Path) (*yaml.Node, int) {
	if at == nil {
		return node, line
	}
	// A key may hold dots and brackets, so the text decides where a step ends.
	for rest := at.String(); rest != ""; {
		node, rest = cmp.Or(node.Alias, node), strings.TrimLeft(rest, ".[]")
		var key, value *yaml.Node
		name, _, _ := strings.Cut(rest, "]")
		i, err := strconv.Atoi(name)
		if err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			key, value = node.Content[i], node.Content[i]
		}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			next := node.Content[i].Value
			after, starts := strings.CutPrefix(rest, next)
			if starts && next != "" && (after == "" || strings.ContainsAny(after[:1], ".[]")) &&
				(key == nil || len(next) >= len(name)) {
				key, value, name = node.Content[i], node.Content[i+1], next
			}
		}
		if key == nil {
			break
		}
		node, line, rest = value, key.Line, rest[len(name):]
	}
	return node, line
}

func (d *Document) node() (*yaml.Node, int) { return find(d.source.root(), d.source.root().Line, d.at) }

// Finding places a message at a field of d, or with a nil field at d itself.
func (d *Document) Finding(at *field.Path, message, fix string) Finding {
	node, line := d.node()
	_, line = find(node, line, at)
	f := Finding{File: d.source.file, Line: d.source.line + line - 1, Message: message, Fix: fix}
	if at != nil {
		f.Field = at.String()
	}
	return f
}

// Findings places each problem in d.
func (d *Document) Findings(problems schemas.Problems) (findings Findings) {
	for _, p := range problems {
		findings = append(findings, d.Finding(p.Field, p.Message, p.Fix))
	}
	return findings
}

// RepeatedKeys reports each key that stands twice in one mapping, where YAML would silently take the last.
func (d *Document) RepeatedKeys() (problems schemas.Problems) {
	var visit func(node *yaml.Node, at *field.Path)
	visit = func(node *yaml.Node, at *field.Path) {
		seen := map[string]bool{}
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode {
				visit(child, at.Index(i))
			} else if i%2 == 0 {
				if seen[child.Value] && child.Tag != "!!merge" { // each << adds its keys
					problems.Add(at.Child(child.Value), "the key "+child.Value+" is given twice",
						"remove one, or add the - or --- that is missing between them")
				}
				seen[child.Value] = true
				visit(node.Content[i+1], at.Child(child.Value))
			}
		}
	}
	root, _ := d.node()
	visit(root, nil)
	return problems
}
