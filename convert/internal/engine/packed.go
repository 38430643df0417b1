package engine

import (
	"slices"

	"github.com/crdferry/ferry/convert/internal/digest"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// An unpacked value may hold more than its field can express. The field shows the parts that fit. The packed value is
// kept whole, and after an edit the other parts are taken from it and packed again.

// unpack returns the parts of f's value that its counterpart can express.
func (r *Run) unpack(f *plan.Field, v *rawjson.Value) *rawjson.Value {
	target, t := f.Counterpart, trimmer{&r.digests}
	whole := target.Unpack(&r.Work, v)
	if whole == nil || t.showsAll(target, whole) {
		return whole
	}
	shown := t.trim(target, whole)
	// What only holds its default is no loss to speak of.
	if shown != nil && !r.rulesOnly && !t.showsAll(target, target.Unpack(&r.Work, t.WithoutDefaults(f, v))) {
		r.countLeftOut()
	}
	return shown
}

// withUnshown returns the edited value of f with the parts that it never showed of the kept value in p, or else nil.
func (r *Run) withUnshown(f *plan.Field, edited *rawjson.Value, p pending) *rawjson.Value {
	if f.Unpack == nil || edited.Kind() < rawjson.Object {
		return nil
	}
	t := trimmer{&r.digests}
	for _, e := range p.here() {
		if e.Guard == "" || e.Value.Kind() <= rawjson.Null || e.Order {
			continue // nothing of it showed, so the edit has replaced it
		}
		if whole := f.Unpack(&r.Work, e.Value); whole != nil && !t.showsAll(f, whole) {
			return t.merge(f, whole, edited)
		}
	}
	return nil
}

// trimmer takes an unpacked value apart into what shows and what doesn't, and puts the two together again.
type trimmer struct{ *digest.Digester }

func (t trimmer) showsAll(f *plan.Field, v *rawjson.Value) bool { return t.Fits(f, v) && isJSON(v) }

func isJSON(v *rawjson.Value) bool {
	return !plan.IsStandIn(v) &&
		!slices.ContainsFunc(v.Members(), func(m rawjson.Member) bool { return !isJSON(m.Value) })
}

var schemaless = plan.NewField(plan.AnyValue, nil, nil)

// memberOf is Child, but has a field for what needs no schema too.
func memberOf(f *plan.Field, name string) *plan.Field {
	if f.Child(name) == nil && f.Node.KeepsUnknown() {
		return schemaless
	}
	return f.Child(name)
}

// trim returns the parts of v that f can express, or nil for none. f may be nil.
func (t trimmer) trim(f *plan.Field, v *rawjson.Value) *rawjson.Value {
	switch {
	case f == nil || !t.FitsItself(f, v) || plan.IsStandIn(v) || v.Len() > 0 && f.Enum != nil:
		return nil
	case v.Len() == 0:
		return v
	}
	shown := t.Arena.Container(v.Kind(), v.Len())
	for _, m := range v.Members() {
		if part := t.trim(memberOf(f, m.Name), m.Value); part != nil {
			shown.Append(m.Name, part)
		}
	}
	if f.HoldsOne && shown.Len() == 0 {
		return nil
	}
	return shown
}

// merge returns an edited value with the parts of the whole that never showed.
func (t trimmer) merge(f *plan.Field, whole, edited *rawjson.Value) *rawjson.Value {
	switch {
	case whole.Kind() != edited.Kind() || edited.Kind() < rawjson.Object || t.showsAll(f, whole):
		return edited
	case f.HoldsOne && edited.Len() > 0:
		return t.WithMember(edited, 0, t.merge(f.Items, whole.Members()[0].Value, edited.Members()[0].Value))
	case edited.Kind() == rawjson.Array:
		return t.mergeItems(memberOf(f, ""), whole, edited)
	}
	merged, before, now := t.Arena.Container(rawjson.Object, whole.Len()+edited.Len()), byName(whole), byName(edited)
	for _, m := range edited.Members() {
		switch old, child := before[m.Name], memberOf(f, m.Name); {
		case old == nil || child == nil:
		case t.trim(child, old) == nil && t.MayBeAbsent(child, m.Value): // a default had only taken its place
			m.Value = old
		default:
			m.Value = t.merge(child, old, m.Value)
		}
		merged.Append(m.Name, m.Value)
	}
	for _, m := range whole.Members() {
		if now[m.Name] == nil && t.trim(memberOf(f, m.Name), m.Value) == nil {
			merged.Append(m.Name, m.Value)
		}
	}
	return merged
}

// mergeItems finds items again as kept values do. Those that never showed stay while one that did remains.
func (t trimmer) mergeItems(f *plan.Field, whole, edited *rawjson.Value) *rawjson.Value {
	var originals, strays []item
	shown := t.Arena.Container(rawjson.Array, whole.Len())
	for i, m := range whole.Members() {
		if part := t.trim(f, m.Value); part != nil {
			shown.Append("", part)
			originals = append(originals, item{value: m.Value})
		} else {
			strays = append(strays, item{value: m.Value, index: i})
		}
	}
	index, selectors := t.Index(f, shown), make([]kept.Selector, len(originals))
	for i := range selectors {
		selectors[i] = index.Selector(i)
	}
	merged := make([]item, edited.Len())
	for i, m := range edited.Members() {
		merged[i].value = m.Value
	}
	index, positions := t.Index(f, edited), map[int]int{}
	for i, selector := range selectors { // all are found first, as merging may index other lists
		if position, found := index.Find(selector); found {
			positions[i] = position
		}
	}
	for i, original := range originals {
		if position, found := positions[i]; found {
			merged[position].value = t.merge(f, original.value, merged[position].value)
		}
	}
	for i := 0; (len(originals) == 0 || len(positions) > 0) && i < len(strays); i++ {
		merged = slices.Insert(merged, min(strays[i].index, len(merged)), strays[i])
	}
	return collect(&t.Arena, rawjson.Array, merged)
}
