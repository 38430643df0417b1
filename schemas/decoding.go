package schemas

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/schema/structural"
)

// What the API server does to an object that it decodes: it prunes it, and fills in defaults. Prune and Default
// run the API server's code, which changes the object. The rest gives the same answers with no copy of the object.

// Prune removes from object what the API server would, and returns the paths of the unknown fields.
func (v *Version) Prune(object map[string]any) []string {
	return structural.Prune(object, v.Root.Structural)
}

// Default fills in the schema's defaults, as the API server would.
func (v *Version) Default(object map[string]any) { structural.Default(object, v.Root.Structural) }

// Declares reports whether pruning would leave all of an object.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) Declares(object map[string]any) bool {
	for name, value := range object {
		if child := v.Root.Member(Segment{Name: name}); child == nil || name != "metadata" && !child.declares(value) {
			return false
		}
	}
	return true
}

func (n *Node) declares(value any) bool {
	switch container := value.(type) {
	case map[string]any:
		for name, member := range container {
			if child := n.Member(Segment{Name: name}); child == nil || !child.declares(member) {
				return false
			}
		}
	case []any:
		return n.KeepsUnknown() ||
			n.Type == List && !slices.ContainsFunc(container, func(item any) bool { return !n.Items.declares(item) })
	}
	return true
}

// takes reports whether a decoded value is of n's type throughout, with nothing to prune.
func (n *Node) takes(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			child := n.child(Segment{Name: name})
			if child == nil && !n.KeepsUnknown() || child != nil && !child.takes(member) {
				return false
			}
		}
		return n.Type == Object || n.Type == Map || n.Type.Holds(FreeObject)
	case []any:
		for _, item := range v {
			if n.Type == List && !n.Items.takes(item) {
				return false
			}
		}
		return n.Type.Holds(List)
	case string:
		return n.Type.Holds(String)
	case int64:
		return n.Type.Holds(Integer)
	case float64:
		return n.Type.Holds(Number)
	case bool:
		return n.Type.Holds(Boolean)
	}
	return n.Structural.Nullable
}

// WithDefaults is Default without a change to object: the result shares all else with it, and with the schema.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) WithDefaults(object map[string]any) map[string]any {
	if filled, changed := v.Root.fill(object); changed && object != nil {
		return filled.(map[string]any)
	}
	return object
}

// WithDefaults returns a value of n with the defaults within it filled in.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) WithDefaults(value any) any {
	filled, _ := n.fill(value)
	return filled
}

func (n *Node) hasDefaults() bool {
	return n.Structural.Default.Object != nil || n.defaulting != nil || n.Items != nil && n.Items.hasDefaults()
}

func (n *Node) fill(value any) (filled any, changed bool) {
	switch container := value.(type) {
	case map[string]any:
		names := n.defaulting
		if n.Type == Map && n.Items.hasDefaults() {
			names = slices.Collect(maps.Keys(container))
		}
		for _, name := range names {
			member, present := container[name]
			if member, differs := n.child(Segment{Name: name}).fillMember(member, present); differs {
				if !changed {
					container, changed = maps.Collect(maps.All(container)), true
				}
				container[name] = member
			}
		}
		return container, changed
	case []any:
		for i := 0; n.Type == List && i < len(container) && n.Items.hasDefaults(); i++ {
			if item, differs := n.Items.fillMember(container[i], true); differs {
				if !changed {
					container, changed = slices.Clone(container), true
				}
				container[i] = item
			}
		}
		return container, changed
	}
	return value, false
}

func (n *Node) fillMember(value any, present bool) (filled any, changed bool) {
	standard := n.Structural.Default.Object
	if standard != nil && value == nil && (!present || !n.Structural.Nullable) {
		return n.WithDefaults(standard), true
	}
	return n.fill(value)
}
