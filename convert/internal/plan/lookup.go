package plan

import "math/bits"

// lookup finds an object's fields by name, several times as fast as a map, as it hashes only four bytes of a name.
type lookup []namedField

type namedField struct {
	name  string
	field *Field
}

// IndexChildren speeds up Member, for a parent that is opened.
func (f *Field) IndexChildren() {
	if f.Role != Parent || f.Verbatim {
		return
	}
	f.lookup = make(lookup, 2<<bits.Len(uint(len(f.Children))))
	for name, child := range f.Children {
		f.lookup[f.lookup.place(name)] = namedField{name, child}
	}
}

// place is where a name is, or else the empty place where it would be.
func (l lookup) place(name string) int {
	n, i := len(name), 0
	if n > 1 {
		sample := uint32(name[0]) | uint32(name[n/2])<<8 | uint32(name[n-2])<<16 | uint32(name[n-1])<<24
		i = int((sample + uint32(n)) * 0x9e3779b1 >> (32 - bits.TrailingZeros(uint(len(l)))))
	}
	for l[i].field != nil && l[i].name != name {
		i = (i + 1) & (len(l) - 1)
	}
	return i
}

// Member returns a child, or nil.
func (f *Field) Member(name string) *Field {
	if f.lookup == nil {
		return f.Children[name]
	}
	return f.lookup[f.lookup.place(name)].field
}
