package digest

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// Index finds the items of a list by their digests.
type Index struct {
	d                     *Digester
	items                 *plan.Field
	members               []rawjson.Member
	likes, contents, wide table
	twins                 []string // at the first position of identical items, once it is known
}

// Index returns that of a list. It is valid until the next call.
func (d *Digester) Index(items *plan.Field, list *rawjson.Value) *Index {
	x := &d.index
	x.d, x.items, x.members, x.twins = d, items, list.Members(), x.twins[:0]
	x.likes.fill(x.members, func(v *rawjson.Value) string { return d.identity(items.Identity, items, v) })
	if items.WideKeys != nil {
		x.wide.fill(x.members, func(v *rawjson.Value) string { return d.identity(items.WideKeys, items, v) })
	}
	return x
}

// Selector names the item at a position.
func (x *Index) Selector(i int) kept.Selector {
	like := x.likes.of[i]
	if _, unique := x.only(like); !unique {
		like = ""
	} else if x.items.Keyed {
		return kept.Selector{Key: like}
	}
	x.readContents()
	return kept.Selector{Index: i, Content: x.contents.of[i], Like: like, Twins: x.twinsOf(x.contents.of[i])}
}

// Find returns the position of the item that a selector names, unless that is uncertain.
func (x *Index) Find(s kept.Selector) (int, bool) {
	if s.Key != "" && x.items.WideKeys != nil {
		return x.wide.first(s.Key)
	}
	if s.Content == "" {
		return x.only(s.Key)
	}
	x.readContents()
	stayed := s.Index < len(x.members) && x.contents.of[s.Index] == s.Content
	position, alone := x.contents.first(s.Content)
	switch {
	case s.Index < len(x.members) && !stayed && x.wasFilled(s):
		return s.Index, true
	case s.Twins != "":
		return s.Index, stayed && s.Twins == x.twinsOf(s.Content)
	case alone:
		return position, true
	case stayed:
		return s.Index, true
	}
	return x.only(s.Like)
}

// CertainlyGone reports whether an item that wasn't found was deleted, and not merely lost from sight.
func (x *Index) CertainlyGone(s kept.Selector) bool {
	position, _ := x.likes.first(s.Key)
	return len(x.members) == 0 || s.Key != "" && position < 0
}

// readContents digests whole items, which a list with keys seldom needs.
func (x *Index) readContents() {
	if len(x.twins) == 0 {
		x.contents.fill(x.members, func(v *rawjson.Value) string { return x.d.content(x.items, v) })
		x.twins = append(x.twins, make([]string, len(x.members))...)
	}
}

// twinsOf digests the positions of the items with some content, if there are several.
func (x *Index) twinsOf(content string) string {
	first, alone := x.contents.first(content)
	if first < 0 || alone {
		return ""
	}
	if d := x.d; x.twins[first] == "" {
		d.Scratch = d.Scratch[:0]
		for position := first; position >= 0; position = x.contents.next[position] {
			d.Scratch = append(strconv.AppendInt(d.Scratch, int64(position), 10), ',')
		}
		x.twins[first] = d.Of(d.Scratch)
	}
	return x.twins[first]
}

// only returns the position of the one item with a likeness.
func (x *Index) only(like string) (int, bool) {
	position, alone := x.likes.first(like)
	return position, alone && like != ""
}

// wasFilled reports whether the item at a selector's position had its content before defaults that a digest sees.
func (x *Index) wasFilled(s kept.Selector) bool {
	fills := x.items.Fills
	had := func(was *rawjson.Value) bool { return was != nil && x.d.content(x.items, was) == s.Content }
	return fills != nil && fills.Unseen &&
		slices.ContainsFunc(x.d.unfilled(fills, x.items, x.members[s.Index].Value), had)
}

// table holds a digest for each item. Unlike a map, it is refilled without allocating.
type table struct {
	of     []string
	firsts []int // by hash: one more than the first position with a digest
	next   []int // the next position with the same one, or -1
}

var seed = maphash.MakeSeed()

func (t *table) fill(members []rawjson.Member, digest func(*rawjson.Value) string) {
	n := len(members)
	t.of, t.next = append(t.of[:0], make([]string, n)...), append(t.next[:0], make([]int, n)...)
	t.firsts = append(t.firsts[:0], make([]int, 2<<bits.Len(uint(n)))...)
	for i, m := range slices.Backward(members) {
		t.of[i] = digest(m.Value)
		place := t.place(t.of[i])
		t.next[i], *place = *place-1, i+1
	}
}

func (t *table) place(digest string) *int {
	for i := maphash.String(seed, digest); ; i++ {
		if place := &t.firsts[i&uint64(len(t.firsts)-1)]; *place == 0 || t.of[*place-1] == digest {
			return place
		}
	}
}

// first returns the first position with a digest, or -1, and whether it is the only one.
func (t *table) first(digest string) (position int, alone bool) {
	position = *t.place(digest) - 1
	return position, position >= 0 && t.next[position] < 0
}
