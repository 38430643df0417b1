package codec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

var split = Codec{
	Name:    "split",
	Extent:  Fields,
	given:   func(r *v1alpha1.Rule) bool { return r.Split != nil && len(r.Split.Fields) > 0 },
	link:    linkSplit,
	implies: splitImplies,
	packs:   func(_ *v1alpha1.Rule, f *plan.Field) bool { return f.Joins != nil },
}

// splitter is a string in one version, and some fields of an object in the other.
type splitter struct {
	plan.Parts
	separator string
	absent    *string
}

func splitImplies(r *v1alpha1.Rule, other Schema) Schema {
	if other.Type != "string" {
		return structural.OfType("string")
	}
	object := structural.OfType("object")
	for _, name := range r.Split.Fields {
		object = structural.WithField(object, name, structural.OfType("string"))
	}
	return object
}

func linkSplit(s site) bool {
	written := s.rule.Split
	sp := &splitter{separator: written.Separator, absent: written.Absent}
	sp.Whole, sp.Object = s.ordered(schemas.String)
	if !sp.Whole.Is(schemas.String) || !sp.Object.Is(schemas.Object) {
		return s.misfit("split with fields needs a string on one side and an object on the other")
	}
	at, before := s.rule.At.Child("split"), len(*s.Problems)
	if sp.separator == "" {
		s.Problems.Add(at.Child("separator"), "the separator is missing", "give the text between the parts")
	} else if sp.absent != nil && strings.Contains(*sp.absent, sp.separator) {
		s.Problems.Add(at.Child("absent"), "absent contains the separator", "use text that can be one part")
	}
	for i, name := range written.Fields {
		switch f, at := sp.Object.Children[name], at.Child("fields").Index(i); {
		case f == nil:
			s.lacks(at, sp.Object, name)
		case !f.HoldsText():
			s.Problems.AddDrift(at, fmt.Sprintf("split doesn't fit %s, of type %s", f, f.Node.Type),
				"a part is a string or an integer")
		case slices.Contains(sp.Fields, f):
			s.Problems.Add(at, name+" is listed twice", "give each part a field of its own")
		default:
			sp.Fields = append(sp.Fields, f)
		}
	}
	sp.Cut, sp.Join = sp.cut, sp.join
	return len(*s.Problems) == before && s.parted(&sp.Parts)
}

func (sp *splitter) cut(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	rest, separators := v.Text(), len(sp.Fields)-1
	if v.Kind() != rawjson.String || strings.Count(rest, sp.separator) != separators {
		return nil
	}
	// In an object that others share, absent parts alone would read as no string at all.
	spellOut := !sp.Owned && sp.absent != nil && rest == strings.Repeat(*sp.absent+sp.separator, separators)+*sp.absent
	object := w.Arena.Container(rawjson.Object, len(sp.Fields))
	for _, f := range sp.Fields {
		var text string
		text, rest, _ = strings.Cut(rest, sp.separator)
		// A field with a default can't be absent: the API server would fill it.
		if sp.absent != nil && text == *sp.absent && !f.HasDefault() && !spellOut {
			continue
		}
		value := w.FromText(f, text)
		if value == nil {
			return nil
		}
		object.Append(f.Name(), value)
	}
	return object
}

func (sp *splitter) join(w *plan.Work, object *rawjson.Value) *rawjson.Value {
	texts, filled := make([]string, 0, 8), false
	for _, f := range sp.Fields {
		v := object.Get(f.Name())
		text, isText := f.AsText(v)
		if v.Kind() <= rawjson.Null && sp.absent != nil {
			text, isText = *sp.absent, true
		} else if v == nil {
			text, isText = f.AsText(f.OwnDefault())
		}
		if !isText || strings.Contains(text, sp.separator) {
			return nil
		}
		texts, filled = append(texts, text), filled || v.Kind() > rawjson.Null
	}
	joined := w.Arena.String(strings.Join(texts, sp.separator))
	if object.Kind() != rawjson.Object || !filled && !sp.Owned || !w.Fits(sp.Whole, joined) {
		return nil
	}
	return joined
}
