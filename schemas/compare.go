package schemas

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/structural"
)

// Loss is a place where a value that one schema holds wouldn't survive under another.
//
// Deprecated: It is for Ferry's own use.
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
//
// Deprecated: It is for Ferry's own use.
func Losses(before, after *Version) []Loss { return appendLosses(nil, nil, before.Root, after.Root) }

func appendLosses(losses []Loss, path Path, before, after *Node) []Loss {
	if after == nil {
		return append(losses, Loss{path, "is removed", nil})
	}
	if !after.Type.Holds(before.Type) {
		return append(losses, Loss{path, fmt.Sprintf("changes type from %s to %s", before.Type, after.Type), after})
	}
	if before.Structural.Nullable && !after.Structural.Nullable {
		losses = append(losses, Loss{path, reasonNull, after})
	}
	// Around schemaless data the rules of pruning are intricate, so there the API server's own code decides, in Hits.
	s := after.Structural
	keepsAll := s.XPreserveUnknownFields && s.Properties == nil && s.Items == nil && s.AdditionalProperties == nil
	if (before.KeepsUnknown() || after.KeepsUnknown()) && !keepsAll && !reflect.DeepEqual(before.Structural, s) {
		losses = append(losses, Loss{path, reasonPruned, after})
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

// Hits reports whether a decoded object holds a value that the loss takes.
//
// Deprecated: It is for Ferry's own use.
func (l Loss) Hits(object map[string]any) bool {
	if l.Reason == reasonNull {
		return l.Path.holdsNull(object)
	}
	for _, value := range l.Path.Select(object) {
		if l.Reason == reasonPruned {
			if !reflect.DeepEqual(structural.WithoutUnknown(value, l.after.Structural, len(l.Path) == 0), value) {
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

// Differences returns the paths at which two versions differ in presence, type or enum members.
//
// Deprecated: It is for Ferry's own use.
func Differences(a, b *Version) []Path { return appendDifferences(nil, nil, a.Root, b.Root) }

func appendDifferences(paths []Path, path Path, a, b *Node) []Path {
	if a == nil || b == nil || a.Type != b.Type || a.KeepsUnknown() != b.KeepsUnknown() ||
		!sameMembers(a.Enum(), b.Enum()) {
		return append(paths, path)
	}
	if a.Items != nil {
		return appendDifferences(paths, path.Each(), a.Items, b.Items)
	}
	for _, name := range jsondiff.Names(a.Fields, b.Fields) {
		paths = appendDifferences(paths, path.Child(name), a.Fields[name], b.Fields[name])
	}
	return paths
}

func sameMembers(a, b []any) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x any) bool {
		return !slices.ContainsFunc(b, func(y any) bool { return reflect.DeepEqual(x, y) })
	})
}
