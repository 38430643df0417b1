// Package engine runs a plan over the bytes of an object. It keeps each value that the way back wouldn't give, and
// restores those that were kept. It knows the shapes of codecs, and no codec by name.
package engine

import (
	"slices"
	"sync"

	"github.com/crdferry/ferry/convert/internal/digest"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Report has the fields of convert.Report.
type Report struct {
	Kept, Restored, LeftOut, Dropped int
	Overflow                         bool
}

// Run is the working memory of one conversion after another.
type Run struct {
	plan.Work
	// Report is that of the last conversion.
	Report Report

	plan *plan.Plan
	hop  *plan.Hop
	// rulesOnly is set while the rules run alone, keeping and counting nothing, to see what would come back.
	rulesOnly bool
	// leftOutByRules counts the values left out meanwhile.
	leftOutByRules int
	// filled are the other version's object with defaults in the fields that rules read.
	filled []*rawjson.Value
	// depth counts the recurring lists around the scope being converted.
	depth int
	// carried names the version of each annotation of other steps, and carries says
	// that the object has kept values of a version behind the current hop.
	carried []string
	carries bool
	// anchors are those of the object's kept values that depend on a later step.
	anchors []*plan.Field

	path        []kept.Element // from the root to the scope being converted, in the source version
	elements    []kept.Element // backs the paths of made entries
	made        []entry        // by this conversion
	found       []entry        // in the annotations
	live        []entry
	replayed    []entry
	items       []item
	waiting     []pending // for the items of the collections being converted
	annotations []rawjson.Member
	text        []byte

	digests digest.Digester
	reader  kept.Reader
	writer  kept.Writer
}

func newRun() *Run {
	r := new(Run)
	r.digests.Work, r.writer.Arena = &r.Work, &r.Arena
	return r
}

var runs = sync.Pool{New: func() any { return newRun() }}

// Start returns a Run, whose values live until End.
func Start() *Run { return runs.Get().(*Run) }

// largestPooled keeps one large review from pinning its memory.
const largestPooled = 4 << 20

// End gives the Run back.
func (r *Run) End() {
	r.reader.Release()
	if r.Arena.Size()+cap(r.text)+cap(r.Scratch)+r.writer.Size() <= largestPooled {
		r.Arena.Reset()
		runs.Put(r)
	}
}

// Convert takes an object along a route.
func (r *Run) Convert(p *plan.Plan, route []*plan.Hop, in *rawjson.Value) *rawjson.Value {
	out := r.follow(p, route, in, true)
	if p.Embeds && r.Report.Restored > 0 && !embeddedResourcesValid(out, route[len(route)-1].To.Version) {
		out = r.follow(p, route, in, false)
	}
	return out
}

// embeddedResourcesValid makes the check with which the API server would fail a read, so that a forged entry can't.
func embeddedResourcesValid(object *rawjson.Value, version *schemas.Version) bool {
	decoded, err := plan.Decode(object)
	return err == nil && structural.Coerce(decoded, version.Root.Structural, false)
}

var metadataPath = plan.AnnotationsPath[:1]

// follow is Convert. Without restore, kept values stay in their annotations.
func (r *Run) follow(p *plan.Plan, route []*plan.Hop, in *rawjson.Value, restore bool) *rawjson.Value {
	r.reset(p)
	if in.Get("metadata").Kind() != rawjson.Object { // apply sends none, and the API server wants one back
		in = r.Arena.Set(in, metadataPath, plan.EmptyObject)
	}
	if len(route) == 0 {
		return in
	}
	stay, changed := r.readAnnotations(route, in, restore)
	out := in
	if p.EditsMetadata && changed {
		out = r.Arena.Set(in, plan.AnnotationsPath, r.object(stay))
	}
	for _, h := range route {
		for _, l := range h.Legacies {
			out = r.readLegacy(h, l, out, restore)
		}
		source, first := out, len(r.made)
		out = r.convertHop(h, source)
		if len(route) > 1 {
			r.noteAnchors(r.made[first:])
		}
		for _, l := range h.Legacies {
			out = r.writeLegacy(h, l, source, out, r.made[first:])
		}
	}
	if p.EditsMetadata {
		stay = out.At(plan.AnnotationsPath).Members()
		changed = changed || len(stay) == 0
	}
	if changed || len(r.made) > 0 {
		out = r.Arena.Set(out, plan.AnnotationsPath, r.writeAnnotations(stay, route[0].From.Version.Name))
	}
	return out
}

func (r *Run) reset(p *plan.Plan) {
	r.plan, r.Report, r.rulesOnly, r.depth = p, Report{}, false, 0
	r.carried, r.anchors, r.path, r.elements = r.carried[:0], r.anchors[:0], r.path[:0], r.elements[:0]
	r.made, r.found, r.items, r.waiting = r.made[:0], r.found[:0], r.items[:0], r.waiting[:0]
	r.Objects, r.filled = [2]*rawjson.Value{}, r.filled[:0]
	r.reader.Reset()
	r.writer.Reset()
}

func (r *Run) convertHop(h *plan.Hop, in *rawjson.Value) *rawjson.Value {
	in.Freeze()
	isBehind := func(version string) bool { return slices.Contains(r.plan.Route(version, h.To.Version.Name), h) }
	r.hop, r.carries = h, len(r.made) > 0 || slices.ContainsFunc(r.carried, isBehind)
	r.setObjects(h, in)
	return r.convertRoot(h, in)
}

func (r *Run) convertRoot(h *plan.Hop, in *rawjson.Value) *rawjson.Value {
	s := scope{Run: r, root: h.From.Root, target: h.To.Root, in: in, pending: r.pendingFor(h)}
	s.out = r.Arena.Container(rawjson.Object, 8)
	s.out.Append("apiVersion", r.plan.APIVersions[h.To.Version.Name])
	s.out.Append("kind", in.Get("kind"))
	s.out.Append("metadata", in.Get("metadata"))
	return s.convert()
}

// byRules converts a scope by the rules alone.
func (r *Run) byRules(root, target *plan.Field, in *rawjson.Value) *rawjson.Value {
	was := r.rulesOnly
	r.rulesOnly = true
	out := (&scope{Run: r, root: root, target: target, in: in}).convert()
	r.rulesOnly = was
	return out
}

func (r *Run) countLeftOut() {
	if r.rulesOnly {
		r.leftOutByRules++
	} else {
		r.Report.LeftOut++
	}
}
