// Package diff compares two versions of a CRD, or two revisions of it, and classes each change.
package diff

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/schemas"
)

// Class is how much a change can harm.
type Class string

// The classes.
const (
	Safe      Class = "safe"
	Breaking  Class = "breaking"
	LosesData Class = "loses-data"
)

// Classes are in the order of their harm.
var Classes = []Class{Safe, Breaking, LosesData}

// Change is one difference. Before and After are the field's paths, of which either may be empty.
type Change struct {
	Class Class `json:"class"`
	// Kind is a word such as removed, moved, type or enum.
	Kind    string `json:"kind"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
	Message string `json:"message"`
	// Rule is the place of the one that covers it.
	Rule string `json:"rule,omitempty"`
}

// Field names both paths if they differ.
func (c Change) Field() string {
	if c.Before == "" {
		return c.After
	}
	if c.After == "" || c.After == c.Before {
		return c.Before
	}
	return c.Before + " → " + c.After
}

// Comparison is the changes from one schema to another, or those of a CRD as a whole.
type Comparison struct {
	CRD     string   `json:"crd"`
	Before  string   `json:"before"`
	After   string   `json:"after"`
	Changes []Change `json:"changes"`

	// before and after are nil for a CRD as a whole.
	before, after *schemas.Version
}

// Report is all that was compared.
type Report struct {
	Comparisons []Comparison `json:"comparisons"`
}

// Count returns the number of changes of a class.
func (r Report) Count(class Class) (n int) {
	for _, comparison := range r.Comparisons {
		for _, change := range comparison.Changes {
			if change.Class == class {
				n++
			}
		}
	}
	return n
}

// Summary is the counts, as a sentence.
func (r Report) Summary() string {
	if r.Count(Safe)+r.Count(Breaking)+r.Count(LosesData) == 0 {
		return "No changes."
	}
	return fmt.Sprintf("Changes: %d safe, %d breaking, %d losing data.",
		r.Count(Safe), r.Count(Breaking), r.Count(LosesData))
}

// Versions compares two versions of a CRD. converter may be nil.
func Versions(crd string, before, after *schemas.Version, converter *convert.Converter) Comparison {
	c := &comparer{
		Comparison: Comparison{
			CRD: crd, Before: before.Name, After: after.Name, Changes: []Change{}, before: before, after: after,
		},
		converter: converter,
		converts:  converter != nil && converter.Reaches(before.Name, after.Name),
	}
	if c.converts {
		c.compareFields(converter.Explain(before.Name, after.Name), converter.Explain(after.Name, before.Name))
	} else {
		c.compareFields(byPath(before, after), byPath(after, before))
	}
	c.compareSubresources()
	return c.Comparison
}

type comparer struct {
	Comparison
	converter *convert.Converter
	converts  bool
}

// byPath is what the API server does with no converter.
func byPath(from, to *schemas.Version) (mappings []convert.Mapping) {
	var retyped schemas.Path
	for path, node := range from.Fields() {
		if retyped != nil && retyped.Covers(path) {
			continue
		}
		m := convert.Mapping{Field: path}
		if other := to.Root.Find(path); other != nil {
			m.To = []schemas.Path{path}
			if other.Type != node.Type {
				retyped = path
			}
		}
		mappings = append(mappings, m)
	}
	return mappings
}

func (c *comparer) compareFields(forth, back []convert.Mapping) {
	c.compareNodes(Change{}, c.before.Root, c.after.Root)
	goesTo, shown := map[string]schemas.Path{"": nil}, map[string]bool{}
	for _, m := range outermost(forth) {
		change := Change{Before: m.Field.String(), Rule: ruleOf(m)}
		if len(m.To) == 0 {
			c.removed(change, m)
			continue
		}
		target, parent := m.To[0], m.Field[:len(m.Field)-1]
		if len(m.To) > 1 {
			target = target[:len(target)-1]
		}
		goesTo[change.Before], change.After = target, target.String()
		above, hasParent := goesTo[parent.String()]
		inPlace := hasParent && slices.Equal(append(slices.Clip(above), m.Field[len(parent)]), target)
		if (!inPlace || m.Codec != "") && (change.Rule == "" || !shown[change.Rule]) {
			shown[change.Rule] = true
			c.moved(change, m)
		}
		if isKey := m.Codec == "keyBy" && target[len(target)-1].Each; len(m.To) == 1 && !isKey {
			c.comparePair(change, m, target)
		}
	}
	for _, m := range back {
		if m.Holder {
			c.compareHolder(m.Field)
		}
	}
	for _, m := range outermost(back) {
		if len(m.To) == 0 {
			c.added(m)
		}
	}
}

func ruleOf(m convert.Mapping) string {
	if m.Rule == nil {
		return ""
	}
	return m.At.String()
}

// outermost leaves out the objects that only hold fields, and what is inside a field with no counterpart.
func outermost(mappings []convert.Mapping) []convert.Mapping {
	var alone schemas.Path
	return slices.DeleteFunc(mappings, func(m convert.Mapping) bool {
		if m.Holder || alone != nil && alone.Covers(m.Field) && m.Rule == nil {
			return true
		}
		if len(m.To) == 0 {
			alone = m.Field
		}
		return false
	})
}

func (c *comparer) add(change Change, class Class, kind, format string, args ...any) {
	change.Class, change.Kind, change.Message = class, kind, fmt.Sprintf(format, args...)
	c.Changes = append(c.Changes, change)
}

func (c *comparer) removed(change Change, m convert.Mapping) {
	switch parent := c.after.Root.Find(m.Field[:len(m.Field)-1]); {
	case m.Unmentioned:
		c.add(change, Breaking, "removed", "has no counterpart in %s, and no rule says so", c.After)
	case m.Keep:
		c.add(change, Safe, "removed", "has no counterpart in %s, and is kept in an annotation", c.After)
	case c.converts:
		c.add(change, LosesData, "removed", "has no counterpart in %s, and keep: false lets it go", c.After)
	case parent != nil && parent.KeepsUnknown():
		c.add(change, Breaking, "removed", "is no longer declared, so it is stored unchecked")
	default:
		c.add(change, LosesData, "removed", "is removed, so its values are pruned")
	}
}

func (c *comparer) added(m convert.Mapping) {
	change := Change{After: m.Field.String(), Rule: ruleOf(m)}
	switch parent := c.before.Root.Find(m.Field[:len(m.Field)-1]); {
	case mustBeGiven(c.after, m.Field):
		c.add(change, Breaking, "required", "is new and required, with no default")
	case m.Unmentioned:
		c.add(change, Breaking, "added", "has no counterpart in %s, and no rule says so", c.Before)
	case m.Keep:
		c.add(change, Safe, "added", "is new, and in %s is kept in an annotation", c.Before)
	case c.converts:
		c.add(change, LosesData, "added", "is new, and keep: false lets a write through %s erase it", c.Before)
	case parent != nil && parent.KeepsUnknown():
		c.add(change, Breaking, "added", "is now declared, where any value was allowed")
	case c.before.Name != c.after.Name:
		c.add(change, Safe, "added", "is new, and needs a rule, or a write through %s erases it", c.Before)
	default:
		c.add(change, Safe, "added", "is new")
	}
}

func (c *comparer) moved(change Change, m convert.Mapping) {
	class, how, rest := Safe, "moves", ""
	if m.Codec != "" {
		how, rest = "is converted by "+m.Codec, "; what that can't express is kept"
		if !m.Keep {
			class, rest = LosesData, "; keep: false lets go of what that can't express"
		}
	}
	if m.Rule != nil && m.Rule.Fallback {
		how += ", as a fallback"
	} else if m.Rule != nil && m.Rule.Alias {
		how += ", as an alias"
	}
	c.add(change, class, map[bool]string{true: "moved", false: "converted"}[m.Codec == ""], "%s%s", how, rest)
}

func (c *comparer) compareSubresources() {
	c.compareSwitch(Change{}, "subresources", c.before.Status, c.after.Status,
		Breaking, "status is now written only through /status", Breaking, "/status is removed")
	switch before, after := c.before.Replicas, c.after.Replicas; {
	case before == nil && after != nil:
		c.add(Change{}, Safe, "subresources", "/scale is added")
	case before != nil && after == nil:
		c.add(Change{}, Breaking, "subresources", "/scale is removed")
	case !slices.Equal(before, after) && !c.converts:
		c.add(Change{}, Breaking, "subresources", "/scale writes %s in place of %s", after, before)
	}
}
