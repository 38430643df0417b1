package schemas

import (
	"maps"
	"slices"
)

// WithDefaults is Default without a change to object: the result shares all else with it, and with the schema.
func (v *Version) WithDefaults(object map[string]any) map[string]any {
	if filled, changed := v.Root.fill(object); changed && object != nil {
		return filled.(map[string]any)
	}
	return object
}

// WithDefaults returns a value of n with the defaults within it filled in.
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
	if standard := n.Structural.Default.Object; standard != nil && value == nil && (!present || !n.Structural.Nullable) {
		return n.WithDefaults(standard), true
	}
	return n.fill(value)
}
