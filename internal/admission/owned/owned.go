// Package owned puts back the fields that a server-side apply removes though a manager owns them.
//
// To prune, the API server takes the applier's old paths out of the object, converts the rest to each manager's
// version and back, and removes the old paths that don't return. A value can return at another path than the one that
// it had, as that of an alias does. It is then removed too, and no conversion can prevent that.
package owned

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/mutate"
	"github.com/crdferry/ferry/schemas"
)

// Write is an update that may be an apply. The JSON of its objects has their managedFields.
type Write struct {
	Converter            *convert.Converter
	Object, Old          *views.Object
	Manager, Subresource string
}

// Result is a write with what was wrongly removed.
type Result struct {
	Object *views.Object
	// Managers is nil if managedFields needs no change.
	Managers []metav1.ManagedFieldsEntry
	Warnings []string
}

// mending is a write under repair.
type mending struct {
	Write
	warnings []string
	mended   *views.Object
	// applied are the applier's paths, and last those that it had before, in lastVersion.
	applied, last *fieldpath.Set
	lastVersion   *schemas.Version
}

// Mend repairs the written object. It fails if an applied value is lost that the stored object can't tell.
func Mend(w Write, written *views.Object) (Result, error) {
	applier := metav1.ManagedFieldsEntry{
		Manager: w.Manager, Operation: metav1.ManagedFieldsOperationApply, Subresource: w.Subresource,
	}
	before := readManagers(w.Old.JSON())
	was, own := before.find(applier), w.Converter.CRD().Group+"/"+w.Object.Version.Name
	elsewhere := func(entry metav1.ManagedFieldsEntry) bool { return entry.APIVersion != own }
	if was < 0 || !slices.ContainsFunc(before, elsewhere) {
		return Result{Object: written}, nil
	}
	now := readManagers(w.Object.JSON())
	is := now.find(applier)
	if is >= 0 && !mayHaveApplied(before[was], now[is]) {
		return Result{Object: written}, nil
	}
	m := &mending{Write: w, mended: written, applied: now.fields(is), last: before.fields(was)}
	m.lastVersion = m.versionOf(before[was])
	if m.lastVersion == nil {
		return Result{Object: written}, nil
	}
	if m.lastVersion != w.Object.Version {
		m.mendEmptied()
		m.mendMove()
	}
	m.mendPresence()
	for _, other := range before {
		m.mendInvented(m.versionOf(other))
	}
	var changed managers
	for i, other := range before {
		version := m.versionOf(other)
		if i == was || version == nil {
			continue
		}
		lost := before.fields(i).Difference(now.fields(now.find(other)))
		if lost.Empty() {
			continue
		}
		if restored := m.restore(version, lost); restored != nil {
			now = now.owning(other, restored)
			changed = now
		}
	}
	return Result{m.mended, changed, m.warnings}, m.checkApplied(before)
}

// versionOf is nil for a version that no steps reach.
func (m *mending) versionOf(entry metav1.ManagedFieldsEntry) *schemas.Version {
	_, name, _ := strings.Cut(entry.APIVersion, "/")
	if !m.Converter.Reaches(m.Object.Version.Name, name) {
		return nil
	}
	return m.Converter.CRD().Version(name)
}

// mendMove is for an applier that has changed its version. It works out what pruning does to the stored values at the
// applied paths. Where the write shows just that damage, the applier has applied the stored value.
func (m *mending) mendMove() {
	own := m.Object.Version
	stored, written := defaulted(m.Old), defaulted(m.mended)
	differing := pathsOf(m.applied, func(path fieldpath.Path) bool {
		was, is := stored.at(path), written.at(path)
		return was.present && (!is.present || was.isUnit() && !was.equal(is))
	})
	if differing == nil {
		return
	}
	packed := touchedIn(m.Converter, own, packs)
	unsure := slices.IndexFunc(differing, func(path fieldpath.Path) bool {
		return written.at(path).present && packed(path)
	})
	if unsure >= 0 {
		m.warnings = append(m.warnings, fmt.Sprintf(
			"%s may have lost a part in the move from %s: if it isn't as you applied it, apply again",
			pathText(differing[unsure]), m.lastVersion.Name))
	}
	merged := m.Old.InReached(m.lastVersion)
	shown := m.mended.WithEntries(nil)
	pruned := taking(shown, differing, rootOf(m.Old)).InReached(m.lastVersion)
	// Then any other value would have been lost as well, so a missing one says nothing of what was applied.
	inexpressible := pruned.Report.LeftOut > shown.InReached(m.lastVersion).Report.LeftOut
	rest := rootOf(merged)
	m.last.Iterate(func(path fieldpath.Path) { rest = rest.pruned(path, rootOf(pruned)) })
	damaged := defaulted(merged.With(rest.value.(map[string]any)).InReached(own))
	lostEvenIfEdited := touchedIn(m.Converter, own, outlivesEdits)
	differing = slices.DeleteFunc(differing, func(path fieldpath.Path) bool {
		unknowable := !written.at(path).present && (inexpressible || lostEvenIfEdited(path))
		return unknowable || !damaged.at(path).equal(written.at(path))
	})
	if len(differing) > 0 {
		m.mended = taking(m.mended, differing, rootOf(m.Old))
	}
	// The applier may also have applied just the value that the damage gives.
	i := slices.IndexFunc(differing, func(path fieldpath.Path) bool { return written.at(path).present })
	if i >= 0 && unsure < 0 {
		m.warnings = append(m.warnings, fmt.Sprintf(
			"%s has kept its stored value in the move from %s: if this apply changes it, apply again",
			pathText(differing[i]), m.lastVersion.Name))
	}
}

func (m *mending) missing() []fieldpath.Path {
	root := defaulted(m.mended)
	return pathsOf(m.applied, func(path fieldpath.Path) bool { return !root.at(path).present })
}

// mendEmptied is for the nulls that pruning has left in the last version, where that has kept them.
func (m *mending) mendEmptied() {
	last := m.mended.InReached(m.lastVersion)
	refilled := runtime.DeepCopyJSON(last.Whole())
	mutate.RefillEmptied(m.lastVersion, refilled, m.Old.InReached(m.lastVersion).Whole())
	if !jsondiff.Equal(refilled, last.Whole()) && !last.Report.Overflow {
		m.mended = m.mended.WithEntries(last.With(refilled).InReached(m.Object.Version).Entries())
	}
}

// mendPresence puts back the items and empty objects that the applier still applies.
func (m *mending) mendPresence() {
	stored := rootOf(m.Old)
	evident := slices.DeleteFunc(m.missing(), func(path fieldpath.Path) bool {
		return !namesItsValue(path, stored.at(path))
	})
	if len(evident) > 0 {
		m.mended = taking(m.mended, evident, stored)
	}
}

// mendInvented puts back the values that stand for absence in a version. They have no path there, only a parent.
func (m *mending) mendInvented(version *schemas.Version) {
	missing := m.missing()
	if missing == nil || version == nil {
		return
	}
	stored := m.Old.InReached(version).WithEntries(nil)
	parents, _ := skeleton(version.Root, stored.Whole(), []string{"apiVersion", "kind"}).(map[string]any)
	m.mended = taking(m.mended, missing, rootOf(stored.With(parents).InReached(m.Object.Version)))
}

// restore gives another manager back the values that it has lost, unless the applier has replaced them.
func (m *mending) restore(version *schemas.Version, lost *fieldpath.Set) []fieldpath.Path {
	stored := rootOf(m.Old.InReached(version))
	recoded, hidden := touchedIn(m.Converter, version, recodes), touchedIn(m.Converter, version, hides)
	paths := pathsOf(lost, func(path fieldpath.Path) bool {
		// A hidden item is kept by its fields, so it goes with the last of them.
		return stored.at(path).present && (recoded(path) || hidden(path) && namesItsValue(path, stored.at(path)))
	})
	if paths == nil {
		return nil
	}
	restored := taking(m.mended.InReached(version), paths, stored).InReached(m.Object.Version)
	before, after := defaulted(m.mended), defaulted(restored)
	overridden := pathsOf(m.applied, func(path fieldpath.Path) bool {
		applied := before.at(path)
		return applied.present && (!after.at(path).present || applied.isUnit() && !applied.equal(after.at(path)))
	})
	if overridden != nil || restored.Report.Overflow {
		return nil
	}
	m.mended = restored
	return paths
}

// defaultedAgain returns the applied paths at which a default has taken the stored value's place, in an object that
// has lost another field and that some manager's version can't express any more.
func (m *mending) defaultedAgain(all managers) []fieldpath.Path {
	stored, written := defaulted(m.Old), defaulted(m.mended)
	paths := pathsOf(m.applied, func(path fieldpath.Path) bool {
		is, parent := written.at(path), path[:len(path)-1]
		isDefault := is.present && is.node != nil && jsondiff.Equal(is.value, is.node.Structural.Default.Object)
		return isDefault && !is.equal(stored.at(path)) && written.at(parent).lacksFieldOf(stored.at(parent))
	})
	filled := m.mended.With(written.value.(map[string]any))
	leavesOutMore := func(entry metav1.ManagedFieldsEntry) bool {
		version := m.versionOf(entry)
		return version != nil && filled.InReached(version).Report.LeftOut > m.Old.InReached(version).Report.LeftOut
	}
	if paths == nil || !slices.ContainsFunc(all, leavesOutMore) {
		return nil
	}
	return paths
}

func (m *mending) checkApplied(all managers) error {
	missing := append(m.missing(), m.defaultedAgain(all)...)
	if missing == nil {
		return nil
	}
	// A hidden value goes with a parent that pruning has emptied, where that can't be empty.
	omitsEmpty := m.Object.SomeVersionOmitsEmpty()
	mayBeLost := func(mapping convert.Mapping) bool { return recodes(mapping) || omitsEmpty && hides(mapping) }
	if i := slices.IndexFunc(missing, touchedIn(m.Converter, m.Object.Version, mayBeLost)); i >= 0 {
		return fmt.Errorf("this apply would lose %s, which a manager's version can't express without the fields "+
			"that nobody applies any more: apply those too, or first remove them with a patch",
			pathText(missing[i]))
	}
	return nil // another webhook has removed them
}
