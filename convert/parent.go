package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/rawjson"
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
		s.pending.at(owner.text.path).discard()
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
	// On the way back a move may empty the counterpart, after an edit or a default. That
	// must not read as a deletion, to the values that other steps have kept below f.
	if f.peer != nil && f.peer.vacates && (r.carries || v.Len() == 0 && f.peer.vacatesDefault) {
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
	if v.Kind() == rawjson.Object || v.Kind() == rawjson.Null && carriesNull(f, f.peer) {
		r.put(s, f.peer, v)
	}
}

// keepParents keeps the pinned parents, and each blank one that the way back wouldn't give.
func (r *run) keepParents(s *scope) {
	// Those with no counterpart go first, as keeping one can add its anchor to the output.
	s.blanks = slices.DeleteFunc(s.blanks, func(f *field) bool {
		unwritten := f.peer == nil || s.out.At(f.peer.path) == nil
		if unwritten {
			r.keep(s, f, s.in.At(f.path), nil)
		}
		return unwritten
	})
	for _, f := range s.pinned {
		if s.out.At(f.peer.path) != nil {
			r.keepPresent(f, emptyObject)
		}
	}
	var back *rawjson.Value
	for _, f := range s.blanks {
		v := s.in.At(f.path)
		untouched := s.out.At(f.peer.path) == v && (v.Kind() == rawjson.Object || carriesNull(f.peer, f))
		if r.plain || untouched || slices.Contains(s.pinned, f) {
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
		if !leftByApply && !refilled && !rawjson.Equal(got, v) {
			r.keepPresent(f, v)
		}
	}
}

// keepPresent keeps what f is when it has no fields, for as long as its own counterpart exists.
func (r *run) keepPresent(f *field, blank *rawjson.Value) {
	if f.keep && !r.plain {
		r.record(entry{value: blank, anchor: len(r.path) + len(f.path)}, f.path...)
	}
}
