package schemas

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
)

// Loss is a place where a value that one schema holds wouldn't survive under another.
type Loss struct {
	Path   Path
	Reason string

	after *Node // nil for a field that is gone
}

func (l Loss) String() string {
	if len(l.Path) == 0 {
		return "the top level " + l.Reason
	}
	return l.Path.String() + " " + l.Reason
}

// Losses lists what objects stored under before could lose when they are read under after.
func Losses(before, after *Version) []Loss { return appendLosses(nil, nil, before.Root, after.Root) }

func appendLosses(losses []Loss, path Path, before, after *Node) []Loss {
	lose := func(reason string) {
		losses = append(losses, Loss{Path: path, Reason: reason, after: after})
	}
	if after == nil {
		lose("is removed")
		return losses
	}
	if !after.Type.Holds(before.Type) {
		lose(fmt.Sprintf("changes type from %s to %s", before.Type, after.Type))
		return losses
	}
	if before.Structural.Nullable && !after.Structural.Nullable {
		lose(reasonNull)
	}
	// Around schemaless data the rules of pruning are intricate, so there the API server's own code decides, in Hits.
	s := after.Structural
	keepsAll := s.XPreserveUnknownFields && s.Properties == nil && s.Items == nil && s.AdditionalProperties == nil
	if (before.KeepsUnknown() || after.KeepsUnknown()) && !keepsAll && !reflect.DeepEqual(before.Structural, s) {
		lose(reasonPruned)
	}
	if after.Type == Any || after.Type == FreeObject {
		return losses
	}
	if before.Items != nil {
		losses = appendLosses(losses, path.Each(), before.Items, after.Items)
	}
	for _, name := range before.FieldNames() {
		if next := after.child(Segment{Name: name}); next != nil || !after.KeepsUnknown() {
			losses = appendLosses(losses, path.Child(name), before.Fields[name], next)
		}
	}
	// What was schemaless may now be declared, with a type.
	for _, name := range after.FieldNames() {
		if before.Fields[name] == nil && before.KeepsUnknown() {
			losses = appendLosses(losses, path.Child(name), anyNode, after.Fields[name])
		}
	}
	return losses
}

const (
	reasonNull   = "can no longer be null"
	reasonPruned = "has its undeclared fields pruned"
)

// Holds reports whether t takes every value of narrow, apart from what is inside it.
func (t Type) Holds(narrow Type) bool {
	switch t {
	case narrow, Any:
		return true
	case Number:
		return narrow == Integer
	case IntOrString:
		return narrow == Integer || narrow == String
	case FreeObject:
		return narrow == Object || narrow == Map
	case Object:
		return narrow == FreeObject
	default:
		return false
	}
}

// Hits reports whether a decoded object holds a value that the loss takes.
func (l Loss) Hits(object map[string]any) bool {
	if l.Reason == reasonNull {
		return l.Path.holdsNull(object)
	}
	for _, value := range l.Path.Select(object) {
		if l.Reason == reasonPruned {
			pruned := runtime.DeepCopyJSONValue(value)
			if pruning.Prune(pruned, l.after.Structural, len(l.Path) == 0); !reflect.DeepEqual(pruned, value) {
				return true
			}
		} else if l.after == nil || !l.after.takes(value) {
			return true
		}
	}
	return false
}

func (p Path) holdsNull(object map[string]any) bool {
	if len(p) == 0 {
		return false
	}
	last := p[len(p)-1]
	for _, parent := range p[:len(p)-1].Select(object) {
		fields, _ := parent.(map[string]any)
		for name, value := range fields {
			if value == nil && (last.Each || name == last.Name) {
				return true
			}
		}
	}
	return false
}

// takes reports whether a decoded value is of n's type throughout, with nothing to prune.
func (n *Node) takes(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			if child := n.child(Segment{Name: name}); child == nil && !n.KeepsUnknown() || child != nil && !child.takes(member) {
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

// Differences returns the paths at which two versions differ in presence, type or enum members.
func Differences(a, b *Version) []Path { return appendDifferences(nil, nil, a.Root, b.Root) }

func appendDifferences(paths []Path, path Path, a, b *Node) []Path {
	if a == nil || b == nil || a.Type != b.Type || a.KeepsUnknown() != b.KeepsUnknown() || !sameMembers(a.Enum(), b.Enum()) {
		return append(paths, path)
	}
	if a.Items != nil {
		return appendDifferences(paths, path.Each(), a.Items, b.Items)
	}
	names := append(a.FieldNames(), b.FieldNames()...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		paths = appendDifferences(paths, path.Child(name), a.Fields[name], b.Fields[name])
	}
	return paths
}

func sameMembers(a, b []any) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x any) bool {
		return !slices.ContainsFunc(b, func(y any) bool { return reflect.DeepEqual(x, y) })
	})
}
