package learn

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// writer goes through the fields of From, parents first, and writes a rule for each that its name doesn't take to its
// counterpart.
type writer struct {
	*pairing
	// refused are the pairs whose rule doesn't load.
	refused map[link]bool
	rules   []rule
	// settled need no rule, and neither does anything in them. passed are objects that rules only lead through.
	settled, passed map[*field]bool
	// forAlias makes it prefer a rule for an object to rules for its fields, as an alias wins as a whole.
	forAlias bool
}

func (t *trace) writer(links []link, refused map[link]bool) *writer {
	w := &writer{pairing: t.pairing(links), refused: refused, settled: map[*field]bool{}, passed: map[*field]bool{}}
	for _, k := range links {
		w.join(k[0], k[1])
	}
	return w
}

// write returns the rules, and the counterpart of each field.
func (t *trace) write(refused map[link]bool) ([]rule, map[*field]*field) {
	links := slices.Clone(t.links)
	w := t.writer(links, refused)
	w.join(t.sides[0].Root, t.sides[1].Root)
	for f := range t.covered {
		w.settle(f)
	}
	extras := slices.Concat(w.splitRules(), w.aliasRules(), w.copyRules())
	w.fields(t.sides[0].Root, t.sides[1].Root)
	w.rules = append(w.rules, extras...)
	w.rest(t.sides[1].Root)
	return w.rules, w.partner
}

func (w *writer) settle(f *field) {
	w.settled[f] = true
	w.pass(f.Parent)
}

func (w *writer) pass(f *field) {
	for ; f != nil && !w.passed[f]; f = f.Parent {
		w.passed[f] = true
	}
}

// isFree reports whether f, which may be nil, has nothing to do with the other version so far.
func (w *writer) isFree(f *field) bool {
	return f != nil && w.count[f] == 0 && w.partner[f] == nil && w.firsts[f] == nil && !w.settled[f] && !w.passed[f]
}

// fields takes those of an object whose counterpart is image, or nil.
func (w *writer) fields(f, image *field) {
	for _, child := range f.Children {
		w.field(child, image.Child(child.Name()))
	}
}

func (w *writer) field(f, namesake *field) {
	switch other := w.partner[f]; {
	case w.settled[f]:
	case w.firsts[f] != nil:
		w.first(link{f, w.firsts[f]})
	case other != nil:
		w.pair(link{f, other}, other == namesake)
	case w.isFree(f) && w.goesByName(f, namesake):
		w.join(f, namesake)
		w.pair(link{f, namesake}, true)
	case f.InMetadata() && !f.IsLeaf():
		w.fields(f, nil)
	case !f.Is(schemas.Object) || f.Text != "" || !w.object(f, namesake):
		w.alone(f)
	}
}

// goesByName is for two fields that no value has gone between. If the webhook brings their values back all the same, it
// holds them apart on purpose. Otherwise it has forgotten them, or has refused them.
func (w *writer) goesByName(f, namesake *field) bool {
	if !w.isFree(namesake) || !f.Node.Type.Overlaps(namesake.Node.Type) || f.InMetadata() {
		return false
	}
	return slices.Contains(f.Appearing(), namesake) || slices.Contains(namesake.Appearing(), f) ||
		!comesBack(f) && !comesBack(namesake)
}

func comesBack(f *field) bool {
	var trials []*probe.Trial
	for _, leaf := range leavesOf(f) {
		if i := slices.IndexFunc(leaf.Trials, func(t *probe.Trial) bool { return !probe.IsEmpty(t.Value) }); i >= 0 {
			trials = append(trials, leaf.Trials[i])
		}
	}
	return len(f.Survey.Returning(trials)) > 0
}

// alone writes the rule for a field with no counterpart.
func (w *writer) alone(f *field) {
	k, list := w.linked(f, nil), f.Parent.Parent
	keyWithDefault := list != nil && w.firsts[list] != nil && f.Node.Structural.Default.Object != nil &&
		slices.Contains(list.Node.Structural.XListMapKeys, f.Name())
	if w.settle(f); !keyWithDefault && !w.refused[k] && !f.IsItem() && !f.InMetadata() {
		w.rules = append(w.rules, ruleFor(k))
	}
}

// pair takes two fields that stand for each other. implied says that they would without a rule.
func (w *writer) pair(k link, implied bool) {
	r := w.codec(k)
	wrapped := w.wrapped(k)
	if wrapped != nil && r.KeyBy+r.Text == "" {
		r.Wrap = wrapped.Name()
	}
	r.unsaid = r.unsaid || w.refused[k]
	changes := r.unsaid || !reflect.DeepEqual(r.Rule, ruleFor(k).Rule) || !sameValues(k[0], k[1])
	if !implied || changes {
		w.rules = append(w.rules, r)
	}
	w.pass(k[1])
	switch {
	case r.unsaid || w.whole[k[0]] || k[0].IsLeaf() || k[1].IsLeaf():
		w.settle(k[0])
		w.settle(k[1])
	case r.Wrap != "" && wrapped.Survey == k[0].Survey:
		w.settleWrapped(link{wrapped, k[1].Items})
		w.fields(k[0].Items, nil)
	case r.Wrap != "":
		w.settleWrapped(link{k[0].Items, wrapped})
	case k[0].Items != nil && k[1].Items != nil:
		w.roots(k[0].Items, k[1].Items, false)
	default:
		w.fields(k[0], k[1])
	}
}

// wrapped returns the field of one collection's items that stands for the other's items, with no codec, or nil.
func (w *writer) wrapped(k link) *field {
	for side, f := range k {
		if f.Items == nil || f.Node.Type != k[1-side].Node.Type || w.whole[f] {
			continue
		}
		for _, inner := range k[1-side].Items.Children {
			isAll := w.partner[f.Items] == inner || f.Items.Is(schemas.Object) && w.count[inner] == w.count[f.Items] &&
				w.count[inner] == w.count[inner.Parent] &&
				w.likeness(f.Items, inner) > w.likeness(f.Items, inner.Parent) &&
				slices.Contains(f.Items.Appearing(), inner) && !slices.Contains(inner.Parent.Appearing(), f.Items) &&
				w.firsts[inner] == nil && w.partner[inner] == nil
			if !isAll || !sameValues(inner, f.Items) {
				continue
			}
			if r := w.codec(w.linked(f.Items, inner)); !r.unsaid && reflect.DeepEqual(r.Rule, ruleFor(r.fields).Rule) {
				return inner
			}
		}
	}
	return nil
}

func (w *writer) settleWrapped(k link) {
	w.join(k[0], k[1])
	w.pair(k, true)
	w.settled[k[0]] = true
}

func (w *writer) first(k link) {
	r := ruleFor(k)
	r.List, r.unsaid = "first", w.refused[k]
	w.rules = append(w.rules, r)
	w.pass(k[1])
	switch {
	case r.unsaid:
		w.settle(k[0])
		w.settle(k[1])
	case k[0].Is(schemas.List) && w.partner[k[0]] == nil:
		w.roots(k[0].Items, k[1], false)
	default:
		w.roots(k[0], k[1].Items, true)
	}
}

// roots takes the two ends of a scope, such as the items of two lists. opened says that a is the one value of a first.
func (w *writer) roots(a, b *field, opened bool) {
	w.pass(b)
	switch other := w.partner[a]; {
	case w.settled[a]:
	case w.firsts[a] != nil && !opened:
		w.first(link{a, w.firsts[a]})
	case other != nil:
		w.pair(link{a, other}, other == b)
	case w.partner[b] == nil && a.Node.Type.Overlaps(b.Node.Type) &&
		(a.Is(schemas.Object) || w.count[a]+w.count[b] == 0):
		w.join(a, b)
		w.pair(link{a, b}, true)
	default:
		w.fields(a, nil)
	}
}

// object looks for the counterpart that saves the most rules. It reports whether anything in f has a counterpart.
func (w *writer) object(f, namesake *field) bool {
	var best *field
	most := 1.0
	if w.forAlias {
		most = 0.9
	}
	for _, image := range slices.Concat(w.images[f], f.Appearing()) {
		taken := w.isTaken(image)
		nests := f.Path.Covers(image.Path) != image.Path.Covers(f.Path)
		if !image.Is(schemas.Object) || image.InMetadata() || w.settled[image] || w.refused[link{f, image}] ||
			taken && (!nests || w.shared[link{f, image}] == 0) ||
			!w.inOneScope(f, image) && (!taken || w.holder(f) == nil || w.firsts[w.holder(f)] != image) {
			continue
		}
		score := w.likeness(f, image)
		rival := func(other *field) bool { return other.Is(schemas.Object) && w.likeness(other, image) > score }
		if !taken && image != namesake && slices.ContainsFunc(w.images[image], rival) {
			continue
		}
		if score += weight(1000, image == namesake && score > 0) + weight(1.05, w.holdsMostOf(image, f)); score > most {
			best, most = image, score
		}
	}
	switch {
	case best == nil && w.isFree(f):
		return false
	case best == nil:
		w.fields(f, w.freeObject(namesake))
	case w.isTaken(best): // only its fields move there
		w.rules = append(w.rules, ruleFor(link{f, best}))
		w.fields(f, best)
	default:
		w.join(f, best)
		w.pair(link{f, best}, best == namesake)
	}
	return true
}

func (w *writer) isTaken(f *field) bool {
	return w.partner[f] != nil || w.firsts[f] != nil || f.IsItem()
}

// freeObject returns an object that no rule has taken, as its name pairs it whether that helps or not, or else nil.
func (w *writer) freeObject(f *field) *field {
	if !f.Is(schemas.Object) || f.Text != "" || w.partner[f] != nil || w.firsts[f] != nil {
		return nil
	}
	return f
}

// rest writes the rules for the fields that only To has.
func (w *writer) rest(f *field) {
	for _, member := range f.Members() {
		switch {
		case w.settled[member]:
		case w.passed[member] || member.IsItem():
			w.rest(member)
		default:
			w.alone(member)
		}
	}
}

// codec returns the rule for two fields that stand for each other.
func (t *trace) codec(k link) rule {
	r, a, b := ruleFor(k), k[0], k[1]
	list := a
	if b.Is(schemas.List) {
		list = b
	}
	switch {
	case a.Text+b.Text != "":
		r.Text, r.unsaid = cmp.Or(a.Text, b.Text), a.Text != "" && b.Text != ""
	case t.separators[list] != "":
		r.Split = &v1alpha1.Split{Separator: t.separators[list]}
	case t.whole[a] || a.IsOpaque() || b.IsOpaque():
	case a.IsLeaf() && b.IsLeaf():
		fitScalars(&r)
	case t.keys[list] != nil && a.Node.Type != b.Node.Type:
		r.KeyBy = t.keys[list].Name()
	default:
		r.unsaid = a.Node.Type != b.Node.Type
	}
	return r
}

// sameValues reports whether two fields need no rule for their types and enums.
func sameValues(a, b *field) bool {
	members := func(f *field) (texts []string) {
		for _, member := range f.Node.Enum() {
			texts = append(texts, probe.JSON(member))
		}
		return slices.Compact(slices.Sorted(slices.Values(texts)))
	}
	return a.Guessed || b.Guessed || a.Node.Type == b.Node.Type && slices.Equal(members(a), members(b))
}
