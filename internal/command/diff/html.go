package diff

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/schemas"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// row is one path, as each of the two schemas has it.
type row struct {
	Before, After *cell
	Children      []*row
	// Open says that some field below it has changed.
	Open bool
}

type cell struct {
	Name, Path, Type, Description string
	Class                         Class
	// Alone marks a field that has no counterpart.
	Alone bool
}

// HTML writes one page that needs nothing else.
func (r Report) HTML(w io.Writer) error {
	digest := sha256.Sum256([]byte(script))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"rows":   Comparison.rows,
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"digest": func() string { return base64.StdEncoding.EncodeToString(digest[:]) },
	}).Parse(pageText)).Execute(w, r)
}

func (c Comparison) rows() []*row {
	if c.before == nil {
		return nil
	}
	before, after := map[string][]Change{}, map[string][]Change{}
	for _, change := range c.WorstFirst() {
		before[change.Before] = append(before[change.Before], change)
		after[change.After] = append(after[change.After], change)
	}
	var build func(path schemas.Path, a, b *schemas.Node) *row
	build = func(path schemas.Path, a, b *schemas.Node) *row {
		r := &row{Before: newCell(path, a, before), After: newCell(path, b, after)}
		a, b = cmp.Or(a, &schemas.Node{}), cmp.Or(b, &schemas.Node{})
		if a.Items != nil || b.Items != nil {
			r.Children = append(r.Children, build(path.Each(), a.Items, b.Items))
		}
		for _, name := range sets.List(sets.KeySet(a.Fields).Union(sets.KeySet(b.Fields))) {
			if len(path) > 0 || name != "apiVersion" && name != "kind" && name != "metadata" {
				r.Children = append(r.Children, build(path.Child(name), a.Fields[name], b.Fields[name]))
			}
		}
		r.Open = slices.ContainsFunc(r.Children, func(child *row) bool {
			return child.Open || child.Before.changed() || child.After.changed()
		})
		return r
	}
	rows := build(nil, c.before.Root, c.after.Root).Children
	for _, text := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if path, _ := schemas.ParsePath(text); len(path) > 0 && path[0].Name == "metadata" {
			rows = append(rows, build(path, c.before.Root.Find(path), c.after.Root.Find(path)))
		}
	}
	return rows
}

func (c *cell) changed() bool { return c != nil && c.Class != "" }

func newCell(path schemas.Path, node *schemas.Node, changes map[string][]Change) *cell {
	if node == nil || len(path) == 0 {
		return nil
	}
	c := &cell{
		Name: path[len(path)-1:].String(), Path: path.String(), Type: string(node.Type),
		Description: node.Structural.Description,
	}
	if own := changes[c.Path]; own != nil {
		c.Class, c.Alone = own[0].Class, own[0].Before == "" || own[0].After == ""
	}
	return c
}
