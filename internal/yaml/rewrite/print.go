package rewrite

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// printer writes parts as YAML, with the old lines wherever they still hold.
type printer struct {
	lines []string
	// step is how far the document indents a mapping, and dash how far a list.
	step, dash int
	// cautious writes out what aliases stand for, as their anchors may have changed or
	// moved, and indents no comment so far that it could join a block of text.
	cautious bool
}

// learn takes the indentation of the first nested mapping and list.
func (w *printer) learn(e *entry) {
	for _, child := range slices.Backward(e.children) {
		w.learn(child)
	}
	if e.key != nil && len(e.children) > 0 && e.children[0].lines != nil {
		if by := e.children[0].indent - e.indent; e.node.Kind == yaml.SequenceNode {
			w.dash = by
		} else {
			w.step = by
		}
	}
}

func pad(n int) string { return strings.Repeat(" ", n) }

// add writes lines, moved to the right by some columns, or by a negative number to the left.
func (w *printer) add(by int, lines ...string) {
	for _, line := range lines {
		switch {
		case by < 0:
			line = line[min(-by, indentOf(line)):]
		case line != "":
			line = pad(by) + line
		}
		w.lines = append(w.lines, line)
	}
}

// block writes the children of p, with the comments of those that are gone in their places.
func (w *printer) block(p *part, indent int) {
	var gone []*entry
	if p.from != nil {
		gone = p.from.children
	}
	mourn := func(before int) {
		for ; len(gone) > 0 && gone[0].node.Line < before; gone = gone[1:] {
			w.add(indent, gone[0].orphans()...)
		}
	}
	for _, child := range p.children {
		mourn(child.place[0])
		w.part(child, indent, p.value.Kind() == rawjson.Array)
	}
	mourn(1 << 30)
}

func (w *printer) part(p *part, indent int, isItem bool) {
	old := p.from
	if old == nil {
		old = &entry{node: &yaml.Node{}}
	}
	for _, line := range old.lead {
		if w.cautious {
			w.add(indent, strings.TrimSpace(line))
		} else {
			w.add(indent-old.indent, line)
		}
	}
	for _, note := range p.notes {
		w.add(indent, "# "+note)
	}
	label := "-"
	if !isItem {
		label = encode(text(p.name))[0] + ":"
	}
	sameRole := old.lines != nil && old.isItem() == isItem
	if own, ok := w.copied(p, label); ok && sameRole {
		w.add(indent-old.indent, own...)
		return
	}
	var remarks []string
	if old.lines != nil {
		remarks = old.remarks()
	}
	inBlock := old.node.Style&yaml.FlowStyle == 0 || p.noted || len(old.children) == 0
	if p.value.Len() > 0 && inBlock && (!p.inline || p.from != nil) {
		w.nested(p, old, indent, label, remarks)
		return
	}
	for _, child := range old.children {
		child.used = false
		w.add(indent, child.orphans()...)
	}
	lines := encode(p.node(true))
	lines[0] = label + " " + lines[0]
	if len(remarks) == 1 && (len(lines) == 1 || strings.HasPrefix(lines[0], label+" |")) {
		lines[0] += " " + remarks[0]
	} else {
		w.add(indent, remarks...)
	}
	w.add(indent, lines...)
}

// copied returns the old lines of an unchanged part, under its new label.
func (w *printer) copied(p *part, label string) ([]string, bool) {
	old := p.from
	if old == nil || old.lines == nil || p.noted || !rawjson.Equal(old.value, p.value) ||
		w.cautious && hasAlias(old.node) {
		return nil, false
	}
	if old.name == p.name {
		return old.lines, true
	}
	rest, plain := strings.CutPrefix(old.lines[0], pad(old.indent)+old.name+":")
	return append([]string{pad(old.indent) + label + rest}, old.lines[1:]...), plain
}

func (w *printer) nested(p *part, old *entry, indent int, label string, remarks []string) {
	by, isItem := w.step, label == "-"
	if p.value.Kind() == rawjson.Array {
		by = w.dash
	}
	if isItem {
		by = len("- ")
	}
	if isBlock(old.node) && old.lines != nil && old.isItem() == isItem && old.value.Kind() == p.value.Kind() {
		by = old.children[0].indent - old.indent
		if old.name == p.name && old.head > 0 {
			w.add(indent-old.indent, old.lines[:old.head]...)
			w.block(p, indent+by)
			return
		}
	}
	if !isItem {
		w.add(indent, strings.Join(append([]string{label}, remarks...), " "))
		w.block(p, indent+by)
		return
	}
	w.add(indent, remarks...)
	first := len(w.lines)
	w.block(p, indent+by)
	for ; isFiller(w.lines[first]); first++ {
		w.lines[first] = strings.TrimRight(pad(indent)+strings.TrimSpace(w.lines[first]), " ")
	}
	w.lines[first] = pad(indent) + label + w.lines[first][indent+1:]
}

func text(s string) *yaml.Node {
	node := &yaml.Node{}
	_ = node.Encode(s) // a string always encodes, in quotes wherever kubectl would read another type
	return node
}

// node returns p in flow style. Only a string that stands alone may take several lines.
func (p *part) node(alone bool) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	switch p.value.Kind() {
	case rawjson.String:
		node = text(p.value.Text())
		const quotes = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
		if p.from != nil && p.from.node.Style&quotes != 0 && node.Style == 0 {
			node.Style = p.from.node.Style & quotes
		}
		if strings.Contains(node.Value, "\n") &&
			(!alone || strings.TrimSpace(node.Value) != strings.TrimSuffix(node.Value, "\n")) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	case rawjson.Object:
		node.Kind = yaml.MappingNode
	case rawjson.Array:
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: p.value.Literal()}
	}
	for _, child := range p.children {
		if node.Kind == yaml.MappingNode {
			node.Content = append(node.Content, text(child.name))
		}
		node.Content = append(node.Content, child.node(false))
	}
	return node
}

func encode(node *yaml.Node) []string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // a mistake shows when the whole is read back
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func (p *part) appendJSON(dst []byte) []byte {
	if p.children == nil {
		return p.value.AppendJSON(dst)
	}
	brackets := "[]"
	if p.value.Kind() == rawjson.Object {
		brackets = "{}"
	}
	for i, child := range p.children {
		dst = append(dst, ',')
		if i == 0 {
			dst[len(dst)-1] = brackets[0]
		}
		if p.value.Kind() == rawjson.Object {
			dst = append(rawjson.AppendQuote(dst, child.name), ':')
		}
		dst = child.appendJSON(dst)
	}
	return append(dst, brackets[1])
}
