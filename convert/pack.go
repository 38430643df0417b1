package convert

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

const (
	// annotationLimit is what all of an object's annotations share. Past it the API server fails the conversion.
	annotationLimit = apivalidation.TotalAnnotationSizeLimitB
	// packAbove leaves the rest to the annotations that users, and later steps, add.
	packAbove = annotationLimit / 2
	// maxExpandedBytes bounds the weight of what an object's compressed entries expand
	// to. An object is at most 3 MiB, and each of its entries repeats a path.
	maxExpandedBytes = 16 << 20

	// overflowAnnotation marks an object that lacks values of the version that it names.
	overflowAnnotation = v1alpha1.KeptPrefix + "overflow"
)

func totalSize(records []record) (size int) {
	for i := range records {
		size += records[i].size()
	}
	return size
}

// fit makes records fit beside used bytes of other annotations. It compresses them, then merges
// them by subtree, and at last gives up the largest. marked says to add the overflow annotation.
func (r *run) fit(records []record, used int, source string) (fitted []record, marked bool) {
	if len(records) == 0 || used+totalSize(records) <= packAbove {
		return records, false
	}
	var packer packer
	// Compression alone keeps the names, and with them what apply can do.
	const worthCompressing = 1 << 10
	for i := range records {
		if len(records[i].entries) > worthCompressing {
			packer.pack(&records[i])
		}
	}
	records = r.mergeSubtrees(records, max(packAbove, used+(annotationLimit-used)/2)-used, &packer)

	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.size(), b.size()) })
	if n := countFitting(records, annotationLimit-used); n < len(records) {
		room := annotationLimit - used - len(overflowAnnotation) - len(source)
		n = countFitting(records, room)
		for _, rec := range records[n:] {
			r.report.Dropped += rec.count
		}
		records, marked, r.report.Overflow = records[:n], room >= 0, true
	}
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.name, b.name) })
	return records, marked
}

// weight counts each value of some JSON as well as its bytes, as a value takes far more memory than its text.
func weight(text string) int {
	return len(text) + 32*rawjson.CountValues(text)
}

func countFitting(records []record, room int) int {
	expanded := 0
	for i := range records {
		expanded += weight(records[i].entries) + weight("[]")
		if room -= records[i].size(); room < 0 || expanded > maxExpandedBytes {
			return i
		}
	}
	return len(records)
}

// mergeSubtrees makes one record of all those below a field such as spec.hooks, largest first, until they fit in room.
func (r *run) mergeSubtrees(records []record, room int, packer *packer) []record {
	type subtree struct {
		name    string
		records []record
		size    int
	}
	var subtrees []*subtree
	byName := map[string]*subtree{}
	for _, rec := range records {
		top := *rec.entry
		top.path = top.path[:min(2, len(top.path))]
		r.text = r.appendUnit(append(r.text[:0], top.hop.header...), &top)
		name := r.annotationName(&top, top.hop.from.root.unitName(top.path), r.digest(r.text))
		if byName[name] == nil {
			byName[name] = &subtree{name: name}
			subtrees = append(subtrees, byName[name])
		}
		tree := byName[name]
		tree.records, tree.size = append(tree.records, rec), tree.size+rec.size()
	}
	slices.SortStableFunc(subtrees, func(a, b *subtree) int { return cmp.Compare(b.size, a.size) })

	excess := totalSize(records) - room
	records = records[:0]
	for _, tree := range subtrees {
		if excess > 0 && len(tree.records) > 1 {
			merged := r.joinRecords(tree.name, tree.records)
			packer.pack(&merged)
			tree.records, excess = []record{merged}, excess-tree.size+merged.size()
		}
		records = append(records, tree.records...)
	}
	return records
}

// packer reuses a compressor, which is large.
type packer struct{ writer *flate.Writer }

// pack compresses a record, if that makes it smaller.
func (p *packer) pack(rec *record) {
	var out bytes.Buffer
	// None of these can fail: the level is valid, and so is any write to a bytes.Buffer.
	if p.writer == nil {
		p.writer, _ = flate.NewWriter(nil, flate.DefaultCompression)
	}
	p.writer.Reset(&out)
	_, _ = io.WriteString(p.writer, "["+rec.entries+"]")
	_ = p.writer.Close()
	if packed := base64.StdEncoding.EncodeToString(out.Bytes()); len(packed) < len(rec.entries) {
		rec.packed = packed
	}
}

// inflate is the inverse of pack. It returns nil for damaged text, and for text that expands past the budget.
func (r *run) inflate(packed string, budget *int) *rawjson.Value {
	reader := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	var text strings.Builder
	_, err := io.CopyN(&text, reader, largeExpansion)
	if err == nil {
		if !r.expands {
			expanding.Lock()
			r.expands = true
		}
		_, err = io.CopyN(&text, reader, int64(*budget-text.Len()+1))
	}
	if *budget -= weight(text.String()); !errors.Is(err, io.EOF) || *budget < 0 {
		return nil
	}
	values, _ := r.arena.ParseString(text.String())
	return values
}

const largeExpansion = 64 << 10

// expanding lets one conversion at a time hold a large expansion, whose memory its request hasn't claimed.
var expanding sync.Mutex
