package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// formatVersion is that of the annotations written today.
const formatVersion = "1"

var annotationsPath = []string{"metadata", "annotations"}

// readAnnotations takes the entries that a route restores into r.found, and returns the
// annotations that stay: the user's, those of other steps, and damaged or foreign ones.
func (r *run) readAnnotations(c *Converter, route []*hop, in *rawjson.Value, restore bool) (stay []rawjson.Member, changed bool) {
	annotations := in.At(annotationsPath)
	all := annotations.Members()
	if annotations.Kind() != rawjson.Object {
		return nil, false
	}
	budget := maxExpandedBytes
	stay = all
	for i, m := range all {
		readable := strings.HasPrefix(m.Name, v1alpha1.KeptPrefix) && !awaitsStatus(m.Name, in, route[0].from.version)
		if readable && r.readAnnotation(c, route, m, restore, &budget) {
			if !changed {
				stay, changed = r.annotations[:0], true
				stay = append(stay, all[:i]...)
			}
		} else if changed {
			stay = append(stay, m)
		}
	}
	if changed {
		r.annotations = stay
	}
	slices.SortStableFunc(r.found, compareEntries)
	return stay, changed
}

// readAnnotation reports whether the route uses an annotation up.
func (r *run) readAnnotation(c *Converter, route []*hop, m rawjson.Member, restore bool, budget *int) bool {
	if m.Name == overflowAnnotation {
		// One that names the object's own version was copied from another object.
		return m.Value.Text() == route[len(route)-1].to.version.Name || m.Value.Text() == route[0].from.version.Name
	}
	stored, err := r.arena.ParseString(m.Value.Text())
	if format := stored.Get("format"); err != nil || format == nil || format.Literal() != formatVersion ||
		stored.Get("group").Text() != c.crd.Group || stored.Get("kind").Text() != c.crd.Kind {
		return false
	}
	from, to := stored.Get("from").Text(), stored.Get("to").Text()
	for _, h := range route {
		if from == h.from.version.Name && to == h.to.version.Name {
			return true // it is on the wrong side of its step, and would come alive on the way back
		}
		if to == h.from.version.Name && from == h.to.version.Name {
			return restore && r.readEntries(stored, h, budget)
		}
	}
	r.noteCarried(c, stored, budget)
	return false
}

// Misplaced reports whether an annotation's kept values are of the side of their step that a version is on.
// No conversion by c leaves such an annotation, so another webhook has passed it along.
func (c *Converter) Misplaced(annotation, version string) bool {
	stored, _ := new(rawjson.Arena).ParseString(annotation) // what is damaged has no route
	route := c.routes[[2]string{version, stored.Get("to").Text()}]
	own := stored.Get("group").Text() == c.crd.Group && stored.Get("kind").Text() == c.crd.Kind
	return own && len(route) > 0 && route[len(route)-1].from.version.Name == stored.Get("from").Text()
}

func (r *run) storedEntries(stored *rawjson.Value, budget *int) *rawjson.Value {
	if packed := stored.Get("deflate"); packed != nil {
		return r.inflate(packed.Text(), budget)
	}
	return stored.Get("values")
}

func (r *run) readEntries(stored *rawjson.Value, h *hop, budget *int) bool {
	values := r.storedEntries(stored, budget)
	before := len(r.found)
	for _, m := range values.Members() {
		e, ok := r.readEntry(m.Value, h)
		if !ok {
			r.found = r.found[:before]
			return false
		}
		r.found = append(r.found, e)
	}
	return values.Kind() == rawjson.Array
}

// pendingFor returns the entries that a hop restores.
func (r *run) pendingFor(h *hop) pending {
	start := slices.IndexFunc(r.found, func(e entry) bool { return e.hop == h })
	if start < 0 {
		return pending{}
	}
	end := start
	for end < len(r.found) && r.found[end].hop == h {
		end++
	}
	return pending{entries: r.found[start:end]}
}

// record is the content of one annotation.
type record struct {
	name    string
	entry   *entry // its first
	count   int    // of its entries
	entries string // their stored forms, joined by commas
	packed  string // in place of entries: the same, compressed
}

func (rec *record) size() int {
	body := len(`"values":[]}`) + len(rec.entries)
	if rec.packed != "" {
		body = len(`"deflate":""}`) + len(rec.packed)
	}
	return len(rec.name) + len(rec.entry.hop.header) + body
}

// makeRecords gives each unit of server-side apply among the new entries a record, sorted by name.
func (r *run) makeRecords() []record {
	records := r.records[:0]
	for i := range r.kept {
		e := &r.kept[i]
		r.text = r.appendUnit(append(r.text[:0], e.hop.header...), e)
		rec := record{name: r.annotationName(e, e.hop.from.root.unitName(e.path), r.digest(r.text)), entry: e, count: 1}
		r.text = r.appendEntry(r.text[:0], e)
		rec.entries = r.arena.Copy(r.text)
		records = append(records, rec)
	}
	slices.SortFunc(records, func(a, b record) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.entries, b.entries))
	})
	r.records = records
	return r.mergeRecords(records)
}

// mergeRecords joins, in place, neighbours of one name.
func (r *run) mergeRecords(records []record) []record {
	merged := records[:0]
	for len(records) > 0 {
		rec, n := records[0], 1
		for n < len(records) && records[n].name == rec.name {
			n++
		}
		if n > 1 {
			rec = r.joinRecords(rec.name, records[:n])
		}
		merged, records = append(merged, rec), records[n:]
	}
	return merged
}

func (r *run) joinRecords(name string, records []record) record {
	joined := record{name: name, entry: records[0].entry}
	r.text = r.text[:0]
	for _, rec := range records {
		r.text = append(append(r.text, ','), rec.entries...)
		joined.count += rec.count
	}
	joined.entries = r.arena.Copy(r.text[1:])
	return joined
}

// unitName returns the last declared field on the way to an entry's unit, for people to read.
func (f *field) unitName(path []element) (name string) {
	for i, next := range path {
		if f == nil || i > 0 && f.node.Atomic() {
			break
		}
		if f.children[next.name] != nil {
			name = next.name
		}
		f = f.child(next.name)
	}
	return name
}

// annotationName is like kept.crdferry.io/v1.timeout.3fa1c2d4e5f60718.
func (r *run) annotationName(e *entry, hint, digest string) string {
	const longestName = 63
	r.scratch = append(r.scratch[:0], v1alpha1.KeptPrefix...)
	for _, word := range []string{e.hop.from.version.Name, hint} {
		start := len(r.scratch)
		for i := 0; i < len(word) && len(r.scratch)-start < (longestName-len(digest))/2-1; i++ {
			if c := word[i]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
				r.scratch = append(r.scratch, c)
			}
		}
		if len(r.scratch) > start {
			r.scratch = append(r.scratch, '.')
		}
	}
	r.scratch = append(r.scratch, digest...)
	return r.arena.Copy(r.scratch)
}

// writeAnnotations returns the annotations that stay together with those of the new entries, or nil for none.
func (r *run) writeAnnotations(stay []rawjson.Member, source string) *rawjson.Value {
	records := r.makeRecords()
	records, marked := r.fit(records, sizeOf(stay), source)
	if len(stay)+len(records) == 0 && !marked {
		return nil
	}
	out := r.arena.Container(rawjson.Object, len(stay)+len(records)+1)
	for _, m := range stay {
		_, replaced := slices.BinarySearchFunc(records, m.Name, func(rec record, name string) int { return strings.Compare(rec.name, name) })
		if !replaced && (!marked || m.Name != overflowAnnotation) {
			out.Append(m.Name, m.Value)
		}
	}
	for _, rec := range records {
		r.text = append(r.text[:0], rec.entry.hop.header...)
		if rec.packed != "" {
			r.text = append(append(append(r.text, `"deflate":"`...), rec.packed...), `"}`...)
		} else {
			r.text = append(append(append(r.text, `"values":[`...), rec.entries...), `]}`...)
		}
		out.Append(rec.name, r.arena.String(r.arena.Copy(r.text)))
		r.report.Kept += rec.count
	}
	if marked {
		out.Append(overflowAnnotation, r.arena.String(source))
	}
	return out
}
