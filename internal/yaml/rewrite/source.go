package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// entry is a field or an item of the old document, or that document's root.
type entry struct {
	name      string
	key, node *yaml.Node
	value     *rawjson.Value
	parent    *entry
	children  []*entry
	// fields are the children of a mapping, by name.
	fields map[string]*entry

	// In a block collection, lead is the comments and blank lines above it, and lines are its own, which start at
	// indent.
	lead, lines []string
	indent      int
	// head counts the lines before its first child's.
	head int
	used bool
}

func isBlock(node *yaml.Node) bool {
	return (node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode) && node.Style&yaml.FlowStyle == 0 &&
		len(node.Content) > 0
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

func isFiller(line string) bool { return isComment(line) || strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// read finds the children of e, whose lines start at the line number first, counted from 0.
func (e *entry) read(first int) {
	var values map[string]*rawjson.Value // Get would search a large map once for each key
	if e.node.Kind == yaml.MappingNode {
		values, e.fields = map[string]*rawjson.Value{}, map[string]*entry{}
		for _, m := range e.value.Members() {
			values[m.Name] = m.Value
		}
	}
	for i, node := range e.node.Content {
		child := &entry{node: node, parent: e}
		switch {
		case e.node.Kind == yaml.SequenceNode && i < e.value.Len():
			child.value = e.value.Members()[i].Value
		case e.node.Kind == yaml.MappingNode && i%2 == 1:
			child.key = e.node.Content[i-1]
			child.name, child.value = child.key.Value, values[child.key.Value]
			e.fields[child.name] = cmp.Or(e.fields[child.name], child)
		default:
			continue
		}
		e.children = append(e.children, child)
	}
	starts := make([]int, len(e.children))
	if isBlock(e.node) && e.lines != nil {
		e.cut(first, starts)
	}
	for i, child := range e.children {
		child.read(first + starts[i])
	}
}

// cut deals out the lines of a block collection, and notes where each child's start.
func (e *entry) cut(first int, starts []int) {
	lines := slices.Clone(e.lines)
	if e.isItem() { // the dash is the item's, even where its first child shares the line
		lines[0] = strings.Replace(lines[0], "-", " ", 1)
	}
	for i, child := range e.children {
		if child.key != nil {
			starts[i] = child.key.Line - 1 - first
			continue
		}
		starts[i] = child.node.Line - 1 - first
		for starts[i] > 0 && !strings.HasPrefix(strings.TrimSpace(lines[starts[i]]), "-") {
			starts[i]--
		}
	}
	end := len(lines)
	for i, child := range slices.Backward(e.children) {
		floor, above := min(1, starts[i]), starts[i]
		if e.parent == nil {
			floor = 0
		}
		if i > 0 {
			floor = starts[i-1] + 1
		}
		// A line that looks like a comment may be the end of a block of text.
		inText := func(line string) bool {
			return i > 0 && endsInText(e.children[i-1].node) && isComment(line) &&
				indentOf(line) > indentOf(lines[starts[i]])
		}
		for above > floor && isFiller(lines[above-1]) && !inText(lines[above-1]) {
			above--
		}
		child.lead, child.lines, child.indent = lines[above:starts[i]], lines[starts[i]:end], indentOf(lines[starts[i]])
		end = above
	}
	e.head = end
}

func endsInText(node *yaml.Node) bool {
	if isBlock(node) {
		return endsInText(node.Content[len(node.Content)-1])
	}
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func (e *entry) isItem() bool { return e.parent != nil && e.key == nil }

// child is nil where there is none. e may be nil.
func (e *entry) child(name string) *entry {
	if e == nil {
		return nil
	}
	return e.fields[name]
}

func hasAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, hasAlias)
}

// remarks returns the comments on an entry's own lines, without those of its block's children.
func (e *entry) remarks() (comments []string) {
	var visit func(node *yaml.Node, inFlow bool)
	visit = func(node *yaml.Node, inFlow bool) {
		texts := []string{node.LineComment}
		if inFlow {
			texts = []string{node.HeadComment, node.LineComment, node.FootComment}
		}
		for _, text := range texts {
			comments = append(comments,
				strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
		}
		if !isBlock(node) {
			for _, child := range node.Content {
				visit(child, true)
			}
		}
	}
	if e.key != nil {
		visit(e.key, false)
	}
	visit(e.node, false)
	return comments
}

// orphans returns the comments of an entry that is gone, and of all that is gone with it.
func (e *entry) orphans() (comments []string) {
	if e.used || e.lines == nil {
		return nil
	}
	for _, line := range e.lead {
		if isComment(line) {
			comments = append(comments, strings.TrimSpace(line))
		}
	}
	comments = append(comments, e.remarks()...)
	for _, child := range e.children {
		comments = append(comments, child.orphans()...)
	}
	return comments
}
