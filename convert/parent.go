package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// convertParent writes no counterpart for an object with fields: it comes to be when
// a field is put or kept in it. So a parent that a move leaves empty is never made.
func (r *run) convertParent(s *scope, f *field, v *rawjson.Value) {
	if f.peer != nil && f.peer.role == parent && r.convertParentWhole(s, f, v) {
		return
	}
	isObject, owner := v.Kind() == rawjson.Object, f.ownedSplit()
	switch {
	case owner != nil && (isObject || v.Kind() == rawjson.Null && f.peer.nullable() == f.nullable()):
		r.convertJoin(s, owner, v)
	case owner != nil:
		text, _ := r.replacement(s, s.pending.at(owner.text.path), owner.text.writes)
		r.put(s, owner.text, text)
		r.convertBlank(s, f, v)
	case v.Len() == 0 || !isObject:
		r.convertBlank(s, f, v)
	default:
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
	if f.dependents != nil && r.needsPin(f) {
		s.pinned = append(s.pinned, f)
	}
	for _, m := range v.Members() {
		switch child := f.member(m.Name); {
		case child != nil:
			r.convertField(s, child, m.Value)
		case f.unknownTo != nil && f.unknownTo.children[m.Name] == nil:
			r.openObject(s, f.unknownTo).Append(m.Name, m.Value)
		default:
			r.hideUnknown(s, f, m)
		}
	}
}

// convertParentWhole reports whether an object could be copied unread, or stands for
// a null that was kept: the API server may have filled in a default since.
func (r *run) convertParentWhole(s *scope, f *field, v *rawjson.Value) bool {
	p := s.pending.at(f.peer.path)
	if p.empty() {
		if f.verbatim && v.Kind() != rawjson.Null {
			r.put(s, f.peer, v)
			return true
		}
		return false
	}
	p.entries = p.here()
	if p.empty() || p.entries[0].anchor >= p.depth || f.vacates || f.peer.vacates {
		return false
	}
	kept, found := r.replacement(s, p, f.peer.writes)
	if r.put(s, f.peer, kept); found && !rawjson.Equal(kept, v) {
		r.keep(s, f, v, f.writes)
	}
	return found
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
	switch {
	case f.emptiedByApply(v):
		r.put(s, f.peer, emptyObject)
	case v.Kind() == rawjson.Object || v.Kind() == rawjson.Null && carriesNull(f, f.peer):
		r.put(s, f.peer, v)
	}
}

// emptiedByApply reports whether a null must become an empty container. If f had only what its counterpart can't
// show, that was empty before, and a null would be a change to its manager.
func (f *field) emptiedByApply(v *rawjson.Value) bool {
	return v != nil && isPruned(f, v) && !f.verbatim && f.keep
}

// keepUnwritten keeps the blank parents that have no counterpart in the output. That can add their anchors to it.
func (r *run) keepUnwritten(s *scope) {
	for _, f := range s.blanks {
		if f.peer == nil || s.out.At(f.peer.path) == nil {
			r.keep(s, f, s.in.At(f.path), nil)
			s.amended = append(s.amended, f)
		}
	}
}

// keepRest keeps what only the whole output of a scope can tell the need for.
func (r *run) keepRest(s *scope, firstKept int) {
	r.keepUnwritten(s)
	for _, g := range s.root.groups {
		r.keepGroup(s, g)
	}
	if s.root.unproven || s.inDoubt() || slices.ContainsFunc(s.blanks, s.touched) {
		for r.checkParents(s, firstKept) {
		}
	}
	for _, f := range s.pinned {
		r.pin(s, f)
	}
}

// touched reports whether the counterpart of a blank parent is anything else than that blank.
func (s *scope) touched(f *field) bool {
	v := s.in.At(f.path)
	return !slices.Contains(s.amended, f) && (s.out.At(f.peer.path) != v || v.Kind() != rawjson.Object && !carriesNull(f.peer, f))
}

// keepPresent keeps what f is when it has no fields, for as long as its own counterpart exists.
func (r *run) keepPresent(f *field, blank *rawjson.Value) {
	if f.keep && !r.plain {
		r.record(entry{value: blank, anchor: len(r.path) + len(f.path)}, f.path...)
	}
}
