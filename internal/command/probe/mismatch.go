package probe

import (
	"slices"
	"strconv"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Mismatch is a value of an output for which some rules give another than the webhook.
type Mismatch struct {
	*Trial
	// Target is the field that the value is, or lies in. It is the root for an unknown label or annotation.
	Target         *Field
	Place          []string
	Webhook, Rules any
	// Partial says that the input lacks a required field that the target comes from.
	Partial bool
}

// Mismatches compares rules with the webhook. A value that the webhook drops for good is a loss, and no mismatch.
func (s *Survey) Mismatches(rules *convert.Converter, trials []*Trial) []Mismatch {
	var all []Mismatch
	var dropping []*Trial
	for _, t := range trials {
		found := s.Back.differences(t.Out, s.byRules(rules, t.text))
		for i := range found {
			found[i].Trial = t
			found[i].Partial = s.LacksSource != nil && s.LacksSource(found[i])
		}
		if all = append(all, found...); slices.ContainsFunc(found, Mismatch.isDrop) {
			dropping = append(dropping, t)
		}
	}
	s.goBack(dropping)
	again := map[*Trial]object{}
	return slices.DeleteFunc(all, func(m Mismatch) bool {
		if !m.isDrop() {
			return false
		}
		if m.back.Out == nil {
			return m.back.Refusal != "" // nothing shows that the webhook has the value
		}
		back := withoutAnnotations(m.back.Out, m.In)
		if !IsEmpty(m.Rules) && Same(m.In, back) { // nothing is lost
			return false
		}
		if again[m.Trial] == nil {
			again[m.Trial] = s.byRules(rules, []byte(JSON(back)))
		}
		now := s.Back.Root.at(again[m.Trial], m.Place)
		return !m.Target.sameIn(now, m.Rules) || IsEmpty(now) && (now == nil) != (m.Rules == nil)
	})
}

// isDrop holds for any value in a schemaless field, as the webhook's type for that may be narrower than any value.
func (m Mismatch) isDrop() bool {
	members, _ := m.Webhook.(object)
	return m.Target.IsOpaque() && (!IsEmpty(m.Rules) || m.Rules == false || m.Rules == int64(0)) ||
		m.Target.isZero(m.Webhook) && (len(members) == 0 || !m.Target.Is(schemas.Map))
}

func (s *Survey) byRules(rules *convert.Converter, in []byte) object {
	text, _, _ := rules.Convert(in, s.To.Name) // content never fails a conversion
	out, _ := rawjson.DecodeResource(text)
	return out
}

// withoutAnnotations gives an object the metadata of another.
func withoutAnnotations(o, original object) object {
	bare := object{}
	for name, value := range o {
		bare[name] = value
	}
	bare["metadata"] = original["metadata"]
	return bare
}

// goBack has the webhook convert back the outputs of some trials.
func (s *Survey) goBack(trials []*Trial) {
	var returning []*Trial
	for _, t := range trials {
		if t.back == nil {
			t.back = &Trial{In: t.Out}
			returning = append(returning, t.back)
		}
	}
	s.Back.Ask(returning...)
}

// differences compares two objects of the version From.
func (s *Survey) differences(theirs, ours object) []Mismatch {
	found := s.Root.compare(nil, nil, theirs, ours)
	for _, kind := range []string{"labels", "annotations"} {
		place := []string{"metadata", kind}
		a, _ := s.Root.at(theirs, place).(object)
		b, _ := s.Root.at(ours, place).(object)
		for _, name := range jsondiff.Names(a, b) {
			known := s.Root.Child("metadata").Child(kind).Child(name) != nil
			if !known && !s.Ignores(name) && !Same(a[name], b[name]) {
				found = append(found,
					Mismatch{Target: s.Root, Place: []string{"metadata", kind, name}, Webhook: a[name], Rules: b[name]})
			}
		}
	}
	return found
}

// Ignores reports whether an annotation is Ferry's, or one in which the webhook keeps values.
func (s *Survey) Ignores(name string) bool { return kept.Is(name) || kept.IsAmong(name, s.Ignored) }

func (f *Field) compare(found []Mismatch, place []string, theirs, ours any) []Mismatch {
	if jsondiff.Equal(theirs, ours) {
		return found
	}
	theirs, ours = f.read(theirs), f.read(ours)
	below := func(member *Field, name string, a, b any) {
		found = member.compare(found, append(slices.Clip(place), name), a, b)
	}
	a, aIsObject := theirs.(object)
	b, bIsObject := ours.(object)
	x, _ := theirs.([]any)
	y, _ := ours.([]any)
	switch {
	case (theirs == nil || ours == nil) && f.Node.Structural.Default.Object != nil && f.sameIn(theirs, ours):
	case f.Is(schemas.Map) && !slices.Equal(jsondiff.Names(a, nil), jsondiff.Names(b, nil)):
		found = append(found, Mismatch{Target: f, Place: place, Webhook: theirs, Rules: ours})
	case (aIsObject || theirs == nil) && (bIsObject || ours == nil) && (!f.IsLeaf() || f.IsOpaque()):
		for _, name := range jsondiff.Names(a, b) {
			if member := f.member(name); member != nil {
				below(member, name, a[name], b[name])
			}
		}
	case len(x) > 0 && len(x) == len(y) && f.member("") != nil:
		for i := range x {
			below(f.member(""), strconv.Itoa(i), x[i], y[i])
		}
	case !f.sameIn(theirs, ours):
		found = append(found, Mismatch{Target: f.declared(), Place: place, Webhook: theirs, Rules: ours})
	}
	return found
}

// member returns a field or an item of f. Where no schema declares one, it stands for any value.
func (f *Field) member(name string) *Field {
	switch {
	case f.Items != nil:
		return f.Items
	case f.Child(name) != nil:
		return f.Child(name)
	case f.Parent == nil && (name == "metadata" || name == "apiVersion" || name == "kind"),
		f.InMetadata() && !f.Guessed:
		return nil
	}
	return &Field{Node: anything, Parent: f, Path: f.Path.Child(name)}
}

var anything = NodeOf(schemas.Any)

func (f *Field) declared() *Field {
	if f.Survey == nil {
		return f.Parent.declared()
	}
	return f
}

// at returns the value at a place below f, or nil.
func (f *Field) at(value any, place []string) any {
	for _, name := range place {
		items, isList := value.([]any)
		members, _ := value.(object)
		value = members[name]
		if i, err := strconv.Atoi(name); isList && err == nil && i < len(items) {
			value = items[i]
		}
		if f != nil {
			f = f.member(name)
		}
		if f != nil {
			value = f.read(value)
		}
	}
	return value
}

// ValueOf returns what the webhook's output has for a field that the mismatch lies in.
func (m Mismatch) ValueOf(outer *Field) any {
	return outer.Survey.Root.at(m.Out, m.Place[:len(outer.Path)])
}
