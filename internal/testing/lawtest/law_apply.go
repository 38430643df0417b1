package lawtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Apply is one server-side apply.
type Apply struct {
	Manager string `json:"manager"`
	Object  object `json:"object"`
}

// History returns applies by up to three managers, of which some change their version.
// Each has fields of its own, in parents and items that they share, and some take on a field of another's too.
func (l *Loaded) History(seed uint64) (history []Apply) {
	defer func() { _ = recover() }() // the trials of the other laws report why an object doesn't convert
	m, t := newValueMaker(newDice(seed, 1<<33)), l.installed().ties
	managers := []string{"m1", "m2", "m3"}[:pick(m.dice, 1, 2, 2, 2, 3)]
	owners, versions, last := map[*class]string{}, map[string]string{}, map[string]object{}
	ownerOf := func(c *class) string {
		if owners[c] == "" {
			owners[c] = pick(m.dice, managers...)
		}
		return owners[c]
	}
	for range 8 {
		manager := pick(m.dice, managers...)
		if versions[manager] == "" || m.oneIn(2*len(managers)) {
			versions[manager] = pick(m.dice, l.VersionNames()...)
		}
		version, next := versions[manager], units{}
		// Each class is taken from one source, or dropped.
		sources := []object{m.object(l.Problem, version), last[manager], last[manager], nil}
		if m.oneIn(6) {
			sources[3] = last[pick(m.dice, managers...)]
		}
		chosen := map[*class]int{}
		for i, source := range sources {
			if source == nil {
				continue
			}
			offered := t.units(l.plain(source, version))
			for _, name := range sortedKeys(offered) {
				u := offered[name]
				if _, decided := chosen[u.class]; !decided {
					chosen[u.class] = pick(m.dice, 0, 0, 0, 1, 2, 3)
				}
				if chosen[u.class] == i && (i > 0 || ownerOf(u.class) == manager) {
					next[name] = u
				}
			}
		}
		last[manager] = next.object(version)
		history = append(history, Apply{manager, last[manager]})
	}
	return history
}

// Playable returns the applies of a history that the law speaks of. It leaves out those that some version's lists
// can't hold, as their keys are missing or repeat, and those that ask for another value than another manager does.
func (l *Loaded) Playable(history []Apply) (playable []Apply) {
	t, last := l.installed().ties, map[string]object{}
	for _, apply := range history {
		if !l.admits(apply.Object) || refusedAsEmpty(l.crd.Version(versionOf(apply.Object)).Root, apply.Object) {
			continue
		}
		agrees := !slices.ContainsFunc(l.VersionNames(), func(version string) bool {
			stored := l.defaulted(l.in(l.defaulted(apply.Object), l.Stored))
			return !l.admits(l.in(apply.Object, version)) || !l.admits(l.in(stored, version)) ||
				l.hidesKey(apply.Object, version)
		})
		for manager, theirs := range last {
			if manager != apply.Manager {
				agrees = agrees && l.agree(t, apply.Object, theirs) && l.agree(t, theirs, apply.Object)
			}
		}
		if agrees {
			last[apply.Manager], playable = apply.Object, append(playable, apply)
		}
	}
	return playable
}

// refusedAsEmpty reports whether a value has an empty one in it that its schema doesn't allow. node may be nil.
func refusedAsEmpty(node *schemas.Node, value any) bool {
	if node == nil {
		return false
	}
	members, _ := value.(object)
	for name, member := range members {
		if refusedAsEmpty(node.Find(schemas.Path{{Name: name}}), member) {
			return true
		}
	}
	items, _ := value.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return refusedAsEmpty(node.Items, item) }) ||
		value != nil && jsondiff.Difference{After: value}.OfZeros() && structural.RefusesEmpty(node.Structural, value)
}

// hidesKey reports whether an object has a label or an annotation under a key that a version needs for a field.
func (l *Loaded) hidesKey(o object, version string) bool {
	return slices.ContainsFunc(l.converter.Explain(versionOf(o), version), func(m convert.Mapping) bool {
		return slices.ContainsFunc(m.To, func(to schemas.Path) bool {
			return to[0].Name == "metadata" && metadataMap(o, to[1].Name)[ruledKey] != nil
		})
	})
}

// agree reports whether a later apply has, of each class that both have, just what the earlier one shows in its
// version.
func (l *Loaded) agree(t *ties, later, earlier object) bool {
	shared, mine := l.classesOf(t, earlier), l.classesOf(t, later)
	maps.Copy(shared, l.classesOf(t, l.in(earlier, versionOf(later))))
	isShared := func(u unit) bool { return shared[u.class] && mine[u.class] && (!u.presence || u.class.is(solid)) }
	theirs := t.units(l.in(earlier, versionOf(later))).where(isShared)
	return maps.EqualFunc(t.units(later).where(isShared), theirs, unit.equal)
}

func (l *Loaded) classesOf(t *ties, o object) map[*class]bool {
	classes := map[*class]bool{}
	for _, u := range t.units(o) {
		classes[u.class] = classes[u.class] || !u.presence || u.class.is(solid)
	}
	return classes
}

// playing is a history under way.
type playing struct {
	*Loaded
	ties *ties
	// server has all versions, and alone has one for each that is its only one.
	server *Server
	alone  map[string]*Server
	last   map[string]object
	// exempt are the classes that a limit of apply has touched.
	exempt map[*class]bool
}

// checkHistory plays applies with Ferry, and the same applies, converted, on each version alone.
func (l *Loaded) checkHistory(history []Apply) {
	p := &playing{
		Loaded: l, ties: l.installed().ties, server: l.NewServer(),
		alone: map[string]*Server{}, last: map[string]object{}, exempt: map[*class]bool{},
	}
	for version := range l.Versions {
		p.alone[version] = &Server{Loaded: l, storage: version, alone: true}
	}
	for _, c := range p.ties.classes {
		if c.root().is(letGo) {
			maps.Copy(p.exempt, p.ties.below(c.root()))
		}
	}
	for i, apply := range l.Playable(history) {
		dropsPart := p.noteLimits(apply)
		p.last[apply.Manager] = apply.Object
		if !p.playAlone(apply) {
			return
		}
		err := p.server.Apply(apply, false)
		if err == nil && strings.Contains(strings.Join(p.server.warnings, " "), "apply again") {
			err = p.server.Apply(apply, false)
		}
		if err != nil {
			// With no manager left, the API server gives the defaults one.
			unmanaged := strings.Contains(err.Error(), "before-first-apply")
			// Defaults can make a list whose keys are missing or repeat, which Playable can't foresee.
			unkeyed := strings.Contains(err.Error(), "omits all key") ||
				strings.Contains(err.Error(), "duplicate entries")
			foreseen := (dropsPart || p.mayOmitEmpty()) && strings.Contains(err.Error(), "remove them with a patch")
			if unmanaged || unkeyed || foreseen {
				return
			}
			violate(ApplySafe, "apply %d is refused: %v", i+1, err)
		}
		if !l.admits(p.server.stored) { // pruning has made an item with no key, and the API server forgets its managers
			return
		}
		for _, version := range l.VersionNames() {
			shown := p.server.Get(version)
			p.requireApplied(shown)
			p.requireAsAlone(shown)
		}
	}
}

// playAlone reports whether each version would take the apply if it were the only one.
func (p *playing) playAlone(apply Apply) bool {
	for version, server := range p.alone {
		if server.Apply(Apply{apply.Manager, p.plain(apply.Object, version)}, false) != nil {
			return false
		}
	}
	return true
}

// noteLimits exempts the classes of which an apply drops a part, and those that two managers have.
func (p *playing) noteLimits(apply Apply) (dropsPart bool) {
	now := p.classesOf(p.ties, apply.Object)
	for manager, earlier := range p.last {
		for c, has := range p.classesOf(p.ties, earlier) {
			if has && now[c] && manager != apply.Manager && len(c.members) > 1 && c.is(solid|coded|reads) {
				p.exempt[c] = true
			}
		}
	}
	earlier := p.last[apply.Manager]
	if earlier == nil {
		return false
	}
	for _, version := range p.VersionNames() {
		// A list that is atomic in one version may be an empty one with keys in another, which has no path.
		shows := p.classesOf(p.ties, p.in(earlier, version))
		for c := range p.classesOf(p.ties, earlier) {
			p.exempt[c] = p.exempt[c] || c.is(solid) && len(c.members) > 1 && !shows[c]
		}
		converted, report := p.hop(apply.Object, version)
		stays := p.ties.units(converted)
		for name, u := range p.ties.units(p.in(earlier, version)) {
			_, kept := stays[name]
			if !kept && now[u.class] && packs(u.class) {
				p.exempt[u.class], dropsPart = true, true
			}
			dropsPart = dropsPart || !kept && report.LeftOut > 0
		}
	}
	return dropsPart
}

// packs reports whether a class can be several units in some version.
func packs(c *class) bool {
	roots := map[*Schema]bool{}
	for _, member := range c.members {
		root := member
		for root.parent != nil {
			root = root.parent
		}
		if roots[root.Schema] {
			return true
		}
		roots[root.Schema] = true
	}
	isObject := func(p *place) bool { return p.Type == "object" }
	return c.is(solid|partial) || c.is(invents) && slices.ContainsFunc(c.members, isObject)
}

// requireApplied expects each manager's version to show all that it last applied, whatever the limits.
func (p *playing) requireApplied(shown object) {
	has := p.ties.units(shown)
	for _, manager := range sortedKeys(p.last) {
		if versionOf(p.last[manager]) != versionOf(shown) {
			continue
		}
		for name, u := range p.ties.units(p.last[manager]) {
			got, present := has[name]
			omitted := p.mayOmitEmpty() && jsondiff.Difference{After: jsondiff.WithoutZeros(u.value)}.OfZeros()
			if (!present || !within(u.value, got.value)) && !p.letsGoOf(u.class) && !omitted {
				violate(ApplySafe, "%s applied %s as %s, and it is %s", manager, name, flow(u.value), shown)
			}
		}
	}
}

func (p *playing) mayOmitEmpty() bool { return slices.ContainsFunc(p.VersionNames(), p.omitsEmpty) }

func (p *playing) letsGoOf(c *class) bool { return p.exempt[c] && p.AnyRule(letsGo) }

// requireAsAlone compares the classes that nobody has, or that a manager of the shown version has.
func (p *playing) requireAsAlone(shown object) {
	version, elsewhere := versionOf(shown), map[*class]bool{}
	for _, applied := range p.last {
		for c, has := range p.classesOf(p.ties, applied) {
			elsewhere[c] = elsewhere[c] || has && versionOf(applied) != version
		}
	}
	counts := func(u unit) bool { return !p.exempt[u.class] && !u.class.is(invents) && !elsewhere[u.class] }
	alone := p.alone[version].Get(version)
	got, want := p.ties.units(shown).where(counts), p.ties.units(alone).where(counts)
	for name, u := range want {
		_, present := got[name]
		// Apply leaves null for an item that it has emptied, and a key that a map's values repeat has no owner there.
		excused := u.presence && slices.ContainsFunc(u.class.members, func(p *place) bool { return p.Nullable }) ||
			!u.presence && u.class.is(identifies)
		if !present && !u.class.is(defaulted) && !excused {
			violate(ApplySafe, "%s is missing from %s, and with one version it is %s", name, shown, alone)
		}
	}
	for name, u := range got {
		_, present := want[name]
		excused := !u.presence && u.class.is(identifies)
		if !present && !excused && (!u.class.is(defaulted) || token.MatchString(flow(u.value))) {
			violate(ApplySafe, "%s stays in %s, and with one version it is %s", name, shown, alone)
		}
	}
}
