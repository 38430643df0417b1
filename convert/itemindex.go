package convert

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/internal/rawjson"
)

// itemIndex finds the items of a list by their digests. A run has one, which serves one list at a time.
type itemIndex struct {
	run            *run
	items          *field
	members        []rawjson.Member
	likes, content digests
	twins          []string // at the first position of identical items, once it is known
}

// digests holds one for each item.
type digests struct {
	of     []string
	sorted []int // the positions, by digest and then in order
}

func (d *digests) fill(members []rawjson.Member, digest func(*rawjson.Value) string) {
	d.of, d.sorted = d.of[:0], d.sorted[:0]
	for i, m := range members {
		d.of, d.sorted = append(d.of, digest(m.Value)), append(d.sorted, i)
	}
	slices.SortFunc(d.sorted, func(a, b int) int { return cmp.Or(strings.Compare(d.of[a], d.of[b]), a-b) })
}

// positions returns those of the items that have a digest.
func (d *digests) positions(digest string) []int {
	rest := d.sorted[sort.Search(len(d.sorted), func(i int) bool { return d.of[d.sorted[i]] >= digest }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return d.of[rest[i]] != digest })]
}

func (r *run) indexItems(items *field, members []rawjson.Member) *itemIndex {
	x := &r.index
	x.run, x.items, x.members, x.twins = r, items, members, x.twins[:0]
	x.likes.fill(members, func(v *rawjson.Value) string { return r.likeness(items, v) })
	return x
}

// readContents digests whole items, which a list with keys seldom needs.
func (x *itemIndex) readContents() {
	if len(x.twins) == 0 {
		x.content.fill(x.members, func(v *rawjson.Value) string { return x.run.contentDigest(x.items, v) })
		x.twins = append(x.twins, make([]string, len(x.members))...)
	}
}

// twinsAt digests the positions of identical items, if there are several.
func (x *itemIndex) twinsAt(positions []int) string {
	if len(positions) < 2 {
		return ""
	}
	if r := x.run; x.twins[positions[0]] == "" {
		r.scratch = r.scratch[:0]
		for _, position := range positions {
			r.scratch = append(strconv.AppendInt(r.scratch, int64(position), 10), ',')
		}
		x.twins[positions[0]] = r.digest(r.scratch)
	}
	return x.twins[positions[0]]
}

// only returns the position of the one item with a likeness.
func (x *itemIndex) only(like string) (int, bool) {
	if positions := x.likes.positions(like); len(positions) == 1 && like != "" {
		return positions[0], true
	}
	return 0, false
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
	if twins := x.twinsAt(x.content.positions(x.content.of[i])); twins != "" {
		text = append(append(text, `","twins":"`...), twins...)
	}
	return x.run.arena.Copy(append(text, `"}`...))
}

// find returns the position of the item that a selector names, unless that is uncertain.
func (x *itemIndex) find(selector element) (int, bool) {
	like := selector.value.Get("key").Text()
	if content := selector.value.Get("content").Text(); content != "" {
		x.readContents()
		same := x.content.positions(content)
		_, stayed := slices.BinarySearch(same, selector.index)
		if twins := selector.value.Get("twins").Text(); twins != "" {
			return selector.index, stayed && twins == x.twinsAt(same)
		}
		if len(same) == 1 {
			return same[0], true
		}
		if stayed {
			return selector.index, true
		}
		like = selector.value.Get("like").Text()
	}
	return x.only(like)
}

// certainlyGone reports whether an item that wasn't found was deleted, and not merely lost from sight.
func (x *itemIndex) certainlyGone(selector element) bool {
	key := selector.value.Get("key").Text()
	return len(x.members) == 0 || key != "" && len(x.likes.positions(key)) == 0
}
