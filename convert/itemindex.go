package convert

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// itemIndex finds the items of a list by their digests. A run has one, which serves one list at a time.
type itemIndex struct {
	run            *run
	items          *field
	members        []rawjson.Member
	likes, content digests
	wide           digests
	twins          []string // at the first position of identical items, once it is known
}

// digests holds one for each item, in a table that unlike a map is refilled without allocating.
type digests struct {
	of     []string
	firsts []int // by hash: one more than the first position with a digest
	next   []int // the next position with the same one, or -1
}

var seed = maphash.MakeSeed()

func (d *digests) fill(members []rawjson.Member, digest func(*rawjson.Value) string) {
	n := len(members)
	d.of, d.next = append(d.of[:0], make([]string, n)...), append(d.next[:0], make([]int, n)...)
	d.firsts = append(d.firsts[:0], make([]int, 2<<bits.Len(uint(n)))...)
	for i, m := range slices.Backward(members) {
		d.of[i] = digest(m.Value)
		place := d.place(d.of[i])
		d.next[i], *place = *place-1, i+1
	}
}

func (d *digests) place(digest string) *int {
	for i := maphash.String(seed, digest); ; i++ {
		if place := &d.firsts[i&uint64(len(d.firsts)-1)]; *place == 0 || d.of[*place-1] == digest {
			return place
		}
	}
}

// first returns the first position with a digest, or -1, and whether it is the only one.
func (d *digests) first(digest string) (position int, alone bool) {
	position = *d.place(digest) - 1
	return position, position >= 0 && d.next[position] < 0
}

func (r *run) indexItems(items *field, members []rawjson.Member) *itemIndex {
	x := &r.index
	x.run, x.items, x.members, x.twins = r, items, members, x.twins[:0]
	x.likes.fill(members, func(v *rawjson.Value) string { return r.likeness(items, v) })
	if items.wideKeys != nil {
		x.wide.fill(members, func(v *rawjson.Value) string { return r.digestOf(items.wideKeys, items, v) })
	}
	return x
}

// readContents digests whole items, which a list with keys seldom needs.
func (x *itemIndex) readContents() {
	if len(x.twins) == 0 {
		x.content.fill(x.members, func(v *rawjson.Value) string { return x.run.contentDigest(x.items, v) })
		x.twins = append(x.twins, make([]string, len(x.members))...)
	}
}

// twinsOf digests the positions of the items with some content, if there are several.
func (x *itemIndex) twinsOf(content string) string {
	first, alone := x.content.first(content)
	if first < 0 || alone {
		return ""
	}
	if r := x.run; x.twins[first] == "" {
		r.scratch = r.scratch[:0]
		for position := first; position >= 0; position = x.content.next[position] {
			r.scratch = append(strconv.AppendInt(r.scratch, int64(position), 10), ',')
		}
		x.twins[first] = r.digest(r.scratch)
	}
	return x.twins[first]
}

// only returns the position of the one item with a likeness.
func (x *itemIndex) only(like string) (int, bool) {
	position, alone := x.likes.first(like)
	return position, alone && like != ""
}

// describeItems names the item in each entry that was made inside one, now that the list is complete.
func (r *run) describeItems(target *field, items []item) {
	var index *itemIndex
	for i, it := range items {
		if it.keptFrom == it.keptTo {
			continue
		}
		if index == nil {
			index = r.indexItems(target, r.collect(rawjson.Array, items).Members())
		}
		selector := index.selector(i)
		for _, e := range r.kept[it.keptFrom:it.keptTo] {
			e.path[len(r.path)].name = selector
		}
	}
}

func (x *itemIndex) selector(i int) string {
	var room [128]byte
	like := x.likes.of[i]
	_, unique := x.only(like)
	if unique && x.items.keyed {
		return x.run.arena.Copy(append(append(append(room[:0], `{"key":"`...), like...), `"}`...))
	}
	x.readContents()
	text := strconv.AppendInt(append(room[:0], `{"index":`...), int64(i), 10)
	text = append(append(text, `,"content":"`...), x.content.of[i]...)
	if unique {
		text = append(append(text, `","like":"`...), like...)
	}
	if twins := x.twinsOf(x.content.of[i]); twins != "" {
		text = append(append(text, `","twins":"`...), twins...)
	}
	return x.run.arena.Copy(append(text, `"}`...))
}

// find returns the position of the item that a selector names, unless that is uncertain.
func (x *itemIndex) find(selector element) (int, bool) {
	like := selector.value.Get("key").Text()
	if like != "" && x.items.wideKeys != nil {
		return x.wide.first(like)
	}
	if content := selector.value.Get("content").Text(); content != "" {
		x.readContents()
		if selector.index < len(x.members) && x.wasFilled(selector.index, content) {
			return selector.index, true
		}
		stayed := selector.index < len(x.members) && x.content.of[selector.index] == content
		if twins := selector.value.Get("twins").Text(); twins != "" {
			return selector.index, stayed && twins == x.twinsOf(content)
		}
		if position, alone := x.content.first(content); alone {
			return position, true
		}
		if stayed {
			return selector.index, true
		}
		like = selector.value.Get("like").Text()
	}
	return x.only(like)
}

// wasFilled reports whether an item had some content before defaults that its digest doesn't leave out.
func (x *itemIndex) wasFilled(position int, content string) bool {
	if x.items.fills == nil || !x.items.fills.unseen || x.content.of[position] == content {
		return false
	}
	return slices.ContainsFunc(x.run.unfilled(x.items.fills, x.items, x.members[position].Value), func(was *rawjson.Value) bool {
		return was != nil && x.run.contentDigest(x.items, was) == content
	})
}

// certainlyGone reports whether an item that wasn't found was deleted, and not merely lost from sight.
func (x *itemIndex) certainlyGone(selector element) bool {
	key := selector.value.Get("key").Text()
	position, _ := x.likes.first(key)
	return len(x.members) == 0 || key != "" && position < 0
}
