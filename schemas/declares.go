package schemas

import "slices"

// Declares reports whether pruning would leave all of an object.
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
		return n.KeepsUnknown() || n.Type == List && !slices.ContainsFunc(container, func(item any) bool { return !n.Items.declares(item) })
	}
	return true
}
