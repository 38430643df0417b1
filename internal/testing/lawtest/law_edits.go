package lawtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdferry/ferry/schemas"
)

// editing is an object before and after an edit, as the edited version and its own show it.
type editing struct {
	*Loaded
	*Edit
	ties         *ties
	home, edited string
	// shown is in the edited version, and held in the object's own.
	shownBefore, shownAfter object
	heldBefore, heldAfter   []leaf
	// byRules is what the rules alone make of the edited object.
	byRules object
	// old is the value that was at the edit's path, and target its class.
	old    any
	target *class
	// written are the leaves that the edit adds, and touched the classes of those and of the ones that it removes.
	written, removed []leaf
	touched          map[*class]bool
	// uncertain says that items may have been lost from sight, which their kept values don't survive.
	uncertain bool
}

// checkEdit edits an object through another version, and looks at it in both.
func (l *Loaded) checkEdit(trial Trial) {
	e := &editing{Loaded: l, Edit: trial.Edit, home: versionOf(trial.Object), edited: trial.Route[0]}
	there, out := l.hop(l.defaulted(trial.Object), e.edited)
	e.shownBefore = l.defaulted(there)
	if e.Edit == nil || len(e.Path) == 0 {
		return
	}
	e.shownAfter, e.old = e.apply(e.shownBefore)
	if e.shownAfter == nil || !l.admits(e.shownAfter) {
		return
	}
	e.shownAfter = l.defaulted(e.shownAfter)
	held, back := l.hop(e.shownAfter, e.home)
	for _, stored := range []object{held, l.defaulted(held)} {
		l.requireWithin(LiveDataWins, e.shownAfter, Visible(l.in(stored, e.edited)))
	}
	if l.AnyRule(letsGo) {
		return
	}
	e.uncertain = back.Dropped+out.LeftOut+back.LeftOut > 0
	e.observe(held)
	e.requireSurvivors()
	e.requireOwnItems()
	// To write or to remove a value that means absence is no edit.
	if len(l.route(e.home, e.edited)) == 1 && !same(l.meant(e.shownBefore), l.meant(e.shownAfter)) {
		e.requireEditShows(held)
		e.requireDeleted()
	}
}

func (e *editing) observe(held object) {
	t := e.between(e.home, e.edited)
	e.ties, e.touched, e.byRules = t, map[*class]bool{}, e.meant(e.plain(e.shownAfter, e.home))
	e.heldBefore, e.heldAfter = t.leaves(e.meant(e.in(e.shownBefore, e.home))), t.leaves(e.meant(held))
	before, after := t.leaves(e.shownBefore), t.leaves(e.shownAfter)
	e.written, e.removed = minus(after, before), minus(before, after)
	for _, f := range slices.Concat(e.written, e.removed) {
		e.touched[f.class] = true
	}
	e.target = t.at(e.edited, e.schemaPath())
	if e.Op == "reverse" && e.target.is(solid) {
		e.touched[e.target] = true
	}
}

func (e *editing) schemaPath() (path schemas.Path) {
	for _, name := range e.Path {
		path = path.Child(name)
	}
	return path
}

// holder is the schema of what holds the edit's target.
func (e *editing) holder() *Schema { return e.ties.find(e.edited, e.schemaPath()[:len(e.Path)-1]) }

// requireSurvivors expects all that the edit didn't touch to be as it was.
func (e *editing) requireSurvivors() {
	ended := map[*class]bool{}
	if e.Op == "remove" || e.Op == "set" && (scalarOrNil(e.old) == nil || e.Value == nil) || e.Op == "insert" {
		ended = e.ties.below(e.target)
		holder := e.holder()
		for _, collection := range e.ties.of(holder).members { // an item may be wrapped in the other version
			if holder.each() != nil && collection.each() != nil {
				maps.Copy(ended, e.ties.below(e.ties.of(collection.each())))
			}
		}
	}
	renames := false
	for c := range e.touched {
		renames = renames || c.is(identifies)
	}
	untouched := func(f leaf) bool {
		mayMove := f.items != nil && (renames || e.uncertain)
		return !f.blank && !e.touched[f.class] && !mayMove
	}
	before, after := where(e.heldBefore, untouched), where(e.heldAfter, untouched)
	for _, f := range minus(before, after) {
		// A value that stands for absence comes and goes with its parent.
		if (!ended[f.class] || e.Op == "insert") && !f.class.is(invents) {
			violate(LiveDataWins, "%v is lost, though the edit to %s didn't touch it", f, e.shownAfter)
		}
	}
	for i := range e.Path { // an emptied parent may have a spelling, such as "* *"
		above := e.ties.at(e.edited, e.schemaPath()[:i])
		ended[above] = ended[above] || above.is(coded)
	}
	// An edit of a parent that stood for a kept null makes its defaults real.
	defaults := where(e.ties.leaves(e.byRules), func(f leaf) bool { return f.class.is(defaulted) })
	for _, f := range minus(minus(after, before), defaults) {
		if !f.class.is(invents) && (!ended[f.class] || !f.class.is(identifies|coded)) {
			violate(LiveDataWins, "%v appears, though the edit to %s didn't touch it", f, e.shownAfter)
		}
	}
}

// requireEditShows expects the touched fields to be what the rules make of the edit, and not what was kept.
func (e *editing) requireEditShows(held object) {
	// To set a field to a default looks like no edit, which is a limit.
	isNews := func(c *class) bool {
		return !c.is(defaulted) ||
			slices.ContainsFunc(e.written, func(f leaf) bool { return f.class == c && token.MatchString(f.value) })
	}
	exact := func(f leaf) bool {
		return e.touched[f.class] && isNews(f.class) && isValue(f) &&
			f.items == nil && !f.class.is(reads|solid|partial) &&
			!slices.ContainsFunc(f.class.members, func(p *place) bool {
				return p.isObject() && p.KeepsUnknown || p.Type == ""
			})
	}
	if differing(where(e.heldAfter, exact), where(e.ties.leaves(e.byRules), exact)) != nil {
		violate(LiveDataWins, "after the edit to %s, the rules give %s, but it is %s", e.shownAfter, e.byRules, held)
	}
	// Where values share a class, those that the edit wrote must show.
	written := where(e.written, func(f leaf) bool {
		return isValue(f) && isNews(f.class) && !f.class.is(reads|invents)
	})
	expressible := minus(written, minus(written, e.ties.leaves(e.plain(e.byRules, e.edited))))
	missing := minus(expressible, e.ties.leaves(e.plain(held, e.edited)))
	// Where something was left out, a value that isn't unique may only seem expressible, as another item has it too.
	missing = where(missing, func(f leaf) bool {
		return !f.class.is(partial) && (f.items == nil || !e.uncertain) || token.MatchString(f.value)
	})
	if missing != nil {
		violate(LiveDataWins, "the edit wrote %v, which %s doesn't show", missing, held)
	}
}

// requireDeleted expects the hidden fields of a deleted parent to be gone.
func (e *editing) requireDeleted() {
	path := e.schemaPath()
	if e.Op != "remove" || e.old == nil || e.ties.find(e.edited, path).Default != nil {
		return
	}
	counterparts := map[string][]schemas.Path{}
	for _, m := range e.converter.Explain(e.home, e.edited) {
		if !m.Holder {
			counterparts[m.Field.String()] = m.To
		}
	}
	for _, f := range where(e.heldAfter, isHiddenField) {
		for above := f.class.members[0].parent; above != nil && !f.class.is(invents); above = above.parent {
			to := counterparts[above.path.String()]
			if len(to) == 1 && path.Covers(to[0]) && e.ties.find(e.edited, to[0]).isObject() {
				violate(LiveDataWins, "%v outlives its parent, in %s", f, e.shownAfter)
			} else if len(to) > 0 {
				break
			}
		}
	}
}

// requireOwnItems follows tokens, and expects each to stay with those that it shared an item with.
func (e *editing) requireOwnItems() {
	before := uniqueTokens(e.heldBefore)
	origins := map[item]item{}
	for value, f := range uniqueTokens(e.heldAfter) {
		for i, now := range f.items {
			was := item{at: "new"}
			if old, existed := before[value]; existed && i < len(old.items) && old.items[i].schema == now.schema {
				was = old.items[i]
			} else if existed || !e.makesItem(now) {
				continue
			}
			if other, seen := origins[now]; seen && other != was {
				violate(LiveDataWins, "%v has joined another item, after the edit to %s", f, e.shownAfter)
			}
			origins[now] = was
		}
	}
	if e.Op != "remove" {
		return
	}
	for value := range uniqueTokens(e.removed) {
		for _, was := range before[value].items {
			for _, survivor := range origins {
				if survivor == was && e.ties.of(was.schema) == e.target && e.removesItem() {
					violate(LiveDataWins, "the item %s was deleted, and some of it stays, in %s", was.at, e.shownAfter)
				}
			}
		}
	}
}

func (e *editing) removesItem() bool {
	holder := e.holder()
	return holder.each() != nil && !e.target.is(solid) && !e.ties.of(holder).is(solid)
}

// makesItem reports whether the edit puts in an item of some list that has nothing in common with an earlier one.
func (e *editing) makesItem(it item) bool {
	holder := e.holder()
	if holder.Items == nil || e.ties.of(it.schema) != e.target || e.target.is(solid) || !holder.Items.isObject() {
		return false
	}
	before := e.ties.leaves(e.shownBefore)
	fresh := where(e.ties.leaves(e.shownAfter), func(f leaf) bool {
		return slices.ContainsFunc(f.items, func(it item) bool { return it.at == "/"+strings.Join(e.Path, "/") })
	})
	return len(minus(fresh, before)) == len(fresh)
}

func uniqueTokens(leaves []leaf) map[string]leaf {
	found, counts := map[string]leaf{}, map[string]int{}
	for _, f := range leaves {
		counts[f.value]++
		if `"`+token.FindString(f.value)+`"` == f.value && f.value != `""` {
			found[f.value] = f
		}
		if counts[f.value] > 1 {
			delete(found, f.value)
		}
	}
	return found
}
