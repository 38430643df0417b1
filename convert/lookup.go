package convert

import "math/bits"

// lookup finds an object's fields by name, several times as fast as a map: it hashes four bytes of a name, and not all.
type lookup []namedField

type namedField struct {
	name  string
	field *field
}

func newLookup(fields map[string]*field) lookup {
	l := make(lookup, 2<<bits.Len(uint(len(fields))))
	for name, f := range fields {
		l[l.place(name)] = namedField{name, f}
	}
	return l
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

// member returns a child, or nil.
func (f *field) member(name string) *field {
	if f.lookup == nil {
		return f.children[name]
	}
	return f.lookup[f.lookup.place(name)].field
}

func (f *field) indexChildren() {
	if f.role == parent && !f.verbatim {
		f.lookup = newLookup(f.children)
	}
}
