package engine

import (
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// convertWhole cuts a value into its parts.
func (s *scope) convertWhole(parts *plan.Parts, v *rawjson.Value) {
	holder := parts.Object
	if p := s.pending.at(holder.Path); parts.Owned {
		if v.Kind() == rawjson.Null && parts.Whole.Nullable() == holder.Nullable() {
			p.discard()
			s.put(holder, v)
			return
		}
		empty, _ := s.replacement(pending{p.here(), p.depth}, holder.Writes) // kept where no whole could stand for it
		s.put(holder, empty)
	}
	object, wasUndefaulted := parts.Cut(&s.Work, v), false
	for _, f := range parts.Fields {
		if was, found := s.replacement(s.pending.at(f.Path), f.Writes); found {
			object = s.Arena.Set(object, f.Path[len(f.Path)-1:], was)
			wasUndefaulted = wasUndefaulted || was == nil && f.HasDefault()
		}
	}
	if object == nil {
		s.leaveOut(parts.Whole, v)
		return
	}
	target := s.open(holder)
	for _, m := range object.Members() {
		target.Append(m.Name, m.Value)
	}
	returns := rawjson.Equal(parts.Join(&s.Work, object), v)
	for i := 0; returns && !wasUndefaulted && i < holder.Fills.Count(); i++ {
		returns = rawjson.Equal(parts.Join(&s.Work, s.Filled(holder.Fills, object, i)), v)
	}
	if !returns {
		s.keep(parts.Whole, v, parts.Whole.Writes)
	}
}

// convertParts joins some fields of an object into their whole.
func (s *scope) convertParts(parts *plan.Parts, object *rawjson.Value) {
	if object.Kind() == rawjson.Null {
		s.put(parts.Whole, object)
		return
	}
	whole, restored := s.replacement(s.pending.at(parts.Whole.Path), parts.Whole.Writes)
	if !restored {
		whole = parts.Join(&s.Work, object)
	}
	s.put(parts.Whole, whole)

	back, lost := parts.Cut(&s.Work, whole), false
	for _, f := range parts.Fields {
		if v := object.Get(f.Name()); !rawjson.Equal(back.Get(f.Name()), v) {
			s.keep(f, v, f.Writes)
			lost = true
		}
	}
	if whole == nil && lost {
		s.countLeftOut()
	}
	if back == nil && parts.Owned && object.Len() == 0 {
		s.keep(parts.Object, object, parts.Object.Writes)
	}
}
