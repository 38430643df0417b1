package views

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// manifests are the members of one object, at one path, in each form of the manifest.
type manifests struct {
	// last is the earlier manifest as it was written, and converted the same in the version of next.
	last, converted, next map[string]any
	// invented is what converting the earlier one gives, even with all its values taken out.
	invented map[string]any
}

func (m manifests) below(name string) manifests {
	member := func(object map[string]any) map[string]any {
		members, _ := object[name].(map[string]any)
		return members
	}
	return manifests{member(m.last), member(m.converted), member(m.next), member(m.invented)}
}

// restoreRemoved puts back what the client removed only because a path means something else in the new version.
func restoreRemoved(live, stored map[string]any, at manifests) map[string]any {
	for name := range at.last {
		_, stays := at.next[name]
		_, dropped := at.converted[name]
		members, isObject := live[name].(map[string]any)
		switch storedMembers, _ := stored[name].(map[string]any); {
		case stays && isObject && at.below(name).next != nil:
			live = set(live, name, restoreRemoved(members, storedMembers, at.below(name)))
		case !stays && !dropped && stored[name] != nil && !kept.Is(name):
			live = set(live, name, stored[name])
		}
	}
	return live
}

// move is a manifest's change of version.
type move struct {
	invented map[string]any
	// targets are where the values of the earlier manifest go.
	targets       []schemas.Path
	sparesParents bool
}

func newMove(last *Object, to *schemas.Version) *move {
	hollow := parentsOf(last.Whole())
	hollow["apiVersion"], hollow["kind"] = last.Whole()["apiVersion"], last.Whole()["kind"]
	m := &move{invented: last.With(hollow).InReached(to).Visible()}
	for _, mapping := range last.converter.Explain(last.Version.Name, to.Name) {
		for range mapping.Field.Select(last.Whole()) {
			m.targets = append(m.targets, mapping.To...)
			break
		}
	}
	return m
}

func parentsOf(object map[string]any) map[string]any {
	parents := map[string]any{}
	for name, value := range object {
		members, isObject := value.(map[string]any)
		if isObject {
			parents[name] = parentsOf(members)
		}
	}
	return parents
}

// removeDropped removes the values that the converted manifest has and the next one lacks. Unlike
// the client it goes value by value, as the manifest may never have had the parents that they move into.
func (m *move) removeDropped(node *schemas.Node, path schemas.Path, live map[string]any, at manifests) map[string]any {
	for name, value := range at.converted {
		child := node.Member(schemas.Segment{Name: name})
		if child == nil || value == nil || live[name] == nil || jsondiff.Equal(value, at.last[name]) {
			continue // the client has seen to what both versions spell alike
		}
		_, stays := at.next[name]
		below := at.below(name)
		members, isObject := live[name].(map[string]any)
		switch {
		case isObject && below.converted != nil && (!stays || below.next != nil):
			rest := m.removeDropped(child, path.Child(name), members, below)
			live = set(live, name, rest)
			if !stays && !m.sparesParents && isVacant(child, rest) {
				delete(live, name)
			}
		case !stays && (!jsondiff.Equal(value, at.invented[name]) || m.isTarget(path.Child(name))):
			live = set(live, name, nil)
		}
	}
	return live
}

func (m *move) isTarget(path schemas.Path) bool {
	return slices.ContainsFunc(m.targets, func(target schemas.Path) bool {
		return len(target) == len(path) && target.Covers(path)
	})
}

// isVacant reports whether a parent has nothing left but defaults, or can't stand without what was removed.
func isVacant(node *schemas.Node, members map[string]any) bool {
	filled, _ := node.WithDefaults(members).(map[string]any)
	missing := func(name string) bool { return node.Requires(name) && filled[name] == nil }
	return jsondiff.Equal(filled, node.WithDefaults(map[string]any{})) ||
		slices.ContainsFunc(node.FieldNames(), missing)
}
