package convert

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// run is the working memory of one conversion. It is reused.
type run struct {
	arena  rawjson.Arena
	report Report
	hop    *hop
	// plain is set while the rules run alone, keeping and counting nothing, to see what would come back.
	plain bool
	// expands says that it holds the lock on large expansions.
	expands bool
	// depth counts the recurring lists around the scope being converted.
	depth int
	// carried names the version of each annotation of other steps, and carries says
	// that the object has kept values of a version behind the current hop.
	carried []string
	carries bool
	// anchors are those of the object's kept values that depend on a later step.
	anchors []*field

	path        []element // from the root to the scope being converted, in the source version
	elements    []element // backs the paths of entries
	kept        []entry   // made by this conversion
	found       []entry   // read from the annotations
	live        []entry
	replayed    []entry
	items       []item
	index       itemIndex
	waiting     []pending // for the items of the collections being converted
	records     []record
	annotations []rawjson.Member
	text        []byte
	scratch     []byte
}

// scope is the conversion of a resource or of one item.
type scope struct {
	root, target *field
	in, out      *rawjson.Value
	pending      pending  // the target version's kept values within it
	blanks       []*field // parents that were empty, null or of the wrong type
	pinned       []*field // parents whose presence is kept
	skip         []*field // settled by an alias
	unshown      []*group // that had values, and gave none
	amended      []*field // parents that have an entry of their own
	// original, in a replay, is what the way back should give. Values that were checked by themselves are taken from it.
	original *rawjson.Value
}

// convertScope returns the converted scope, or nil if the target can express none of it.
func (r *run) convertScope(s *scope) *rawjson.Value {
	firstKept := len(r.kept)
	for _, group := range s.root.aliases {
		r.convertAliases(s, group)
	}
	r.convertField(s, s.root, s.in)
	for _, g := range s.root.groups {
		r.convertGroup(s, g)
	}
	r.restoreHidden(s)
	if !r.plain {
		r.keepRest(s, firstKept)
	} else {
		r.keepUnwritten(s)
	}
	// Guards come last, as they describe the output as it ends up.
	for i := firstKept; i < len(r.kept); i++ {
		if e := &r.kept[i]; e.guardedBy != nil {
			e.guard, e.guardedBy = r.guard(e.guardedBy, s.out), nil
		}
	}
	return s.out
}

func (r *run) convertField(s *scope, f *field, v *rawjson.Value) {
	if f.alias != nil && slices.Contains(s.skip, f) {
		return
	}
	switch {
	case f.role == part || f.group != nil:
	case f.role == hidden:
		r.hide(s, f, v)
	case f.split != nil:
		r.convertSplit(s, f.split, v)
	case f.role == parent:
		r.convertParent(s, f, v)
	default:
		r.convertMapped(s, f, v)
	}
}

func (r *run) put(s *scope, f *field, v *rawjson.Value) {
	if v != nil {
		s.out = r.arena.Set(s.out, f.path, v)
	}
}

// convertMapped converts a leaf or a collection. It keeps the value if the way back would give another.
func (r *run) convertMapped(s *scope, f *field, v *rawjson.Value) {
	pending := s.pending.at(f.peer.path)
	if s.original != nil && s.original.At(f.peer.path) != nil {
		pending.discard()
		r.put(s, f.peer, s.original.At(f.peer.path))
		return
	}
	out, restored := r.replacement(s, pending, f.peer.writes)
	if !restored && !pending.empty() {
		out = r.translate(f, r.withUnshown(f, v, pending), pending)
		restored = out != nil
	}
	if !restored {
		out = r.translate(f, v, pending)
	}
	if path := f.peer.path; out != nil && f.alias == nil && len(path) > 0 { // nothing else writes it, so there is no name to look for
		s.out = r.arena.Add(s.out, path, out)
	} else {
		r.put(s, f.peer, out)
	}

	switch {
	case out == nil:
		r.leaveOut(s, f, v)
	case r.plain:
	case !restored && v.Kind() == rawjson.Null:
		if out.Len() == 0 && (out.Kind() != rawjson.Null || !carriesNull(f.peer, f)) {
			r.keep(s, f, v, f.writes)
		}
	case !restored && (f.verbatim || f.role == collection):
	case !r.returns(f, v, out):
		r.keep(s, f, v, f.writes)
	}
}

// carriesNull reports whether a null may go from one field to another. The API
// server prunes one that isn't nullable, so it can only be what an apply left behind.
func carriesNull(from, to *field) bool { return to.nullable() || !from.nullable() }

// translate gives the peer's form of v, or nil if it has none.
func (r *run) translate(f *field, v *rawjson.Value, p pending) *rawjson.Value {
	switch {
	case v == nil:
		return nil
	case v.Kind() == rawjson.Null:
		if f.role == collection && !f.nullable() && !p.empty() { // apply has removed the last item that showed
			if items := r.convertItems(f, v, p); items.Len() > 0 {
				return items
			}
		}
		if f.role == collection && f.emptiedByApply(v) {
			return r.arena.Container(f.peer.containerKind(), 0)
		}
		if carriesNull(f, f.peer) {
			return v
		}
		return nil
	case f.verbatim && (f.role == leaf || p.empty()):
		return v
	case f.role == collection:
		if v.Kind() != f.containerKind() {
			return nil
		} else if f.recurs {
			return r.convertRecurring(f, v, p)
		}
		return r.convertItems(f, v, p)
	}
	out := r.recode(f, v)
	if out == nil && v.Kind() >= rawjson.Object {
		if completed := r.completed(f, v); completed != v {
			return r.recode(f, completed)
		}
	}
	return out
}

func (r *run) recode(f *field, v *rawjson.Value) *rawjson.Value {
	if f.codec != nil {
		v = f.codec(r, v)
	}
	if v == nil || !r.fits(f.peer, v) {
		return nil
	}
	return v
}

func (r *run) translatePlain(f *field, v *rawjson.Value) *rawjson.Value {
	was := r.plain
	r.plain = true
	v = r.translate(f, v, pending{})
	r.plain = was
	return v
}

// convertPlain converts a scope by the rules alone.
func (r *run) convertPlain(root, target *field, in *rawjson.Value) *rawjson.Value {
	was := r.plain
	r.plain = true
	out := r.convertScope(&scope{root: root, target: target, in: in})
	r.plain = was
	return out
}
