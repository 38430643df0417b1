package kept

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/base64"
	"io"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

const (
	// Limit is what all of an object's annotations share. Past it the API server fails the conversion.
	Limit = apivalidation.TotalAnnotationSizeLimitB
	// packAbove leaves the rest to the annotations that users, and later steps, add.
	packAbove = Limit / 2
	// worthCompressing is the size from which one record is.
	worthCompressing = 1 << 10
)

// Size is how much of Limit some annotations take.
func Size(annotations []rawjson.Member) (size int) {
	for _, m := range annotations {
		size += len(m.Name) + len(m.Value.Text())
	}
	return size
}

func (rec *record) size() int {
	if rec.packed != "" {
		return len(rec.name) + len(rec.opening) + len(`"deflate":""}`) + len(rec.packed)
	}
	return len(rec.name) + len(rec.opening) + len(`"values":[]}`) + len(rec.entries)
}

func totalSize(records []record) (size int) {
	for i := range records {
		size += records[i].size()
	}
	return size
}

type subtree struct {
	name    string
	records []record
	size    int
}

// shrink compresses records, which keeps their names and with them what apply can do. Then it makes one record of
// each subtree, largest first, until they fit well beside used bytes of other annotations.
func (w *Writer) shrink(records []record, used int, subtreeOf func(entry int) string) []record {
	var packer packer
	var subtrees []*subtree
	byName, excess := map[string]*subtree{}, used-max(packAbove, used+(Limit-used)/2)
	for _, rec := range records {
		if len(rec.entries) > worthCompressing {
			packer.pack(&rec)
		}
		name := subtreeOf(rec.first)
		if byName[name] == nil {
			byName[name] = &subtree{name: name}
			subtrees = append(subtrees, byName[name])
		}
		tree := byName[name]
		tree.records, tree.size, excess = append(tree.records, rec), tree.size+rec.size(), excess+rec.size()
	}
	slices.SortStableFunc(subtrees, func(a, b *subtree) int { return cmp.Compare(b.size, a.size) })

	records = records[:0]
	for _, tree := range subtrees {
		if excess > 0 && len(tree.records) > 1 {
			merged := w.join(tree.name, tree.records)
			packer.pack(&merged)
			tree.records, excess = []record{merged}, excess-tree.size+merged.size()
		}
		records = append(records, tree.records...)
	}
	return records
}

// giveUpLargest returns the records that fit, by name, and whether to add the overflow marker.
func giveUpLargest(records []record, room int, source string, tally *Tally) (fitted []record, marked bool) {
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.size(), b.size()) })
	if countFitting(records, room) < len(records) {
		room -= len(OverflowMarker) + len(source)
		n := countFitting(records, room)
		for _, rec := range records[n:] {
			tally.Dropped += rec.count
		}
		records, marked, tally.Overflow = records[:n], room >= 0, true
	}
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.name, b.name) })
	return records, marked
}

func countFitting(records []record, room int) int {
	expanded := 0
	for i := range records {
		expanded += weight(records[i].entries) + weight("[]")
		room -= records[i].size()
		if room < 0 || expanded > MaxExpandedBytes {
			return i
		}
	}
	return len(records)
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
