package kept

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Writer makes the annotations of one object at a time.
type Writer struct {
	Arena   *rawjson.Arena
	records []record
	text    []byte
}

// record is the content of one annotation.
type record struct {
	name, opening string
	first         int    // the number of its first entry, in the order of Add
	count         int    // of its entries
	entries       string // their stored forms, joined by commas
	packed        string // in place of entries: the same, compressed
}

// Tally says what became of the entries.
type Tally struct {
	Kept, Dropped int
	// Overflow says that some had no room.
	Overflow bool
}

// Reset comes before each object.
func (w *Writer) Reset() { w.records = w.records[:0] }

// Size returns roughly how many bytes the Writer holds on to.
func (w *Writer) Size() int { return cap(w.text) }

// Name is like kept.crdferry.io/v1.timeout.3fa1c2d4e5f60718. The field is for people to read, and the unit is digested.
func (w *Writer) Name(version, field string, unit []byte) string {
	const longestName = 63
	const longestWord = (longestName-DigestLength)/2 - 1
	w.text = append(w.text[:0], Prefix...)
	for _, word := range []string{version, field} {
		start := len(w.text)
		for i := 0; i < len(word) && len(w.text)-start < longestWord; i++ {
			if c := word[i]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
				w.text = append(w.text, c)
			}
		}
		if len(w.text) > start {
			w.text = append(w.text, '.')
		}
	}
	w.text = AppendDigest(w.text, unit)
	return w.Arena.Copy(w.text)
}

// Add takes an entry for the annotation of a name. idAt gives what server-side apply knows an item of its path by.
func (w *Writer) Add(name, opening string, e *Entry, idAt func(position int) string) {
	w.text = e.append(w.text[:0], idAt)
	w.records = append(w.records, record{
		name: name, opening: opening, first: len(w.records), count: 1, entries: w.Arena.Copy(w.text),
	})
}

// Finish returns the annotations that stay together with those of the added entries, or nil for none. source is the
// version that has all the values. If room is short, subtreeOf names the annotation into which the nth entry goes.
func (w *Writer) Finish(stay []rawjson.Member, source string, subtreeOf func(int) string) (*rawjson.Value, Tally) {
	records, marked := w.mergeNamesakes(), false
	var tally Tally
	if used := Size(stay); len(records) > 0 && used+totalSize(records) > packAbove {
		records, marked = giveUpLargest(w.shrink(records, used, subtreeOf), Limit-used, source, &tally)
	}
	if len(stay)+len(records) == 0 && !marked {
		return nil, tally
	}
	out := w.Arena.Container(rawjson.Object, len(stay)+len(records)+1)
	for _, m := range stay {
		_, replaced := slices.BinarySearchFunc(records, m.Name, func(rec record, name string) int {
			return strings.Compare(rec.name, name)
		})
		if !replaced && (!marked || m.Name != OverflowMarker) {
			out.Append(m.Name, m.Value)
		}
	}
	for _, rec := range records {
		w.text = append(w.text[:0], rec.opening...)
		if rec.packed != "" {
			w.text = append(append(append(w.text, `"deflate":"`...), rec.packed...), `"}`...)
		} else {
			w.text = append(append(append(w.text, `"values":[`...), rec.entries...), `]}`...)
		}
		out.Append(rec.name, w.Arena.String(w.Arena.Copy(w.text)))
		tally.Kept += rec.count
	}
	if marked {
		out.Append(OverflowMarker, w.Arena.String(source))
	}
	return out, tally
}

// mergeNamesakes sorts the records, and joins in place those of one name.
func (w *Writer) mergeNamesakes() []record {
	slices.SortFunc(w.records, func(a, b record) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.entries, b.entries))
	})
	merged, rest := w.records[:0], w.records
	for len(rest) > 0 {
		rec, n := rest[0], 1
		for n < len(rest) && rest[n].name == rec.name {
			n++
		}
		if n > 1 {
			rec = w.join(rec.name, rest[:n])
		}
		merged, rest = append(merged, rec), rest[n:]
	}
	return merged
}

func (w *Writer) join(name string, records []record) record {
	joined := record{name: name, opening: records[0].opening, first: records[0].first}
	w.text = w.text[:0]
	for _, rec := range records {
		w.text = append(append(w.text, ','), rec.entries...)
		joined.count += rec.count
	}
	joined.entries = w.Arena.Copy(w.text[1:])
	return joined
}
