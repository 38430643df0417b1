package lawtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/kept"
)

// checkLossless takes an object along a route and home, without the defaults of each version and then with them.
func (l *Loaded) checkLossless(trial Trial) {
	in, home := trial.Object, versionOf(trial.Object)
	bare, filled := in, in
	for _, version := range trial.Route {
		bare, filled = l.in(bare, version), l.defaulted(l.in(filled, version))
		if !l.fits(bare) {
			violate(Total, "the schema of %s doesn't admit %s", version, bare)
		}
	}
	bare = l.in(bare, home)
	if !l.equalButLetGo(in, bare) {
		violate(Lossless, "it comes back as %s", bare)
	}
	l.requireWithin(Lossless, in, Visible(l.in(filled, home)))
	l.checkLegacy(in, trial.Route[0])
}

// fits is admits without what Ferry leaves to the API server, as it does any other constraint: the keys of lists.
func (s *Schema) fits(value any) bool {
	if s == nil {
		return true
	}
	members, isObject := value.(object)
	items, isList := value.([]any)
	switch {
	case isList && s.Items != nil:
		return !slices.ContainsFunc(items, func(item any) bool { return !s.Items.fits(item) })
	case isObject && s.Type == "object":
		return !slices.ContainsFunc(sortedKeys(members), func(name string) bool {
			return !s.member(name).fits(members[name])
		})
	}
	return s.admits(value, false)
}

// fits holds for any object if the author has let values past an enum.
func (l *Loaded) fits(o object) bool {
	return l.Versions[versionOf(o)].fits(content(o)) || l.AnyRule(func(r v1alpha1.Rule) bool { return r.IgnoreEnum })
}

// equalButLetGo compares all of two objects, unless a rule has keep: false. Then it compares the other values.
func (l *Loaded) equalButLetGo(a, b object) bool {
	a, b = l.meant(a), l.meant(b)
	if l.keepsOnTheWayBack() { // that is no part of the object
		b = Visible(b)
	}
	if !l.AnyRule(letsGo) {
		return same(withAnnotations(a, metadataMap(a, "annotations")), b)
	}
	return differing(l.heldOn(a), l.heldOn(b)) == nil
}

// heldOn returns the values that no rule lets go, by itself or with the item or the parent around it.
func (l *Loaded) heldOn(o object) []leaf {
	t, lost := l.throughout(), map[*class]bool{}
	for _, c := range t.classes {
		c = c.root()
		if c.is(letGo) && !lost[c] {
			maps.Copy(lost, t.below(c))
			// The items that hold it change, so the values that other steps have kept in them may not find them.
			for _, p := range c.members {
				for ; p.parent != nil && len(l.Steps) > 1; p = p.parent {
					if p.isItem() {
						maps.Copy(lost, t.below(t.of(p.Schema)))
					}
				}
			}
		}
	}
	// What is let go may be all of an item, or decide whether a parent is there for a rule that runs on absence.
	return where(t.leaves(o), func(f leaf) bool {
		return isValue(f) && !lost[f.class] && !f.class.is(invents|defaulted|identifies)
	})
}

// requireWithin allows got to differ from want only by what defaults add.
func (l *Loaded) requireWithin(law Law, want, got object) {
	want, got = l.meant(Visible(want)), l.meant(got)
	if l.AnyRule(letsGo) {
		if changed := differing(l.heldOn(want), l.heldOn(got)); changed != nil {
			violate(law, "with defaults on the way, it differs in %v: %s", changed, got)
		}
		return
	}
	if !within(want, got) {
		violate(law, "with defaults on the way, %s comes back as %s", want, got)
	}
	t := l.throughout()
	for _, added := range where(minus(t.leaves(got), t.leaves(want)), isValue) {
		if !added.class.is(defaulted) && (!added.class.is(invents) || !l.hasDefaults()) {
			violate(law, "%v appears, and no default gives it: %s", added, got)
		}
	}
}

// keepsOnTheWayBack reports whether an object that returns may need annotations: against a default, for its parts,
// for a parent that has lost its empty values, or for a family.
func (l *Loaded) keepsOnTheWayBack() bool {
	hasFamily := func(step v1alpha1.Step) bool {
		return len(step.Legacies) > 1 && strings.HasSuffix(step.Legacies[1].Annotation, "*")
	}
	return l.hasDefaults() || l.AnyRule(marksParts) || slices.ContainsFunc(l.Steps, hasFamily) ||
		slices.ContainsFunc(l.VersionNames(), l.omitsEmpty)
}

func (l *Loaded) hasDefaults() bool {
	for _, c := range l.throughout().classes {
		if c.is(defaulted) {
			return true
		}
	}
	return false
}

// within reports whether b is a, but for more fields, which may also have made an object of a null.
func within(a, b any) bool {
	switch x := a.(type) {
	case nil:
		_, isObject := b.(object)
		return b == nil || isObject
	case object:
		y, holds := b.(object)
		for name, value := range x {
			other, present := y[name]
			holds = holds && present && within(value, other)
		}
		return holds
	case []any:
		y, isList := b.([]any)
		return isList && slices.EqualFunc(x, y, within)
	}
	return jsondiff.Equal(a, b)
}

// checkLegacy leaves an object only the copy that an earlier webhook would have written.
func (l *Loaded) checkLegacy(in object, to string) {
	steps := l.route(versionOf(in), to)
	legacy := steps[0].Legacy
	if len(steps) > 1 || legacy == nil || legacy.CEL != nil || legacy.Version != versionOf(in) || l.AnyRule(letsGo) {
		return
	}
	back := l.meant(l.in(without(l.in(in, to), kept.Is), versionOf(in)))
	in = l.meant(in)
	want, got := any(content(in)), any(content(back))
	if legacy.Path != "" {
		want, got = in[legacy.Path], back[legacy.Path]
	}
	leavesCopy := func(rule v1alpha1.Rule) bool {
		return namesMetadata(rule) ||
			legacy.Path != "" && strings.HasPrefix(rule.From, "status") != strings.HasPrefix(rule.To, "status")
	}
	if want != nil && !jsondiff.Equal(want, got) && !slices.ContainsFunc(steps[0].Rules, leavesCopy) {
		violate(Lossless, "from the legacy copy alone, it comes back as %s", back)
	}
}

func namesMetadata(rule v1alpha1.Rule) bool {
	return strings.HasPrefix(rule.From, "metadata.") || strings.HasPrefix(rule.To, "metadata.")
}

// checkMinimal takes away each annotation in turn, and expects to miss it.
func (l *Loaded) checkMinimal(trial Trial) {
	in, home, to := trial.Object, versionOf(trial.Object), trial.Route[0]
	if l.AnyRule(marksParts) {
		return // the author has asked for more
	}
	there := without(l.in(in, to), func(name string) bool {
		return strings.HasPrefix(name, legacyPrefix) || kept.IsSeal(name)
	})
	back := l.in(there, home)
	for _, name := range keptNames(back) {
		if slices.Contains(keptNames(there), name) || !l.keepsOnTheWayBack() && !l.AnyRule(letsGo) {
			violate(Minimal, "converting back leaves %s", back)
		}
	}
	// A value may be kept against a default, or against the loss of an empty parent, and a parent for the sake of
	// values that other steps have kept in it.
	if len(l.route(home, to)) > 1 || l.omitsEmpty(to) || l.hasDefaults() || l.AnyRule(letsGo) {
		return
	}
	if len(keptNames(there)) > 0 && same(l.in(Visible(there), home), back) {
		violate(Minimal, "nothing is lost without annotations, yet it is %s", there)
	}
	for _, name := range keptNames(there) {
		rest := without(there, func(other string) bool { return other == name })
		if same(Visible(l.in(rest, home)), back) {
			violate(Minimal, "nothing is lost without %s, in %s", name, there)
		}
	}
}
