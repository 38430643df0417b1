package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// split is a string in one version and some fields of an object in the other.
type split struct {
	text, object *field
	parts        []*field
	separator    string
	absent       *string
	// owned is set if nothing else is converted into the object. It then exists
	// just when the string does, so that {} can stand for "* * * * *".
	owned bool
}

func (l *linker) linkSplit(r *rule, from, to *field) bool {
	sp := &split{text: from, object: to, separator: r.Split.Separator, absent: r.Split.Absent}
	if from.is(schemas.Object) {
		sp.text, sp.object = to, from
	}
	if !sp.text.is(schemas.String) || !sp.object.is(schemas.Object) {
		return l.misfit(r, "split", from, to, "split needs a string on one side and an object on the other")
	}
	at, before := r.at.Child("split"), len(*l.problems)
	if sp.separator == "" {
		l.problems.Add(at.Child("separator"), "the separator is missing", "give the text between the parts")
	} else if sp.absent != nil && strings.Contains(*sp.absent, sp.separator) {
		l.problems.Add(at.Child("absent"), "absent contains the separator", "use text that can be one part")
	}
	if len(r.Split.Fields) == 0 {
		l.problems.Add(at.Child("fields"), "fields is missing", "name the object's field for each part")
	}
	for i, name := range r.Split.Fields {
		switch f, at := sp.object.children[name], at.Child("fields").Index(i); {
		case f == nil:
			l.problems.AddDrift(at, fmt.Sprintf("%s has no field %s", sp.object, name), nearestField(name, sp.object))
		case !holdsText(f):
			l.problems.AddDrift(at, fmt.Sprintf("split doesn't fit %s, of type %s", f, f.node.Type), "a part is a string or an integer")
		case slices.Contains(sp.parts, f):
			l.problems.Add(at, name+" is listed twice", "give each part a field of its own")
		default:
			sp.parts = append(sp.parts, f)
		}
	}
	if len(*l.problems) > before || !l.claim(r, append([]*field{sp.text}, sp.parts...)...) {
		return false
	}
	sp.text.role, sp.text.peer, sp.text.split = leaf, sp.object, sp
	sp.object.joins = append(sp.object.joins, sp)
	for _, f := range sp.parts {
		f.role, f.peer = part, sp.text
	}
	return true
}

func nearestField(name string, object *field) string {
	return fmt.Sprintf("did you mean %s?", spelling.Nearest(name, object.node.FieldNames()))
}

// claimSplitObject gives an object to its split if nothing else is converted into it.
func claimSplitObject(f *field) {
	if len(f.joins) != 1 || f.peer != nil {
		return
	}
	sp := f.joins[0]
	if f.findBelow(func(g *field) bool { return g.alias != nil || g.group != nil || g.peer != nil && g.peer != sp.text }) == nil {
		sp.owned, f.peer = true, sp.text
	}
}

func (f *field) ownedSplit() *split {
	if len(f.joins) == 1 && f.joins[0].owned {
		return f.joins[0]
	}
	return nil
}

// cut returns the object of a string's parts, or nil if there is none.
func (r *run) cut(sp *split, v *rawjson.Value) *rawjson.Value {
	rest := v.Text()
	if v.Kind() != rawjson.String || strings.Count(rest, sp.separator) != len(sp.parts)-1 {
		return nil
	}
	// In an object that others share, absent parts alone would read as no string at all.
	spellOut := !sp.owned && sp.absent != nil && rest == strings.Repeat(*sp.absent+sp.separator, len(sp.parts)-1)+*sp.absent
	object := r.arena.Container(rawjson.Object, len(sp.parts))
	for _, f := range sp.parts {
		var text string
		text, rest, _ = strings.Cut(rest, sp.separator)
		// A field with a default can't be absent: the API server would fill it.
		if sp.absent != nil && text == *sp.absent && f.node.Structural.Default.Object == nil && !spellOut {
			continue
		}
		value := r.fromText(f, text)
		if value == nil {
			return nil
		}
		object.Append(f.name(), value)
	}
	return object
}

// join is the inverse of cut.
func (r *run) join(sp *split, object *rawjson.Value) *rawjson.Value {
	texts, filled := make([]string, 0, 8), false
	for _, f := range sp.parts {
		v := object.Get(f.name())
		text, ok := asText(f, v)
		if v.Kind() <= rawjson.Null && sp.absent != nil {
			text, ok = *sp.absent, true
		} else if v == nil {
			text, ok = asText(f, f.ownDefault())
		}
		if !ok || strings.Contains(text, sp.separator) {
			return nil
		}
		texts, filled = append(texts, text), filled || v.Kind() > rawjson.Null
	}
	if object.Kind() != rawjson.Object || !filled && !sp.owned {
		return nil
	}
	if joined := r.arena.String(strings.Join(texts, sp.separator)); r.fits(sp.text, joined) {
		return joined
	}
	return nil
}

func (r *run) convertSplit(s *scope, sp *split, v *rawjson.Value) {
	if v.Kind() == rawjson.Null && sp.owned && sp.text.nullable() == sp.object.nullable() {
		s.pending.at(sp.object.path).discard()
		r.put(s, sp.object, v)
		return
	}
	if kept, found := r.keptEmptyObject(s, sp); found {
		r.put(s, sp.object, kept)
	}
	object, wasUndefaulted := r.cut(sp, v), false
	for _, f := range sp.parts {
		if kept, found := r.replacement(s, s.pending.at(f.path), f.writes); found {
			object = r.arena.Set(object, f.path[len(f.path)-1:], kept)
			wasUndefaulted = wasUndefaulted || kept == nil && f.node.Structural.Default.Object != nil
		}
	}
	if object == nil {
		r.leaveOut(s, sp.text, v)
		return
	}
	target := r.openObject(s, sp.object)
	for _, m := range object.Members() {
		target.Append(m.Name, m.Value)
	}
	returns := rawjson.Equal(r.join(sp, object), v)
	for i := 0; returns && !wasUndefaulted && i < sp.object.fills.count(); i++ {
		returns = rawjson.Equal(r.join(sp, r.filled(sp.object.fills, object, i)), v)
	}
	if !returns {
		r.keep(s, sp.text, v, sp.text.writes)
	}
}

func (r *run) convertJoin(s *scope, sp *split, object *rawjson.Value) {
	if object.Kind() == rawjson.Null {
		r.put(s, sp.text, object)
		return
	}
	text, restored := r.replacement(s, s.pending.at(sp.text.path), sp.text.writes)
	if !restored {
		text = r.join(sp, object)
	}
	r.put(s, sp.text, text)

	back, lost := r.cut(sp, text), false
	for _, f := range sp.parts {
		if v := object.Get(f.name()); !rawjson.Equal(back.Get(f.name()), v) {
			r.keep(s, f, v, f.writes)
			lost = true
		}
	}
	if text == nil && lost {
		r.countLeftOut()
	}
	if back == nil && sp.owned && object.Len() == 0 {
		r.keep(s, sp.object, object, sp.object.writes)
	}
}

// keptEmptyObject returns the empty object that was kept because its string couldn't stand for it.
func (r *run) keptEmptyObject(s *scope, sp *split) (*rawjson.Value, bool) {
	if !sp.owned {
		return nil, false
	}
	p := s.pending.at(sp.object.path)
	p.entries = p.here()
	return r.replacement(s, p, sp.object.writes)
}
