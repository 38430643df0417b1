package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
)

// Some codecs only unpack a value, which may then hold more than its field can express. The field shows the parts
// that fit. The packed value is kept whole, and after an edit the other parts are taken from it and packed again.

// linkPacked joins a field with one that holds its value in packed form.
func (l *linker) linkPacked(r *rule, packed, open *field, pack, unpack codec) bool {
	if packed.within(l.from.root) {
		return l.linkLeaves(r, packed, open, showing(packed, open, unpack), pack)
	}
	return l.linkLeaves(r, open, packed, pack, showing(packed, open, unpack))
}

// showing returns the codec that gives the parts of an unpacked value that fit.
func showing(source, target *field, unpack codec) codec {
	target.unpack = unpack
	return func(r *run, v *rawjson.Value) *rawjson.Value {
		whole := unpack(r, v)
		if whole == nil || r.showsAll(target, whole) {
			return whole
		}
		shown := r.trim(target, whole)
		if shown != nil && !r.plain && !r.showsAll(target, unpack(r, r.withoutDefaults(source, v))) {
			r.countLeftOut()
		}
		return shown
	}
}

// unpacked reports whether f lies in a value that is packed in the other version.
func (f *field) unpacked() bool { return f != nil && (f.unpack != nil || f.parent.unpacked()) }

// withoutDefaults takes out what only holds its default, which is no loss to speak of.
func (r *run) withoutDefaults(f *field, v *rawjson.Value) *rawjson.Value {
	bare, _ := r.arena.ParseString(r.arena.Copy(appendContent(nil, f, v))) // canonical JSON parses
	return bare
}

// showsAll is fits for an unpacked value, which may have a number that JSON lacks.
func (r *run) showsAll(f *field, v *rawjson.Value) bool { return r.fits(f, v) && finite(v) }

func finite(v *rawjson.Value) bool {
	if v.Kind() == rawjson.String {
		return !yamltext.NotFinite(v.Text())
	}
	return !slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool { return !finite(m.Value) })
}

var schemaless = newFields(anyValue)

// part is child, but has a field for what needs no schema too.
func (f *field) part(name string) *field {
	if f.child(name) == nil && f.node.KeepsUnknown() {
		return schemaless
	}
	return f.child(name)
}

// trim returns the parts of v that f can express, or nil for none.
func (r *run) trim(f *field, v *rawjson.Value) *rawjson.Value {
	if f == nil || !r.fitsItself(f, v) || v.Len() == 0 && !finite(v) {
		return nil
	}
	if v.Len() == 0 {
		return v
	}
	if f.enum != nil {
		return nil
	}
	shown := r.arena.Container(v.Kind(), v.Len())
	for _, m := range v.Members() {
		if part := r.trim(f.part(m.Name), m.Value); part != nil {
			shown.Append(m.Name, part)
		}
	}
	if f.holdsOne && shown.Len() == 0 {
		return nil
	}
	return shown
}

// withUnshown returns the edited value of f with the parts that it never showed of the kept value in p, or else nil.
func (r *run) withUnshown(f *field, edited *rawjson.Value, p pending) *rawjson.Value {
	if f.unpack == nil || edited.Kind() < rawjson.Object {
		return nil
	}
	for _, e := range p.here() {
		if e.guard == "" || e.value.Kind() <= rawjson.Null || e.order {
			continue // nothing of it showed, so the edit has replaced it
		}
		if whole := f.unpack(r, e.value); whole != nil && !r.showsAll(f, whole) {
			return r.mergeUnshown(f, whole, edited)
		}
	}
	return nil
}

func (r *run) mergeUnshown(f *field, whole, edited *rawjson.Value) *rawjson.Value {
	switch {
	case whole.Kind() != edited.Kind() || edited.Kind() < rawjson.Object || r.showsAll(f, whole):
		return edited
	case f.holdsOne && edited.Len() > 0:
		first := r.mergeUnshown(f.items, whole.Members()[0].Value, edited.Members()[0].Value)
		return r.withMember(edited, 0, first)
	case edited.Kind() == rawjson.Array:
		return r.mergeUnshownItems(f, whole, edited)
	}
	merged, before := r.arena.Container(rawjson.Object, whole.Len()+edited.Len()), byName(whole)
	for _, m := range edited.Members() {
		if old, child := before[m.Name], f.part(m.Name); old != nil && child != nil {
			m.Value = r.keptUnlessEdited(child, old, m.Value)
		}
		merged.Append(m.Name, m.Value)
	}
	now := byName(edited)
	for _, m := range whole.Members() {
		if now[m.Name] == nil && r.trim(f.part(m.Name), m.Value) == nil {
			merged.Append(m.Name, m.Value)
		}
	}
	return merged
}

// keptUnlessEdited gives a part that never showed its place back from a default.
func (r *run) keptUnlessEdited(f *field, old, now *rawjson.Value) *rawjson.Value {
	if r.trim(f, old) == nil && len(appendUndefaulted(nil, f, now)) == 0 {
		return old
	}
	return r.mergeUnshown(f, old, now)
}

func byName(object *rawjson.Value) map[string]*rawjson.Value {
	members := make(map[string]*rawjson.Value, object.Len())
	for _, m := range object.Members() {
		members[m.Name] = m.Value
	}
	return members
}

// mergeUnshownItems finds items again as kept values do. Those that never showed stay while one that did remains.
func (r *run) mergeUnshownItems(f *field, whole, edited *rawjson.Value) *rawjson.Value {
	var shown, originals, strays []item
	for i, m := range whole.Members() {
		if part := r.trim(f.part(""), m.Value); part != nil {
			shown, originals = append(shown, item{value: part}), append(originals, item{value: m.Value})
		} else {
			strays = append(strays, item{value: m.Value, index: i})
		}
	}
	merged := make([]item, edited.Len())
	for i, m := range edited.Members() {
		merged[i].value = m.Value
	}
	remains := len(shown) == 0
	for i, position := range r.findAgain(f.part(""), shown, edited) {
		if position >= 0 {
			merged[position].value, remains = r.mergeUnshown(f.part(""), originals[i].value, merged[position].value), true
		}
	}
	for i := 0; remains && i < len(strays); i++ {
		merged = slices.Insert(merged, min(strays[i].index, len(merged)), strays[i])
	}
	return r.collect(rawjson.Array, merged)
}

// findAgain returns the position in a list of each of its former items, or -1.
func (r *run) findAgain(items *field, former []item, list *rawjson.Value) []int {
	index, selectors := r.indexItems(items, r.collect(rawjson.Array, former).Members()), make([]element, len(former))
	for i := range former {
		selector, _ := r.arena.ParseString(index.selector(i)) // a selector is JSON
		selectors[i] = element{index: i, value: selector}
	}
	index, positions := r.indexItems(items, list.Members()), make([]int, len(former))
	for i, selector := range selectors {
		if position, found := index.find(selector); found {
			positions[i] = position
		} else {
			positions[i] = -1
		}
	}
	return positions
}
