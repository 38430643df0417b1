package convert

import (
	"fmt"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/schemas"
)

func (l *linker) linkCEL(r *rule, from, to *field) bool {
	sources, targets := []*field{from}, []*field{to}
	if r.Fields != nil {
		if several := l.namedFields(r, from, to); several == nil {
			return false
		} else if several[0].parent == from {
			sources = several
		} else {
			targets = several
		}
	}
	up := l.compileCEL(r, r.CEL.Up, from, to, sources, targets, r.at.Child("cel", "up"))
	down := l.compileCEL(r, r.CEL.Down, to, from, targets, sources, r.at.Child("cel", "down"))
	switch {
	case up == nil || down == nil:
		return false
	case r.Fields == nil && !r.CEL.Optional && up.reads == nil && down.reads == nil:
		return l.linkLeaves(r, from, to, up.codec, down.codec)
	case r.Alias || r.Absent != nil || from.isKey || to.isKey || from.scope == sources[0] || to.scope == targets[0]:
		l.problems.Add(r.at.Child("cel"), "parent, optional and fields are for fields of objects, with no alias or absent", "use self alone")
		return false
	}
	return l.claim(r, slices.Concat(sources, targets)...) && l.linkGroups(up.group(), down.group())
}

// namedFields returns those of whichever of the two objects has them all.
func (l *linker) namedFields(r *rule, objects ...*field) (fields []*field) {
	for _, object := range objects {
		for _, name := range r.Fields {
			if f := object.children[name]; f != nil && !slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
		if len(fields) == len(r.Fields) {
			return fields
		}
		fields = nil
	}
	l.problems.AddDrift(r.at.Child("fields"), fmt.Sprintf("neither %s nor %s is an object with the fields %v", objects[0], objects[1], r.Fields), "name each field of one of them once")
	return nil
}

// expression is one direction of a cel rule.
type expression struct {
	*expr.Program
	optional bool
	// self and target are the rule's two fields. Either may be the object around several.
	self, target     *field
	sources, targets []*field
	// reads are the neighbours that it takes from parent.
	reads []*field
}

func (l *linker) compileCEL(r *rule, source string, self, target *field, sources, targets []*field, at *validation.Path) *expression {
	e := &expression{optional: r.CEL.Optional, self: self, target: target, sources: sources, targets: targets}
	var parent *schemas.Node
	if self == sources[0] && self.scope != self && !self.isKey && strings.Contains(source, expr.Parent) {
		parent = self.parent.node
	}
	if e.Program = expr.ConversionScope(self.node, parent, e.optional && self == sources[0]).CompileBounded(source, at, l.problems); e.Program == nil {
		return nil
	}
	if !expr.CanGive(e.Given(), target.node) {
		l.problems.AddDrift(at, fmt.Sprintf("the CEL doesn't fit the types: it gives %s, and %s is of type %s", e.Given(), target, target.node.Type),
			"convert the result, as with string() or int()")
		return nil
	}
	for _, read := range e.Reads {
		for i := 0; read.Variable == expr.Parent && i < len(self.parent.below()); i++ {
			f := self.parent.below()[i]
			if (len(read.Path) == 0 || read.Path[0].Name == f.name()) && !slices.Contains(e.reads, f) && (f.parent.parent != nil || !isResourceField(f.name())) {
				e.reads = append(e.reads, f)
			}
		}
	}
	return e
}

func (e *expression) run(r *run, self, parent *rawjson.Value) *rawjson.Value {
	var vars expr.Vars
	var selfErr, parentErr error
	if self.Kind() > rawjson.Null {
		vars.Self, selfErr = decode(self)
	}
	if parent != nil {
		vars.Parent, parentErr = decode(parent)
	}
	value, err := e.EvalJSON(vars, e.target.node)
	if selfErr != nil || parentErr != nil || err != nil || value == nil {
		return nil
	}
	return r.encode(value)
}

func (e *expression) codec(r *run, v *rawjson.Value) *rawjson.Value { return e.run(r, v, nil) }

// pick returns an object of some fields of a scope.
func (r *run) pick(fields []*field, scope *rawjson.Value) *rawjson.Value {
	object := r.arena.Container(rawjson.Object, len(fields))
	for _, f := range fields {
		if v := scope.At(f.path); v.Kind() > rawjson.Null {
			object.Append(f.name(), v)
		}
	}
	return object
}

func (e *expression) group() *group {
	g := &group{fields: e.sources, reads: e.reads, holder: e.sources[0].parent}
	g.compute = func(r *run, scope *rawjson.Value, out []*rawjson.Value) {
		self, parent := scope.At(e.self.path), (*rawjson.Value)(nil)
		if e.self != e.sources[0] {
			if self = r.pick(e.sources, scope); self.Len() == 0 && !e.optional {
				return
			}
		} else if self.Kind() <= rawjson.Null && !e.optional {
			return
		}
		if e.reads != nil {
			parent = r.pick(e.reads, scope)
		}
		result := e.run(r, self, parent)
		for i, f := range e.targets {
			if out[i] = result; f != e.target {
				out[i] = result.Get(f.name())
			}
		}
	}
	return g
}

// decode gives v as the API server would hold it.
func decode(v *rawjson.Value) (decoded any, err error) {
	if n, whole := v.Int(); whole {
		return n, nil
	}
	if v.Kind() == rawjson.String {
		return v.Text(), nil
	}
	err = utiljson.Unmarshal(v.AppendJSON(nil), &decoded)
	return decoded, err
}

func (r *run) encode(value any) *rawjson.Value {
	switch v := value.(type) {
	case int64:
		return r.arena.Int(v)
	case string:
		return r.arena.String(v)
	}
	return constant(value)
}
