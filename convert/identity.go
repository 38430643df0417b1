package convert

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/crdferry/ferry/internal/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// A value kept inside a list item names that item as the other version shows it:
//
//	key      a digest of the list's keys, where it has them and no other item shares them
//	content  otherwise, a digest of the whole item
//	like     with content: a digest of the fields that name it, if no other item shares them
//	twins    with content: a digest of the positions of the identical items, if there are any
//	index    with content: its position

// anyItem, in a path of field.identity, stands for every item.
const anyItem = ""

// listKeys returns the paths of the keys of an item, from its own list or else from the other version's.
func listKeys(items *field) (paths [][]string) {
	for _, key := range items.parent.node.Structural.XListMapKeys {
		paths = append(paths, []string{key})
	}
	if other := items.parent.peer; paths == nil && other != nil {
		for _, key := range other.node.Structural.XListMapKeys {
			f := other.items.children[key]
			if f == nil || f.peer == nil {
				return nil
			}
			paths = append(paths, f.peer.path)
		}
	}
	return paths
}

// namingFields returns the paths of what tells the items of an unkeyed list apart:
// the name, or else the required text fields, or else the outermost text fields.
func namingFields(items *field) (paths [][]string) {
	isText := func(f *field) bool { return f != nil && f.is(schemas.String) && f.enum == nil }
	if isText(items.children["name"]) {
		return [][]string{{"kind"}, {"namespace"}, {"name"}}
	}
	if validation := items.node.Structural.ValueValidation; validation != nil {
		for _, name := range slices.Sorted(slices.Values(validation.Required)) {
			if isText(items.children[name]) {
				paths = append(paths, []string{name})
			}
		}
	}
	if paths != nil || !items.is(schemas.Object) {
		return paths
	}
	outermost, base := 0, len(items.fullPath())
	items.walk(func(f *field) {
		if !isText(f) {
			return
		}
		full := f.fullPath()[base:]
		if lists := countEach(full); paths == nil || lists < outermost {
			paths, outermost = nil, lists
		} else if lists > outermost {
			return
		}
		path := make([]string, len(full))
		for i, segment := range full {
			path[i] = segment.Name
		}
		paths = append(paths, path)
	})
	return paths
}

func findIdentity(f *field) {
	if f.role != collection || !f.is(schemas.List) {
		return
	}
	f.items.identity = listKeys(f.items)
	if f.items.keyed = f.items.identity != nil; !f.items.keyed {
		f.items.identity = namingFields(f.items)
	}
}

// declareIdentities gives lists with no keys the fields that their rules name.
func (l *linker) declareIdentities(rules []*rule) {
	for _, r := range rules {
		if r.Identity == nil || r.broken {
			continue
		}
		list := l.from.find(r.fromPath)
		if list.role != collection || !list.is(schemas.List) || !list.peer.is(schemas.List) {
			l.misfit(r, "identity", list, l.to.find(r.toPath), "identity is for two lists whose items convert one by one")
			continue
		}
		var own, other [][]string
		for i, text := range r.Identity {
			at := r.at.Child("identity").Index(i)
			path := schemas.ReadPath(text, at, l.problems)
			if f := (side{root: list.items}).find(path); f != nil && f.peer != nil && !path.HasEach() {
				own, other = append(own, f.path), append(other, f.peer.path)
			} else if path != nil {
				l.problems.AddDrift(at, fmt.Sprintf("the items of %s have no field %s with a counterpart", list, path), "name a field that both versions have")
			}
		}
		if own != nil && !list.items.keyed {
			list.items.identity, list.items.keyed, list.peer.items.identity, list.peer.items.keyed = own, true, other, true
		}
	}
}

// likeness digests the fields that name an item. It is empty if the item has none of them.
func (r *run) likeness(items *field, v *rawjson.Value) string {
	r.scratch = r.scratch[:0]
	for _, path := range items.identity {
		r.appendIdentity(items, v, path)
		r.scratch = append(r.scratch, ';')
	}
	if len(r.scratch) == len(items.identity) {
		return ""
	}
	return r.digest(r.scratch)
}

func (r *run) appendIdentity(f *field, v *rawjson.Value, path []string) {
	switch {
	case f == nil || v == nil:
	case len(path) == 0:
		r.scratch = appendUndefaulted(r.scratch, f, v)
	case path[0] == anyItem:
		for _, m := range v.Sorted() {
			r.scratch = append(r.scratch, m.Name...)
			r.appendIdentity(f.items, m.Value, path[1:])
		}
	default:
		r.appendIdentity(f.children[path[0]], v.Get(path[0]), path[1:])
	}
}

// itemIndex finds the items of a list by their digests.
type itemIndex struct {
	run       *run
	items     *field
	members   []rawjson.Member
	likeness  []string
	byLike    map[string]int // the position, or -1 where several share it
	contents  []string
	byContent map[string][]int
	twins     map[string]string // by content
}

func (r *run) indexItems(items *field, members []rawjson.Member) *itemIndex {
	x := &itemIndex{run: r, items: items, members: members, likeness: make([]string, len(members)), byLike: make(map[string]int, len(members))}
	for i, m := range members {
		like := r.likeness(items, m.Value)
		x.likeness[i] = like
		if _, shared := x.byLike[like]; shared || like == "" {
			x.byLike[like] = -1
		} else {
			x.byLike[like] = i
		}
	}
	return x
}

// readContents digests whole items, which a list with keys seldom needs.
func (x *itemIndex) readContents() {
	if x.contents != nil {
		return
	}
	r := x.run
	x.contents, x.byContent, x.twins = make([]string, len(x.members)), map[string][]int{}, map[string]string{}
	for i, m := range x.members {
		content := r.contentDigest(x.items, m.Value)
		x.contents[i], x.byContent[content] = content, append(x.byContent[content], i)
	}
	for content, positions := range x.byContent {
		if len(positions) > 1 {
			r.scratch = r.scratch[:0]
			for _, position := range positions {
				r.scratch = append(strconv.AppendInt(r.scratch, int64(position), 10), ',')
			}
			x.twins[content] = r.digest(r.scratch)
		}
	}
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
	like := x.likeness[i]
	unique := x.byLike[like] == i
	if unique && x.items.keyed {
		return `{"key":"` + like + `"}`
	}
	x.readContents()
	text := `{"index":` + strconv.Itoa(i) + `,"content":"` + x.contents[i]
	if unique {
		text += `","like":"` + like
	}
	if twins := x.twins[x.contents[i]]; twins != "" {
		text += `","twins":"` + twins
	}
	return text + `"}`
}

// find returns the position of the item that a selector names, unless that is uncertain.
func (x *itemIndex) find(selector element) (int, bool) {
	like := selector.value.Get("key").Text()
	if content := selector.value.Get("content").Text(); content != "" {
		x.readContents()
		same := x.byContent[content]
		_, stayed := slices.BinarySearch(same, selector.index)
		if twins := selector.value.Get("twins").Text(); twins != "" {
			return selector.index, stayed && twins == x.twins[content]
		}
		if len(same) == 1 {
			return same[0], true
		}
		if stayed {
			return selector.index, true
		}
		like = selector.value.Get("like").Text()
	}
	position, found := x.byLike[like]
	return position, found && position >= 0
}

// certainlyGone reports whether an item that wasn't found was deleted, and not merely lost from sight.
func (x *itemIndex) certainlyGone(selector element) bool {
	key := selector.value.Get("key").Text()
	_, exists := x.byLike[key]
	return len(x.members) == 0 || key != "" && !exists
}
