package convert

import (
	"cmp"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/schemas"
)

// matchBelow pairs the fields and items of p that have one name and no rule.
func (l *linker) matchBelow(p pair) {
	var confirmedBy *rule
	if p.from.role == leaf && p.from.peer == p.to {
		if !declareLike(p.from, p.to) && !declareLike(p.to, p.from) {
			return
		}
		connect(p.from, p.to, parent)
		confirmedBy = cmp.Or(p.rule, &rule{})
	}
	if p.from.items != nil {
		l.match(pair{p.from.items, p.to.items, p.rule}) // a rule for a list confirms its items
		return
	}
	for _, name := range p.from.node.FieldNames() {
		if to := p.to.children[name]; to != nil {
			l.match(pair{p.from.children[name], to, confirmedBy})
		}
	}
}

// declareLike gives a map or a free-form object the fields of the object that it is
// paired with, so that they convert one by one and not all or nothing.
func declareLike(loose, declared *field) bool {
	if !declared.is(schemas.Object) || loose.findBelow(func(f *field) bool { return !f.free() }) != nil {
		return false
	}
	member := cmp.Or(loose.node.Items, anyValue)
	loose.node = &schemas.Node{Type: schemas.Object, Fields: map[string]*schemas.Node{}, Structural: loose.node.Structural}
	loose.items, loose.children, loose.loose = nil, map[string]*field{}, true
	for name, f := range declared.children {
		if f.free() {
			loose.node.Fields[name] = member
			loose.children[name] = newField(member, loose, append(slices.Clip(loose.path), name))
		}
	}
	return true
}

var anyValue = &schemas.Node{Type: schemas.Any, Structural: &structuralschema.Structural{
	Generic:    structuralschema.Generic{Nullable: true},
	Extensions: structuralschema.Extensions{XPreserveUnknownFields: true},
}}

func (f *field) free() bool { return f.rule == nil && f.role == hidden && f.alias == nil }

func (l *linker) match(p pair) {
	if !p.from.free() || !p.to.free() {
		return
	}
	fit := p.from.node.Type.Overlaps(p.to.node.Type)
	if !sameValues(p.from, p.to) && (p.rule == nil || !fit) {
		l.reportDifference(p.from, p.to)
	}
	if fit {
		connect(p.from, p.to, roleOf(p.from, p.to))
		l.matchBelow(p)
	}
}
