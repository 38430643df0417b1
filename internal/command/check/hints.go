package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// hints are values that the rules can read, which chance would seldom give.
type hints map[*schemas.Node][]any

const (
	mostHints = 64
	// samples is the number of values that are drawn for a field's hints.
	samples = 20
)

func (h hints) add(node *schemas.Node, value any) {
	isValue := func(known any) bool { return jsondiff.Equal(known, value) }
	if value != nil && len(h[node]) < mostHints && !slices.ContainsFunc(h[node], isValue) {
		h[node] = append(h[node], value)
	}
}

// findHints takes first what the rules name, and then what they write for the way back to read.
func (r *run) findHints() hints {
	h, g := hints{}, generate.New(0)
	g.Hints = h
	for _, route := range r.singleSteps() {
		for _, m := range route.ruled {
			h.addNamed(route, m.Mapping)
			h.addLiterals(g, route, m.Mapping)
		}
		for _, m := range route.mappings {
			if lent := r.lentTo(route, m); lent != nil {
				for range samples {
					h.add(route.from.Root.Find(m.Field), g.Value(lent))
				}
			}
		}
	}
	for _, route := range r.singleSteps() {
		for _, m := range route.ruled {
			if len(m.To) == 1 {
				h.addNested(g, route, m.Mapping)
				h.addWritten(g, route, m.Mapping)
			}
		}
	}
	return h
}

func (h hints) addNamed(r *route, m convert.Mapping) {
	if len(m.To) != 1 {
		return
	}
	source := r.from.Root.Find(m.Field)
	h.add(source, source.Structural.Default.Object)
	for _, pair := range m.Rule.Values {
		text := pair.To.Raw
		if r.goesUp() {
			text = pair.From.Raw
		}
		value, _ := rawjson.Decode(string(text)) // the rule has compiled
		h.add(source, value)
	}
}

// addLiterals offers the constants of a CEL expression to each scalar that it can read, and that allows them.
func (h hints) addLiterals(g *generate.Generator, r *route, m convert.Mapping) {
	if m.Rule.CEL == nil {
		return
	}
	source, read := m.Rule.CEL.Down, r.from.Root.Find(m.Field)
	if r.goesUp() {
		source = m.Rule.CEL.Up
	}
	var values []any
	for _, literal := range expr.Literals(source) {
		values = append(values, satisfying(g, literal)...)
	}
	for _, table := range r.Conversion.Spec.Steps[r.step].Tables {
		if strings.Contains(source, "tables."+table.Name) {
			for _, key := range slices.Sorted(maps.Keys(table.Values)) {
				values = append(values, key)
			}
		}
	}
	nodes := []*schemas.Node{read}
	for _, below := range read.All() {
		nodes = append(nodes, below)
	}
	if strings.Contains(source, "parent") {
		nodes = slices.AppendSeq(nodes, maps.Values(r.from.Root.Find(m.Field[:len(m.Field)-1]).Fields))
	}
	for _, node := range nodes {
		if node.Fields != nil || node.Items != nil || node.Enum() != nil {
			continue
		}
		validator := validation.NewSchemaValidatorFromOpenAPI(node.Structural.ToKubeOpenAPI())
		for _, value := range values {
			if validator.Validate(value).IsValid() {
				h.add(node, value)
			}
		}
	}
}

// satisfying returns values for which a test with a constant holds.
func satisfying(g *generate.Generator, literal expr.Literal) []any {
	text, isText := literal.Value.(string)
	switch {
	case !isText:
	case literal.Function == "startsWith":
		return []any{text, text + "1"}
	case literal.Function == "endsWith":
		return []any{text, "1" + text}
	case slices.Contains([]string{"contains", "indexOf", "lastIndexOf", "split"}, literal.Function):
		return []any{text, "1" + text + "2"}
	case slices.Contains([]string{"matches", "find", "findAll"}, literal.Function):
		if _, err := regexp.Compile(text); err == nil {
			matching := &schemas.Node{Type: schemas.String, Structural: &structuralschema.Structural{
				ValueValidation: &structuralschema.ValueValidation{Pattern: text},
			}}
			return []any{g.Value(matching), g.Value(matching)}
		}
	}
	return []any{literal.Value}
}

// lentTo returns the schema that as gives to a field that has none, or nil.
func (c *Checker) lentTo(r *route, m convert.Mapping) *schemas.Node {
	if m.Codec != "as" || !r.goesUp() || !reuse.Schemaless(r.from.Root.Find(m.Field)) {
		return nil
	}
	lender := cmp.Or(c.lenders[m.Rule.As.CRD], c.Resource).CRD.Version(r.from.Name)
	path, err := schemas.ParsePath(m.Rule.As.Path)
	if lender == nil || err != nil {
		return nil
	}
	return lender.Root.Find(path)
}

// addNested gives a tree children, some of which have their own.
func (h hints) addNested(g *generate.Generator, r *route, m convert.Mapping) {
	if m.Rule.Recur == "" {
		return
	}
	holder := m.Field[:len(m.Field)-1]
	if like, _ := schemas.ParsePath(m.Rule.Recur); like.Covers(m.Field) {
		holder = like
	}
	for range samples {
		h.add(r.from.Root.Find(m.Field).Items, first(holder, g.Object(r.CRD, r.from, m.Field)))
	}
}

// addWritten gives a target whose schema doesn't say what it holds the values that its rule writes.
func (h hints) addWritten(g *generate.Generator, r *route, m convert.Mapping) {
	source, target := r.from.Root.Find(m.Field), r.to.Root.Find(m.To[0])
	isText := target.Type == schemas.String && target.Enum() == nil && (m.Codec != "" || source.Enum() != nil)
	if !isText && (m.Codec != "as" || !reuse.Schemaless(target)) {
		return
	}
	for try := range samples {
		// A rule may make a value from absence.
		focus := m.Field[:len(m.Field)-try%2]
		there, _ := hop(r.Converter, g.Object(r.CRD, r.from, focus), r.to) // the run reports a failure
		h.add(target, first(m.To[0], there))
	}
}
