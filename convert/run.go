package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// run is the working memory of one conversion. It is reused.
type run struct {
	arena  rawjson.Arena
	report Report
	hop    *hop
	// plain is set while the rules run alone, keeping and counting nothing, to see what would come back.
	plain bool

	path        []element // from the root to the scope being converted, in the source version
	elements    []element // backs the paths of entries
	kept        []entry   // made by this conversion
	found       []entry   // read from the annotations
	live        []entry
	items       []item
	records     []record
	annotations []rawjson.Member
	text        []byte
	scratch     []byte
}

// scope is the conversion of a resource or of one item.
type scope struct {
	root, target *field
	in, out      *rawjson.Value
	pending      pending  // the target version's kept values within it
	blanks       []*field // parents that were empty, null or of the wrong type
	skip         []*field // settled by an alias
}

// convertScope returns the converted scope, or nil if the target can express none of it.
func (r *run) convertScope(s *scope) *rawjson.Value {
	firstKept := len(r.kept)
	for _, group := range s.root.aliases {
		r.convertAliases(s, group)
	}
	r.convertField(s, s.root, s.in)
	r.restoreHidden(s)
	r.keepBlanks(s)
	// Guards come last, as they describe the output as it ends up.
	for i := firstKept; i < len(r.kept); i++ {
		if e := &r.kept[i]; e.guardedBy != nil {
			e.guard, e.guardedBy = r.guard(e.guardedBy, s.out), nil
		}
	}
	return s.out
}

func (r *run) convertField(s *scope, f *field, v *rawjson.Value) {
	if f.alias != nil && slices.Contains(s.skip, f) {
		return
	}
	switch {
	case f.role == part:
	case f.role == hidden:
		r.hide(s, f, v)
	case f.split != nil:
		r.convertSplit(s, f.split, v)
	case f.role == parent:
		r.convertParent(s, f, v)
	default:
		r.convertMapped(s, f, v)
	}
}

func (r *run) put(s *scope, f *field, v *rawjson.Value) {
	if v != nil {
		s.out = r.arena.Set(s.out, f.path, v)
	}
}

// convertMapped converts a leaf or a collection. It keeps the value if the way back would give another.
func (r *run) convertMapped(s *scope, f *field, v *rawjson.Value) {
	pending := s.pending.at(f.peer.path)
	out, restored := r.replacement(s, pending, f.peer.writes)
	if !restored {
		out = r.translate(f, v, pending)
	}
	r.put(s, f.peer, out)

	switch {
	case out == nil:
		r.leaveOut(s, f, v)
	case r.plain:
	case !restored && v.Kind() == rawjson.Null:
		if out.Kind() == rawjson.Null && !carriesNull(f.peer, f) {
			r.keep(s, f, v, f.writes)
		}
	case !restored && (f.verbatim || f.role == collection):
	case !rawjson.Equal(r.translatePlain(f.peer, out), v):
		r.keep(s, f, v, f.writes)
	}
}

// carriesNull reports whether a null may go from one field to another. The API
// server prunes one that isn't nullable, so it can only be what an apply left behind.
func carriesNull(from, to *field) bool { return to.nullable() || !from.nullable() }

// translate gives the peer's form of v, or nil if it has none.
func (r *run) translate(f *field, v *rawjson.Value, p pending) *rawjson.Value {
	switch {
	case v == nil:
		return nil
	case v.Kind() == rawjson.Null:
		if f.role == collection && !p.empty() {
			if items := r.convertItems(f, v, p); items.Len() > 0 {
				return items
			}
		}
		if carriesNull(f, f.peer) {
			return v
		}
		return nil
	case f.verbatim && (f.role == leaf || p.empty()):
		return v
	case f.role == collection:
		if v.Kind() != f.containerKind() {
			return nil
		}
		return r.convertItems(f, v, p)
	case f.codec != nil:
		v = f.codec(r, v)
	}
	if v == nil || !r.fits(f.peer, v) {
		return nil
	}
	return v
}

func (r *run) translatePlain(f *field, v *rawjson.Value) *rawjson.Value {
	was := r.plain
	r.plain = true
	v = r.translate(f, v, pending{})
	r.plain = was
	return v
}

// convertPlain converts a scope by the rules alone.
func (r *run) convertPlain(root, target *field, in *rawjson.Value) *rawjson.Value {
	was := r.plain
	r.plain = true
	out := r.convertScope(&scope{root: root, target: target, in: in})
	r.plain = was
	return out
}

// convertParent writes no counterpart for an object with fields: it comes to be when
// a field is put or kept in it. So a parent that a move leaves empty is never made.
func (r *run) convertParent(s *scope, f *field, v *rawjson.Value) {
	isObject := v.Kind() == rawjson.Object
	if f.verbatim && v.Kind() != rawjson.Null && s.pending.at(f.peer.path).empty() {
		r.put(s, f.peer, v)
		return
	}
	if f.ownedSplit() != nil && (isObject || v.Kind() == rawjson.Null && f.peer.nullable() == f.nullable()) {
		r.convertJoin(s, f.ownedSplit(), v)
	} else if !isObject || v.Len() == 0 {
		r.convertBlank(s, f, v)
	} else {
		if f == s.root && f.peer != nil { // an item stays, even with nothing in it but its key
			r.openObject(s, f.peer)
		}
		for _, join := range f.joins {
			r.convertJoin(s, join, v)
		}
	}
	if !isObject {
		return
	}
	for _, m := range v.Members() {
		if child := f.children[m.Name]; child != nil {
			r.convertField(s, child, m.Value)
		} else if f.passesUnknown(m.Name) {
			r.openObject(s, f.peer).Append(m.Name, m.Value)
		} else {
			r.hideUnknown(s, f, m)
		}
	}
}

func (f *field) passesUnknown(name string) bool {
	return f.verbatim || f.peer != nil && f.peer.is(schemas.Object) && f.peer.node.KeepsUnknown() &&
		f.node.KeepsUnknown() && f.peer.children[name] == nil
}

// openObject returns the output's object for f, and makes it if need be.
func (r *run) openObject(s *scope, f *field) *rawjson.Value {
	object := r.arena.Editable(s.out.At(f.path))
	r.put(s, f, object)
	return object
}

func (r *run) convertBlank(s *scope, f *field, v *rawjson.Value) {
	s.blanks = append(s.blanks, f)
	if f.peer == nil || f.peer.role != parent || s.out.At(f.peer.path) != nil {
		return
	}
	if v.Kind() == rawjson.Object || v.Kind() == rawjson.Null && carriesNull(f, f.peer) {
		r.put(s, f.peer, v)
	}
}

// keepBlanks keeps each blank parent that the way back wouldn't give.
func (r *run) keepBlanks(s *scope) {
	var back *rawjson.Value
	for _, f := range s.blanks {
		v := s.in.At(f.path)
		if f.peer == nil || s.out.At(f.peer.path) == nil {
			r.keep(s, f, v, nil)
			continue
		}
		if r.plain || s.out.At(f.peer.path) == v && (v.Kind() == rawjson.Object || carriesNull(f.peer, f)) {
			continue
		}
		if back == nil {
			back = r.convertPlain(s.target, s.root, s.out)
		}
		got := back.At(f.path)
		// A null that apply left above kept values must become {}: once pruned, it would read as their deletion.
		leftByApply := v.Kind() == rawjson.Null && !f.nullable() && got.Kind() == rawjson.Object && !s.pending.at(f.peer.path).empty()
		// Values that were restored into it, and that today's rules can express, come back by themselves.
		refilled := got.Kind() == rawjson.Object && got.Len() > 0 && len(s.skip) == 0
		if !leftByApply && !refilled && !rawjson.Equal(got, v) && f.keep {
			r.record(entry{value: v, anchor: len(r.path) + len(f.path)}, f.path...)
		}
	}
}
