package convert

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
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
	if other := items.parent.peer; paths == nil && items.parent.role == collection {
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
	if !f.is(schemas.List) || f.role != collection && !f.unpacked() {
		return
	}
	f.items.identity = listKeys(f.items)
	if f.items.keyed = f.items.identity != nil; !f.items.keyed {
		f.items.identity = namingFields(f.items)
	} else if parts := splitKeys(f); parts != nil {
		f.items.identity, f.items.wideKeys, f.items.keyed = parts, f.items.identity, false
	}
}

// splitKeys returns the paths of a list's keys, if some key of the other version is split into an object with more fields.
func splitKeys(list *field) (paths [][]string) {
	if list.node.Structural.XListMapKeys != nil {
		return nil
	}
	wide := false
	for _, key := range list.peer.node.Structural.XListMapKeys {
		f := list.peer.items.children[key]
		if f.split == nil || len(f.split.parts) == len(f.peer.children) {
			paths = append(paths, f.peer.path)
			continue
		}
		wide = true
		for _, part := range f.split.parts {
			paths = append(paths, part.path)
		}
	}
	if !wide {
		return nil
	}
	return paths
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
	return r.digestOf(items.identity, items, v)
}

func (r *run) digestOf(identity [][]string, items *field, v *rawjson.Value) string {
	r.scratch = r.scratch[:0]
	for _, path := range identity {
		r.appendIdentity(items, v, path)
		r.scratch = append(r.scratch, ';')
	}
	if len(r.scratch) == len(identity) {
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
		r.appendIdentity(f.member(path[0]), v.Get(path[0]), path[1:])
	}
}
