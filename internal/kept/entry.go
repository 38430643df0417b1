package kept

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

// Entry is one kept value.
type Entry struct {
	// Path is in the version that the value belongs to.
	Path []Element
	// Anchor is how much of Path must still have a counterpart. The rest is made on the way back.
	Anchor int
	// Value is nil for a field that was absent.
	Value *rawjson.Value
	// Order says that Value is the order of a list's keys.
	Order bool
	Guard string
}

// Element is a step of an entry's path.
type Element struct {
	// Name is a field or a key. For an item up to the anchor, it is the text of its Selector.
	Name  string
	Item  bool
	Index int
	// Value is the item itself in an entry being made, and its selector in one that was read.
	Value *rawjson.Value
}

// CompareElements puts names before items.
func CompareElements(a, b Element) int {
	switch {
	case a.Item == b.Item:
		return strings.Compare(a.Name, b.Name)
	case a.Item:
		return 1
	}
	return -1
}

// Selector names a list's item as the other version shows it. All its texts are digests.
type Selector struct {
	// Key is of the list's keys, where it has them and no other item shares them. The rest is then empty.
	Key string
	// Content is of the whole item, and Index is its position.
	Content string
	Index   int
	// Like is of the fields that name the item, if no other item shares them.
	Like string
	// Twins is of the positions of the identical items, if there are any.
	Twins string
}

// Append appends the stored form of a selector.
func (s Selector) Append(dst []byte) []byte {
	if s.Key != "" {
		return append(append(append(dst, `{"key":"`...), s.Key...), `"}`...)
	}
	dst = strconv.AppendInt(append(dst, `{"index":`...), int64(s.Index), 10)
	dst = append(append(dst, `,"content":"`...), s.Content...)
	if s.Like != "" {
		dst = append(append(dst, `","like":"`...), s.Like...)
	}
	if s.Twins != "" {
		dst = append(append(dst, `","twins":"`...), s.Twins...)
	}
	return append(dst, `"}`...)
}

// Selector is that of an item in an entry that was read.
func (e Element) Selector() Selector {
	return Selector{
		Key: e.Value.Get("key").Text(), Content: e.Value.Get("content").Text(), Index: e.Index,
		Like: e.Value.Get("like").Text(), Twins: e.Value.Get("twins").Text(),
	}
}

func (e *Entry) append(dst []byte, idAt func(position int) string) []byte {
	dst = append(dst, `{"in":[`...)
	for i, next := range e.Path {
		if i == e.Anchor {
			dst = append(dst, `],"path":[`...)
		} else if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case !next.Item:
			dst = rawjson.AppendQuote(dst, next.Name)
		case i < e.Anchor:
			dst = append(dst, next.Name...)
		default:
			dst = strconv.AppendInt(append(dst, `{"index":`...), int64(next.Index), 10)
			if id := idAt(i); id != "" {
				dst = rawjson.AppendQuote(append(dst, `,"id":`...), id)
			}
			dst = append(dst, '}')
		}
	}
	dst = append(dst, ']')
	if e.Guard != "" {
		dst = rawjson.AppendQuote(append(dst, `,"guard":`...), e.Guard)
	}
	if e.Order {
		dst = e.Value.AppendSorted(append(dst, `,"order":`...))
	} else if e.Value != nil {
		dst = e.Value.AppendSorted(append(dst, `,"value":`...))
	}
	return append(dst, '}')
}

// IsMark reports whether an entry only marks a part of an object.
func (e *Entry) IsMark() bool {
	return slices.ContainsFunc(e.Path, func(next Element) bool { return next.Name == PartsField })
}
