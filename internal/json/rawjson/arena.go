package rawjson

import (
	"slices"
	"strconv"
	"unsafe"
)

// Arena owns values, so that a reused one converts an object without allocating.
// The zero Arena is ready for use. It serves one goroutine at a time.
type Arena struct {
	values  slab[Value]
	members slab[Member]
	bytes   slab[byte]
	spans   []span
	stack   []Member // collects a container's members while their number is unknown
}

// Reset ends the life of every value, and of every string taken from one.
func (a *Arena) Reset() { a.rewind(mark{}) }

// Size returns roughly how many bytes the arena holds on to.
func (a *Arena) Size() int {
	return cap(a.values)*int(unsafe.Sizeof(Value{})) + (cap(a.members)+cap(a.stack))*int(unsafe.Sizeof(Member{})) +
		cap(a.bytes) + cap(a.spans)*int(unsafe.Sizeof(span{}))
}

// slab hands out parts of one chunk. A full chunk is left to those who point into it.
type slab[T any] []T

// largestChunkBytes bounds the room that is taken and never used.
const largestChunkBytes = 1 << 20

// take returns an empty slice with room for n elements.
func (s *slab[T]) take(n int) []T {
	if cap(*s)-len(*s) < n {
		largest := largestChunkBytes / int(unsafe.Sizeof((*s)[0]))
		*s = make([]T, 0, max(min(2*cap(*s), largest), n, 64))
	}
	start := len(*s)
	*s = (*s)[:start+n]
	return (*s)[start : start : start+n]
}

func (s *slab[T]) rewind(to slab[T]) {
	if unsafe.SliceData(*s) != unsafe.SliceData(to) {
		to = nil // all of a newer chunk came after the mark
	}
	*s = (*s)[:len(to)]
}

type mark struct {
	values  slab[Value]
	members slab[Member]
	bytes   slab[byte]
	spans   int
}

func (a *Arena) mark() mark { return mark{a.values, a.members, a.bytes, len(a.spans)} }

func (a *Arena) rewind(m mark) {
	a.values.rewind(m.values)
	a.members.rewind(m.members)
	a.bytes.rewind(m.bytes)
	a.spans = a.spans[:m.spans]
}

// view returns b as a string, without a copy. The caller no longer writes to b.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (a *Arena) value(kind Kind, text string) *Value {
	v := &a.values.take(1)[:1][0]
	*v = Value{kind: kind, text: text, arena: a}
	return v
}

// Copy returns b as a string that lives as long as the arena's values.
func (a *Arena) Copy(b []byte) string { return view(append(a.bytes.take(len(b)), b...)) }

// String makes a JSON string.
func (a *Arena) String(s string) *Value {
	room := len(s) + len(s)/4 + 2 // enough for the escapes of JSON inside a string
	return a.value(String, view(AppendQuote(a.bytes.take(room), s)))
}

// Int makes a JSON number.
func (a *Arena) Int(n int64) *Value {
	return a.value(Number, view(strconv.AppendInt(a.bytes.take(20), n, 10)))
}

// Float makes a JSON number of a finite f.
func (a *Arena) Float(f float64) *Value {
	return a.value(Number, view(appendFloat(a.bytes.take(32), f)))
}

// Container makes an empty Object or Array, with room for n members.
func (a *Arena) Container(kind Kind, n int) *Value {
	v := a.value(kind, "")
	v.members, v.opened = a.members.take(n), true
	return v
}

// Append adds a member to a container made by Container or Editable, without
// looking for one of the same name.
func (v *Value) Append(name string, value *Value) {
	if len(v.members) == cap(v.members) {
		v.members = append(v.arena.members.take(2*len(v.members)+4), v.members...)
	}
	v.members = append(v.members, Member{name, value})
}

// Editable returns v as an object that may be changed: v itself if it is being
// built, a copy if it was parsed or frozen, and an empty one if v is no object.
func (a *Arena) Editable(v *Value) *Value {
	if v.Kind() != Object {
		return a.Container(Object, 8)
	}
	if v.text == "" && !v.frozen {
		return v
	}
	object := a.Container(Object, v.Len()+1)
	object.members = append(object.members, v.members...)
	return object
}

// Freeze ends the building of v, so that a value that shares a part of it can't change it.
func (v *Value) Freeze() {
	if v.text == "" && !v.frozen {
		v.frozen = true
		for _, m := range v.members {
			m.Value.Freeze()
		}
	}
}

// Snapshot returns a frozen copy of v, which may go on being built. It shares what was parsed or frozen.
func (a *Arena) Snapshot(v *Value) *Value {
	if v == nil || v.text != "" || v.frozen {
		return v
	}
	copied := a.Container(v.kind, len(v.members))
	for _, m := range v.members {
		copied.members = append(copied.members, Member{m.Name, a.Snapshot(m.Value)})
	}
	copied.frozen = true
	return copied
}

// Set returns root with value at path, making the objects on the way.
// A nil value removes the field.
func (a *Arena) Set(root *Value, path []string, value *Value) *Value {
	if len(path) == 0 {
		return value
	}
	if value == nil && root.At(path) == nil {
		return root
	}
	root = a.Editable(root)
	i := root.index(path[0])
	switch {
	case i < 0:
		root.Append(path[0], a.Set(nil, path[1:], value))
	case value == nil && len(path) == 1:
		root.members = slices.Delete(root.members, i, i+1)
	default:
		root.members[i].Value = a.Set(root.members[i].Value, path[1:], value)
	}
	return root
}

// Add is Set for a field that isn't there yet.
func (a *Arena) Add(root *Value, path []string, value *Value) *Value {
	root = a.Editable(root)
	if len(path) == 1 {
		root.Append(path[0], value)
	} else if i := root.index(path[0]); i < 0 {
		root.Append(path[0], a.Add(nil, path[1:], value))
	} else {
		root.members[i].Value = a.Add(root.members[i].Value, path[1:], value)
	}
	return root
}
