package rewrite

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// part is a field or an item of the new document, with the entry that it comes from, if any.
type part struct {
	name     string
	value    *rawjson.Value
	from     *entry
	children []*part
	// notes are comments to put above it, and noted says that it or some part below has any.
	notes []string
	noted bool
	// inline says to write it on one line, if it is new.
	inline bool
	// place is the line and column by which it is sorted among the fields of its parent.
	place [2]int
}

// scope is the resource or the item within which fields move.
type scope struct {
	origins Origins
	path    schemas.Path // of the part at hand, from its resource
	root    *entry       // the old resource or item
}

func (o Options) match(p *part, s scope, at []string) {
	if p.from != nil {
		start := cmp.Or(p.from.key, p.from.node)
		p.from.used, p.place = true, [2]int{start.Line, start.Column}
		if rawjson.Equal(p.from.value, p.value) {
			s = scope{}
			o.Origins = nil
		}
		if o.Origins != nil && s.origins == nil && p.value.Get("kind") != nil {
			s = scope{origins: o.Origins(p.from.value, p.value), root: p.from}
		}
	}
	p.notes = o.Notes[strings.Join(at, "/")]
	p.noted = p.notes != nil
	var items []*entry
	if p.from != nil && (p.value.Kind() == rawjson.Array || p.from.value.Kind() == rawjson.Array) {
		items = pairItems(p.from.children, p.value)
	}
	for i, m := range p.value.Members() {
		child, inner := &part{name: m.Name, value: m.Value, inline: o.Inline != "" && p.name == o.Inline}, s
		isItem := p.value.Kind() == rawjson.Array || items != nil && s.origins == nil || s.origins.has(s.path.Each())
		if isItem {
			child.from = p.from.child(m.Name)
			if items != nil {
				child.from = items[i]
			}
			inner.path, inner.root = s.path.Each(), child.from
		} else {
			inner.path = s.path.Child(m.Name)
			child.from = inner.find(p.from, m.Name)
		}
		o.match(child, inner, append(slices.Clip(at), cmp.Or(m.Name, strconv.Itoa(i))))
		p.children, p.noted = append(p.children, child), p.noted || child.noted
	}
	if p.value.Kind() == rawjson.Object {
		p.arrange()
	}
}

// find returns the entry that the field at s.path comes from.
func (s scope) find(parent *entry, name string) *entry {
	sources, known := s.origins[s.path.String()]
	if !known {
		if e := parent.child(name); e != nil && !e.used {
			return e
		}
	}
	for _, source := range sources {
		e := s.root
		for _, segment := range source[lastEach(source)+1:] {
			e = e.child(segment.Name)
		}
		if e != nil && !e.used {
			return e
		}
	}
	return nil
}

func lastEach(path schemas.Path) int {
	i := len(path) - 1
	for i >= 0 && !path[i].Each {
		i--
	}
	return i
}

// arrange puts each field where its source stood, a new parent where its first field did, and the rest last.
func (p *part) arrange() {
	byPlace := func(a, b *part) int { return slices.Compare(a.place[:], b.place[:]) }
	for _, child := range p.children {
		if child.place == [2]int{} {
			child.place = [2]int{math.MaxInt}
		}
	}
	slices.SortStableFunc(p.children, byPlace)
	if p.from == nil && p.children != nil {
		p.place = p.children[0].place
	}
}
