// Package plan is what the steps of a Conversion do to each field. The plan of a step is two trees of fields, one for
// each version, and it runs the same way up and down. Nothing changes a plan once its Converter is made.
package plan

import (
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Plan is that of all the steps of a CRD.
type Plan struct {
	CRD  *schemas.CRD
	Hops []*Hop
	// Routes are by the names of both ends.
	Routes map[[2]string][]*Hop
	// APIVersions are by the name of the version.
	APIVersions map[string]*rawjson.Value
	// Groups are those of all steps.
	Groups []*Group
	// Embeds says that some version has an embedded resource.
	Embeds bool
	// EditsMetadata says that some step reads or writes a label or an annotation.
	EditsMetadata bool
}

// Route is empty from a version to itself, and where no steps lead.
func (p *Plan) Route(from, to string) []*Hop { return p.Routes[[2]string{from, to}] }

// Reaches reports whether the steps lead from one version to another.
func (p *Plan) Reaches(from, to string) bool {
	_, found := p.Routes[[2]string{from, to}]
	return found
}

// Hop is one direction of a step.
type Hop struct {
	ID       int
	From, To Side
	// Opening is how the annotations that it writes begin.
	Opening  string
	Legacies []*Legacy
}

// Follows reports whether a route can go on with h after an earlier hop.
func (h *Hop) Follows(earlier *Hop) bool {
	return h.From.Version == earlier.To.Version && h.To.Version != earlier.From.Version
}

// Legacy is the annotation of an earlier webhook. Ferry writes it beside its own entries, with a seal: its digest.
// While the seal matches, the entries count. Once another webhook has written the copy, that counts in their place.
type Legacy struct {
	// Annotation and Seal are paths from the object's root, and Path is that of the copied part.
	Annotation, Seal, Path []string
	// Prefix, in place of Annotation, begins the names of a family of annotations. Their value is a map from the rest
	// of each name to its text.
	Prefix string
	// Covers are the parts whose kept values it stands in for. nil covers all.
	Covers []schemas.Path
	// Write and Read are for an annotation that is no copy. Write gives its value, and Read an object with the hidden
	// fields that a value holds. Either gives nil if it fails.
	Write Recode
	Read  func(w *Work, value, object *rawjson.Value) *rawjson.Value
	// Writer is the hop from the copy's version.
	Writer *Hop
}

// Side is one version of a step.
type Side struct {
	Version *schemas.Version
	Root    *Field
	// Index is 0 for the step's From version, and 1 for its To version.
	Index int
	// Read are the paths of the object that rules in any scope read, but for its name and namespace.
	Read [][]string
}

// Find returns the field at a path that the schema has, and nil for a nil path. It makes that of a label or an
// annotation if need be.
func (s Side) Find(path schemas.Path) *Field {
	if path == nil {
		return nil
	}
	if InMetadata(path) {
		return s.MetadataMap(path[1].Name).named(path[2].Name)
	}
	f := s.Root
	for _, segment := range path {
		if f != nil && f.Inner != nil && f.Is(schemas.String) {
			f = f.Inner
		}
		f = f.Child(segment.Name)
	}
	return f
}

// Rule is one of a document.
type Rule struct {
	v1alpha1.Rule
	// At is its place in the document.
	At *validation.Path
	// Codec names what changes the value. It is empty for a move.
	Codec string
	// Tables are those that its CEL sees, as decoded JSON.
	Tables map[string]any
}

// TwoSided reports whether the rule names a field in each version.
func (r *Rule) TwoSided() bool { return r.From != "" && r.To != "" }

// Label names the rule in a message about another one.
func (r *Rule) Label() string {
	at := r.At.String()
	return at[strings.LastIndexByte(at, '.')+1:]
}
