package oracles

import (
	"math/rand/v2"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// catalog is a project's CRDs, and those of its providers.
type catalog []config.Definition

func (c catalog) of(kind string) *schemas.CRD {
	return c[slices.IndexFunc(c, func(d config.Definition) bool { return d.CRD.Kind == kind })].CRD
}

// maker generates the objects of one kind and version.
//
// It applies hints to what the generator has made. The generator's own hints are taken only half of the time, so
// upstream would refuse nearly every object that has a dozen durations.
type maker struct {
	crds      catalog
	crd       *schemas.CRD
	version   *schemas.Version
	hints     []hint
	byPath    map[string]*hint
	generator *generate.Generator
	random    *rand.Rand

	made int
	// careless says that the current object passes some hints over, and so may have values that Go can't read.
	careless bool
	// depth counts the embedded values around the current one, and names those given out in the current object.
	depth, names int
}

func newMaker(crds catalog, hints []hint, kind, version string) *maker {
	return &maker{
		crds: crds, crd: crds.of(kind), version: crds.of(kind).Version(version),
		hints: slices.Concat(hints, commonHints), byPath: map[string]*hint{},
		generator: generate.New(*seed), random: rand.New(rand.NewPCG(*seed, 1)),
	}
}

func (m *maker) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func pick[T any](m *maker, among ...T) T { return among[m.random.IntN(len(among))] }

func (m *maker) object() object {
	m.made, m.careless, m.names = m.made+1, m.oneIn(20), 0
	o := m.generator.Object(m.crd, m.version)
	m.applyHints(site{"", m.version.Root, o})
	return o
}

// site is a generated value, with its schema and its path in the whole object. The path starts with a dot.
type site struct {
	path  string
	node  *schemas.Node
	value any
}

// applyHints does so from the inside out, and returns the value to use.
func (m *maker) applyHints(s site) any {
	switch container := s.value.(type) {
	case object:
		for _, name := range jsondiff.Names(container, nil) {
			if node := s.node.Fields[name]; node != nil {
				container[name] = m.applyHints(site{s.path + "." + name, node, container[name]})
				if tooFewFields(node, container[name]) && !s.node.Requires(name) {
					delete(container, name)
				}
			} else if s.node.Type == schemas.Map {
				container[name] = m.applyHints(site{s.path + "[*]", s.node.Items, container[name]})
			}
		}
	case []any:
		for i := 0; s.node.Type == schemas.List && i < len(container); i++ {
			container[i] = m.applyHints(site{s.path + "[*]", s.node.Items, container[i]})
		}
	}
	h := m.hintFor(s)
	if h == nil || m.careless && !h.always && m.oneIn(4) {
		return s.value
	}
	return h.draw(m, s)
}

// tooFewFields finds what the generator doesn't look at. To redraw for it would leave only small objects.
func tooFewFields(node *schemas.Node, value any) bool {
	fields, isObject := value.(object)
	least := structural.Constraints(node.Structural).MinProperties
	return isObject && least != nil && int64(len(fields)) < *least
}

func (m *maker) hintFor(s site) *hint {
	found, known := m.byPath[s.path]
	if known {
		return found
	}
	for i, h := range m.hints {
		if matches(h.at, s.path) && (h.fits == nil || h.fits(s.node)) {
			found = &m.hints[i]
			break
		}
	}
	m.byPath[s.path] = found
	return found
}

// schemaOf returns that of a path in the current version of a kind.
func (m *maker) schemaOf(kind, path string) *schemas.Node {
	return m.crds.of(kind).Version(m.version.Name).Root.Find(must(schemas.ParsePath(path)))
}

// embedded generates an object for a place that has no schema, from the schema that the object really has.
func (m *maker) embedded(path string, node *schemas.Node) object {
	const deepest = 3
	if m.depth == deepest {
		return object{}
	}
	m.depth++
	defer func() { m.depth-- }()
	holder := &schemas.Version{Root: &schemas.Node{
		Type: schemas.Object, Fields: map[string]*schemas.Node{"value": node},
		Structural: &structuralschema.Structural{},
	}}
	value := m.generator.Object(m.crd, holder, schemas.Path{{Name: "value"}})["value"].(object)
	for _, name := range jsondiff.Names(value, nil) {
		if field := node.Fields[name]; field != nil {
			value[name] = m.applyHints(site{path + "." + name, field, value[name]})
		}
	}
	return value
}
