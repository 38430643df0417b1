package codec

import (
	"fmt"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// site is a rule at its two fields. A codec's link ends with one of its methods, which return whether the rule holds.
type site struct {
	*Linker
	rule     *plan.Rule
	from, to *plan.Field
}

// recoded joins two fields by a function for each direction.
func (s site) recoded(a, b *plan.Field, toB, toA plan.Recode) bool {
	if !s.Claim(s.rule, s.from, s.to) {
		return false
	}
	Connect(a, b, plan.Leaf)
	a.Recode, b.Recode = toB, toA
	return true
}

// packed joins a field with one that holds its value in a packed form, and maybe more than the field can express.
func (s site) packed(open, packed *plan.Field, pack, unpack plan.Recode) bool {
	open.Unpack = unpack
	return s.recoded(open, packed, pack, unpack)
}

// grouped joins some fields of each version, which the caller has claimed.
func (s site) grouped(up, down *plan.Group) bool {
	up.Counterpart, down.Counterpart = down, up
	for _, g := range []*plan.Group{up, down} {
		g.Named = len(g.Fields)
		for _, f := range g.Fields {
			g.Adopt(f)
		}
	}
	s.Groups = append(s.Groups, up, down)
	return true
}

// derived takes a field with no counterpart, whose value a group with no field gives. key is that of the rule.
func (s site) derived(f *plan.Field, key string, giver *plan.Group) bool {
	if f.IsScope() {
		s.Problems.Add(s.rule.At.Child(key), key+" is for a field of an object", "name one")
		return false
	}
	nothing := func(*plan.Work, *rawjson.Value, []*rawjson.Value) {}
	own := &plan.Group{Fields: []*plan.Field{f}, Holder: f.Parent, Compute: nothing}
	return s.Claim(s.rule, f) && s.grouped(own, giver)
}

// parted joins a whole with its parts.
func (s site) parted(parts *plan.Parts) bool {
	whole := parts.Whole
	if !s.Claim(s.rule, append([]*plan.Field{whole}, parts.Fields...)...) {
		return false
	}
	whole.Role, whole.Counterpart, whole.Parts = plan.Leaf, parts.Object, parts
	parts.Object.Joins = append(parts.Object.Joins, parts)
	for _, f := range parts.Fields {
		f.Role, f.Counterpart = plan.Part, whole
	}
	return true
}

// misfit reports a codec that doesn't fit the types of its fields.
func (s site) misfit(fix string) bool { return s.Misfit(s.rule, s.rule.Codec, s.from, s.to, fix) }

// lacks reports a name in the rule that an object has no field for.
func (s site) lacks(at *validation.Path, object *plan.Field, name string) bool {
	s.Problems.AddDrift(at, fmt.Sprintf("%s has no field %s", object, name),
		fmt.Sprintf("did you mean %s?", spelling.Nearest(name, object.Node.FieldNames())))
	return false
}

// ordered returns the two fields with one of a type first, if there is one.
func (s site) ordered(first schemas.Type) (a, b *plan.Field) {
	if s.from.Is(first) {
		return s.from, s.to
	}
	return s.to, s.from
}

// constant reads a value that the rule gives for one of its fields. It reports one that doesn't fit, and returns nil.
func (s site) constant(text []byte, f *plan.Field, at *validation.Path) *rawjson.Value {
	v := plan.ParseConstant(text)
	if v.Kind() > rawjson.Null && new(plan.Work).Fits(f, v) {
		return v
	}
	fix := "use one of " + f.EnumText()
	if f.Enum == nil {
		fix = fmt.Sprintf("use a value of type %s", f.Node.Type)
	}
	s.Problems.AddDrift(at, fmt.Sprintf("%s doesn't fit %s in %s", text, f, s.SideOf(f).Version.Name), fix)
	return nil
}

// admit returns JSON from outside the object as the API server would hold it, or nil where that would fail a read.
func admit(w *plan.Work, text []byte, f *plan.Field) *rawjson.Value {
	parsed, err := w.Arena.Parse(text)
	if err != nil || parsed.Kind() == rawjson.Null || !kept.Decodable(parsed, plan.DeepestMade) {
		return nil
	}
	decoded, err := plan.Decode(parsed)
	if err != nil || !structural.Coerce(decoded, f.Node.Structural, f.Node.Structural.XEmbeddedResource) {
		return nil
	}
	return w.Encode(decoded)
}
