// Package codec holds the codecs of the rule language. Each is one file, and one line of the table here. A codec checks
// its rule and gives the rule's fields a plan.Shape, with both directions. It never sees a kept value.
package codec

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

var table = []*Codec{
	&values,
	&duration,
	&split,
	&splitList,
	&keyBy,
	&wrap,
	&cel,
	&text,
	&list,
	&goFunc,
	&recur,
}

// Codec is a key of a rule that says how its value changes.
type Codec struct {
	// Name is that key. It is also how diff and check explain the rule.
	Name string
	// Extent says what the codec can be combined with.
	Extent Extent

	given func(*v1alpha1.Rule) bool
	// option returns the first key that a rule has of those which only go with this codec. It may be nil.
	option func(*v1alpha1.Rule) string
	// check finds a mistake that shows without a CRD. It may be nil.
	check func(*v1alpha1.Rule) (message, fix string)
	// link gives the fields their shape, or reports why it can't.
	link func(site) bool
	// open gives the fields their inner scopes, if their types fit. It is nil unless rules can go on below the codec.
	open func(s site, spelt *schemas.Node)
	// implies returns the schema of one field from that of the other, for a rule inside a text. It may be nil.
	implies func(r *v1alpha1.Rule, other Schema) Schema
	// packs reports whether the rule makes one unit of server-side apply of several in f. It may be nil, as a list or
	// an object that is converted as a whole is known to have this limit.
	packs func(r *v1alpha1.Rule, f *plan.Field) bool
}

// Extent is how much a codec converts.
type Extent uint8

const (
	// OneValue goes with absent, and with a label or an annotation.
	OneValue Extent = iota
	// Fields is some of those of an object.
	Fields
	// Items is those of a list or a map.
	Items
)

// Of returns the codecs that a rule names. A sound rule has at most one.
func Of(r *v1alpha1.Rule) []*Codec {
	return slices.DeleteFunc(slices.Clone(table), func(c *Codec) bool { return !c.given(r) })
}

// One returns the codec of a sound rule. That of a rule with none has no Name, and only moves.
func One(r *v1alpha1.Rule) *Codec { return append(Of(r), &move)[0] }

// StrayOption returns a key of a rule that goes with a codec which the rule lacks, and the name of that codec.
func StrayOption(r *v1alpha1.Rule) (key, needs string) {
	for _, c := range table {
		if c.option != nil && !c.given(r) && c.option(r) != "" {
			return c.option(r), c.Name
		}
	}
	return "", ""
}

// Check returns a mistake in the codec's own keys, or nothing.
func (c *Codec) Check(r *v1alpha1.Rule) (message, fix string) {
	if c.check == nil {
		return "", ""
	}
	return c.check(r)
}

// Schema is that of a field.
type Schema = structuralschema.Structural

// Implied returns the schema that a rule takes a field to have, from that of its counterpart.
func Implied(r *v1alpha1.Rule, other Schema) Schema {
	if c := One(r); c.implies != nil {
		return c.implies(r, other)
	}
	return structural.Anything
}

// Packs reports whether f has several units of server-side apply that its rule makes one in the other version.
func Packs(r *v1alpha1.Rule, f *plan.Field) bool {
	if r.MarkParts || r.Copy != "" {
		return false
	}
	if c := One(r); r.Absent != nil || c.packs != nil && c.packs(r, f) {
		return true
	}
	granular := !f.Node.Atomic() && !f.Is(schemas.Any)
	whole := f.Role == plan.Leaf && (f.Recode != nil || f.Group != nil || f.Inner != nil)
	return granular && f.Counterpart != nil && (whole || f.Counterpart.Node.Atomic())
}
