package codec

import (
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// A rule with list, text or absent converts its value as a whole. Where other rules lie below it, that value is a scope
// of its own, which those rules convert between unpacking and packing.

// MayOpen reports whether rules can go on below a rule.
func MayOpen(r *v1alpha1.Rule) bool {
	c := One(r)
	return r.From != "" && r.To != "" && r.Copy == "" &&
		(c.open != nil || r.Absent != nil && (c == &move || c.Extent != OneValue))
}

// MustOpen reports whether a rule converts more than one value, and yet has to do so as a whole.
func MustOpen(r *v1alpha1.Rule) bool { return MayOpen(r) && One(r).Extent != OneValue }

// OpenBelow gives the fields of such a rule their inner scopes, before any rule is linked. spelt is the schema of what
// a text spells. It does nothing if the types don't fit, which linking then reports.
func (l *Linker) OpenBelow(r *plan.Rule, from, to *plan.Field, spelt *schemas.Node) {
	switch c := One(&r.Rule); {
	case from.Inner != nil || to.Inner != nil:
		return
	case c.open != nil:
		c.open(site{l, r, from, to}, spelt)
	case c != &move || from.Node.Type.Overlaps(to.Node.Type):
		from.Enclose()
		to.Enclose()
	}
	if from.Inner != nil {
		Connect(from, to, plan.Leaf)
	}
}

func (s site) linkOpened() bool {
	if !s.Claim(s.rule, s.from, s.to) {
		return false
	}
	if MustOpen(&s.rule.Rule) {
		return One(&s.rule.Rule).link(site{s.Linker, s.rule, s.from.Inner, s.to.Inner})
	}
	s.Open = append(s.Open, Pair{s.from, s.to, true})
	return true
}

// FillKeys gives the key of an opened list's item its default, where the single value has no such field.
func (l *Linker) FillKeys(list *plan.Field) {
	if list.Inner == nil || list.Inner != list.Items || list.Rule == nil {
		return
	}
	for _, name := range list.Node.Structural.XListMapKeys {
		key := list.Items.Children[name]
		if key == nil || !key.Free() || !key.HasDefault() {
			continue
		}
		value := key.OwnDefault()
		constant := func(_ *plan.Work, _ *rawjson.Value, out []*rawjson.Value) { out[0] = value }
		site{Linker: l, rule: list.Rule}.derived(key, "list", &plan.Group{Compute: constant})
	}
}
