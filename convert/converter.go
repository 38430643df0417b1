// Package convert converts custom resources between versions by the rules of a
// Conversion, and loses nothing: what a version can't express travels in annotations.
package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Converter converts the objects of one CRD. It is safe for concurrent use.
type Converter struct {
	crd         *schemas.CRD
	hops        []*hop
	routes      map[[2]string][]*hop // by the names of both ends
	apiVersions map[string]*rawjson.Value
	embeds      bool // some version has an embedded resource
	limits      []Limit
	funcs       []Func
	// editsMetadata says that some step reads or writes a label or an annotation.
	editsMetadata bool
}

// Report says what became of the values of an object that the rules alone couldn't carry.
type Report struct {
	// Kept counts the values put in annotations, and Restored those taken from them.
	Kept, Restored int
	// LeftOut counts the values that a rule couldn't express. They are kept, unless the rule says not to.
	LeftOut int
	// Dropped counts the kept values given up, because their list item couldn't be told or there was no room.
	Dropped int
	// Overflow says that there was no room: storing the result would lose data.
	Overflow bool
}

// CRD returns the type that c converts.
func (c *Converter) CRD() *schemas.CRD { return c.crd }

// Convert returns a JSON object in another version, named without its group.
// Its content is never an error; only a wrong kind or an unknown version is.
func (c *Converter) Convert(object []byte, version string) ([]byte, Report, error) {
	r := newRun()
	defer r.release()
	in, err := r.arena.Parse(object)
	if err != nil {
		return nil, Report{}, err
	}
	if group, _ := splitAPIVersion(in.Get("apiVersion").Text()); group != c.crd.Group || in.Get("kind").Text() != c.crd.Kind {
		return nil, Report{}, fmt.Errorf("the object is no %s of %s", c.crd.Kind, c.crd.Group)
	}
	out, err := r.convert(c, in, version)
	if err != nil {
		return nil, Report{}, err
	}
	return out.AppendJSON(nil), r.report, nil
}

// CheckWrite returns an error if storing an object, as it is written, would lose data for lack of room in its annotations.
func (c *Converter) CheckWrite(object []byte) error {
	var arena rawjson.Arena
	in, err := arena.Parse(object)
	if err != nil {
		return err
	}
	_, written := splitAPIVersion(in.Get("apiVersion").Text())
	for _, stored := range c.crd.Versions {
		if !stored.Storage || stored.Name == written {
			continue
		}
		if marker := in.At(annotationsPath).Get(overflowAnnotation); marker != nil {
			return fmt.Errorf("%s can't show all of this object within the 256 KiB of annotations, so this write would lose the rest: write it through %s",
				written, stored.Name)
		}
		// A version that no step reaches fails in conversion, with its own message.
		if _, report, err := c.Convert(object, stored.Name); err == nil && report.Overflow {
			return errors.New("the fields that the stored version " + stored.Name +
				" can't express don't fit in the 256 KiB of annotations: make them, or the object's other annotations, smaller")
		}
	}
	return nil
}

func splitAPIVersion(apiVersion string) (group, version string) {
	group, version, _ = strings.Cut(apiVersion, "/")
	return group, version
}

var runs = sync.Pool{New: func() any { return new(run) }}

func newRun() *run { return runs.Get().(*run) }

// largestPooled keeps one large review from pinning its memory.
const largestPooled = 4 << 20

func (r *run) release() {
	if r.expands {
		r.expands = false
		expanding.Unlock()
	}
	if r.arena.Size()+cap(r.text)+cap(r.scratch) <= largestPooled {
		r.arena.Reset()
		runs.Put(r)
	}
}

func (r *run) convert(c *Converter, in *rawjson.Value, to string) (*rawjson.Value, error) {
	_, from := splitAPIVersion(in.Get("apiVersion").Text())
	route, found := c.routes[[2]string{from, to}]
	if !found {
		return nil, c.noRoute(from, to)
	}
	out := r.follow(c, route, in, true)
	if c.embeds && r.report.Restored > 0 && !embeddedResourcesValid(out, c.crd.Version(to)) {
		out = r.follow(c, route, in, false)
	}
	return out, nil
}

func (c *Converter) noRoute(from, to string) error {
	for _, version := range []string{from, to} {
		if c.crd.Version(version) == nil {
			return fmt.Errorf("%s has no version %q: it has %s", c.crd.Name, version, strings.Join(c.crd.VersionNames(), ", "))
		}
	}
	return fmt.Errorf("no steps of the Conversion %s lead from %s to %s", c.crd.Name, from, to)
}

// follow converts along a route. Without restore, kept values stay in their annotations.
func (r *run) follow(c *Converter, route []*hop, in *rawjson.Value, restore bool) *rawjson.Value {
	r.report, r.plain, r.depth, r.carried = Report{}, false, 0, r.carried[:0]
	r.anchors = r.anchors[:0]
	r.path, r.elements, r.kept, r.found, r.items, r.waiting = r.path[:0], r.elements[:0], r.kept[:0], r.found[:0], r.items[:0], r.waiting[:0]
	metadata := in.Get("metadata")
	if metadata.Kind() != rawjson.Object { // apply sends none, and the API server wants one back
		metadata = emptyObject
	}
	if len(route) == 0 {
		return r.arena.Set(in, annotationsPath[:1], metadata)
	}
	stay, changed := r.readAnnotations(c, route, in, restore)
	out := in
	if c.editsMetadata && changed {
		out = r.arena.Set(r.arena.Set(in, annotationsPath[:1], metadata), annotationsPath, r.object(stay))
	} else if metadata == emptyObject {
		out = r.arena.Set(in, annotationsPath[:1], metadata)
	}
	for _, h := range route {
		if h.legacy != nil {
			out = r.readLegacy(c, h, out, restore)
		}
		source, firstKept := out, len(r.kept)
		out.Freeze()
		r.hop, r.carries = h, len(r.kept) > 0 || slices.ContainsFunc(r.carried, func(version string) bool {
			return slices.Contains(c.routes[[2]string{version, h.to.version.Name}], h)
		})
		s := scope{root: h.from.root, target: h.to.root, in: out, pending: r.pendingFor(h), out: r.arena.Container(rawjson.Object, 8)}
		s.out.Append("apiVersion", c.apiVersions[h.to.version.Name])
		s.out.Append("kind", in.Get("kind"))
		s.out.Append("metadata", source.Get("metadata"))
		out = r.convertScope(&s)
		if len(route) > 1 {
			r.noteKept(r.kept[firstKept:])
		}
		if h.legacy != nil {
			out = r.writeLegacy(h, source, out, r.kept[firstKept:])
		}
	}
	if c.editsMetadata {
		stay, changed = out.At(annotationsPath).Members(), changed || out.At(annotationsPath).Len() == 0
	}
	if changed || len(r.kept) > 0 {
		out = r.arena.Set(out, annotationsPath, r.writeAnnotations(stay, route[0].from.version.Name))
	}
	return out
}

// embeddedResourcesValid makes the check with which the API server would fail a read, so that a forged entry can't.
func embeddedResourcesValid(object *rawjson.Value, version *schemas.Version) bool {
	decoded, err := decode(object)
	return err == nil && objectmeta.Coerce(nil, decoded, version.Root.Structural, false, false) == nil
}
