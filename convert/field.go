package convert

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// role says what a conversion does with a field.
type role uint8

const (
	hidden     role = iota // has no counterpart, so it is kept
	parent                 // an object whose fields go one by one; it may have no counterpart itself
	leaf                   // converted as a whole
	collection             // a list or map whose items go one by one
	part                   // converted along with the object that holds it
)

// field is a field of one version, as one step sees it. The plan of a step is two
// trees of fields, joined by their peers, and it runs the same way up and down.
//
// The root of a resource and each item of a collection start a scope. No rule
// crosses from one scope to another, so a path within one is only field names.
type field struct {
	node     *schemas.Node
	parent   *field
	scope    *field   // the root of its scope
	path     []string // from there
	children map[string]*field
	lookup   lookup // of the children, where they are often needed
	items    *field

	role  role
	peer  *field
	rule  *rule // the rule that names it
	codec codec // of a leaf; nil copies
	// unpack gives the whole of a value that f may show only a part of, from its peer's.
	unpack codec
	// holdsOne marks a list whose first item is its peer's value.
	holdsOne bool

	// unknownTo takes the members that the schema doesn't declare. Without it they are kept.
	unknownTo *field
	// vacates says that some field moves out of it.
	vacates bool
	// fillsLeave says that a default may fill it, and then move out of it.
	fillsLeave bool
	// dependents are the anchors, in steps behind this one, that need it to come back. depends marks those.
	dependents []*field
	depends    bool

	loose     bool     // it has fields that its version's schema lacks: its peer's, or those of the object that it is like
	verbatim  bool     // the peer takes its bytes unread
	keep      bool     // false lets go of what the peer can't express
	mixedKeep bool     // keep differs somewhere below
	mentioned bool     // a rule that didn't compile, or an alias, names it
	anchor    *field   // the parent whose counterpart must exist for a kept value to return; nil is the scope
	writes    []*field // the other version's fields that guard its kept value

	// differing, on some items, are the names without which one is copied unread.
	differing *rawjson.Names

	// unmentioned says that it needs a rule and has none, and rival is then the field of its name that differs.
	unmentioned bool
	rival       *field

	enum     map[string]bool  // the canonical text of its members
	defaults []*rawjson.Value // what it may hold, with no edit, after it was left absent
	fills    *fills           // all that defaults may add to it, or nil
	identity [][]string       // on the items of a collection: the paths that tell them apart
	wideKeys [][]string       // where identity is the parts of keys: the objects that hold those, which `key` digests
	keyed    bool             // identity is the list's keys

	group  *group   // on its fields
	groups []*group // on the root of a scope
	// keys are the labels or annotations that rules name, on their map, and isKey marks those.
	keys  map[string]*field
	isKey bool
	// unproven, on the root of a scope, says that its parents may not come back as they were.
	unproven bool
	// doubts, on the root of a scope, are the parents by which to tell that for one object.
	doubts []*field
	// recurs marks a collection whose items are like an outer one's, which they then are.
	recurs bool

	split   *split        // on the string
	joins   []*split      // on the object of the parts
	keyBy   *keyBy        // on the list and on the map
	alias   *aliasGroup   // on the sources and on the target
	aliases []*aliasGroup // on the root of a scope
}

func newFields(node *schemas.Node) *field {
	return newField(node, nil, nil)
}

func newField(node *schemas.Node, above *field, path []string) *field {
	f := &field{node: node, parent: above, path: path, enum: enumOf(node)}
	if f.scope = f; len(path) > 0 {
		f.scope = above.scope
	}
	if node.Items != nil {
		f.items = newField(node.Items, f, nil)
	}
	if len(node.Fields) > 0 {
		f.children = make(map[string]*field, len(node.Fields))
	}
	for name, child := range node.Fields {
		f.children[name] = newField(child, f, append(slices.Clip(path), name))
	}
	return f
}

// isResourceField reports whether a field at an object's root is Kubernetes' and not the schema author's.
func isResourceField(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

func (f *field) name() string { return f.path[len(f.path)-1] }

// fullPath is the path from the root of the resource.
func (f *field) fullPath() schemas.Path {
	switch {
	case f.parent == nil:
		return nil
	case f.scope == f:
		return f.parent.fullPath().Each()
	}
	return f.parent.fullPath().Child(f.name())
}

func (f *field) String() string { return f.fullPath().String() }

// child returns the schema of a member, or nil where there is none. f may be nil.
func (f *field) child(name string) *field {
	switch {
	case f == nil:
		return nil
	case f.items != nil:
		return f.items
	}
	return f.member(name)
}

// below returns the children and the items, in a fixed order.
func (f *field) below() []*field {
	switch {
	case f.recurs:
		return nil
	case f.keys != nil:
		return slices.SortedFunc(maps.Values(f.keys), func(a, b *field) int { return cmp.Compare(a.name(), b.name()) })
	case f.items != nil:
		return []*field{f.items}
	}
	fields := make([]*field, 0, len(f.children))
	for _, name := range f.node.FieldNames() {
		fields = append(fields, f.children[name])
	}
	return fields
}

// walk visits f and all below it, parents first.
func (f *field) walk(visit func(*field)) {
	visit(f)
	for _, child := range f.below() {
		child.walk(visit)
	}
}

// findBelow returns the first field below f that matches, or nil.
func (f *field) findBelow(matches func(*field) bool) *field {
	for _, child := range f.below() {
		if matches(child) {
			return child
		}
		if found := child.findBelow(matches); found != nil {
			return found
		}
	}
	return nil
}

// within reports whether f is ancestor or lies below it.
func (f *field) within(ancestor *field) bool {
	for f != nil && f != ancestor {
		f = f.parent
	}
	return f != nil
}

// collections returns the lists and maps that f lies in, outermost first.
func (f *field) collections() []*field {
	if holder := f.scope.parent; holder != nil {
		return append(holder.collections(), holder)
	}
	return nil
}

func (f *field) is(t schemas.Type) bool { return f.node.Type == t }

func (f *field) nullable() bool { return f.node.Structural.Nullable }

// containerKind is the JSON kind of a field that has members.
func (f *field) containerKind() rawjson.Kind {
	if f.is(schemas.List) {
		return rawjson.Array
	}
	return rawjson.Object
}
