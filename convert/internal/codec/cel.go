package codec

import (
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/schemas"
)

var cel = Codec{
	Name:  "cel",
	given: func(r *v1alpha1.Rule) bool { return r.CEL != nil },
	link:  linkCEL,
	packs: func(r *v1alpha1.Rule, _ *plan.Field) bool { return r.CEL.Optional || r.Fields != nil },
}

// operand is one side of a cel rule: the field that it names, and those that it converts. The
// two are the same, but where the field is the object around several.
type operand struct {
	*plan.Field
	fields []*plan.Field
}

func (o operand) isOne() bool { return o.Field == o.fields[0] }

// expression is one direction of a cel rule.
type expression struct {
	*expr.Program
	optional     bool
	self, target operand
	// reads are the neighbours that it takes from parent.
	reads []*plan.Field
}

func linkCEL(s site) bool {
	r, at := s.rule, s.rule.At.Child("cel")
	from, to := operand{s.from, []*plan.Field{s.from}}, operand{s.to, []*plan.Field{s.to}}
	if r.Fields != nil && !from.takeFields(r.Fields) && !to.takeFields(r.Fields) {
		s.Problems.AddDrift(r.At.Child("fields"),
			fmt.Sprintf("neither %s nor %s is an object with the fields %v", s.from, s.to, r.Fields),
			"name each field of one of them once")
		return false
	}
	up := compileCEL(s, r.CEL.Up, from, to, at.Child("up"))
	down := compileCEL(s, r.CEL.Down, to, from, at.Child("down"))
	switch {
	case up == nil || down == nil:
		return false
	case r.Fields == nil && !r.CEL.Optional && up.reads == nil && down.reads == nil:
		return s.recoded(s.from, s.to, up.recode, down.recode)
	case r.Alias || r.Absent != nil || !from.inObject() || !to.inObject():
		s.Problems.Add(at, "parent, optional and fields are for fields of objects, with no alias or absent",
			"use self alone")
		return false
	}
	return s.Claim(r, slices.Concat(from.fields, to.fields)...) && s.grouped(up.group(), down.group())
}

func (o operand) inObject() bool { return !o.InMetadata && !o.fields[0].IsScope() }

// takeFields reports whether the operand is an object with all of some fields, each named once.
func (o *operand) takeFields(names []string) bool {
	var fields []*plan.Field
	for _, name := range names {
		if o.Children[name] == nil || slices.Contains(fields, o.Children[name]) {
			return false
		}
		fields = append(fields, o.Children[name])
	}
	o.fields = fields
	return true
}

func compileCEL(s site, source string, self, target operand, at *validation.Path) *expression {
	e := &expression{optional: s.rule.CEL.Optional, self: self, target: target}
	var parent *schemas.Node
	if self.isOne() && self.inObject() && strings.Contains(source, expr.Parent) {
		parent = self.Parent.Node
	}
	scope := expr.ConversionScope(self.Node, parent, e.optional && self.isOne())
	e.Program = scope.CompileBounded(source, at, s.Problems)
	if e.Program == nil {
		return nil
	}
	if !expr.CanGive(e.Given(), target.Node) {
		s.Problems.AddDrift(at, fmt.Sprintf("the CEL doesn't fit the types: it gives %s, and %s is of type %s",
			e.Given(), target.Field, target.Node.Type), "convert the result, as with string() or int()")
		return nil
	}
	for _, read := range e.Reads {
		if read.Variable == expr.Parent {
			e.noteRead(read.Path)
		}
	}
	return e
}

// noteRead takes a path within parent. An empty one reads all of it.
func (e *expression) noteRead(path schemas.Path) {
	for _, f := range e.self.Parent.Below() {
		isAuthors := f.Parent.Parent != nil || !plan.IsResourceField(f.Name())
		if (len(path) == 0 || path[0].Name == f.Name()) && isAuthors && !slices.Contains(e.reads, f) {
			e.reads = append(e.reads, f)
		}
	}
}

func (e *expression) run(w *plan.Work, self, parent *rawjson.Value) *rawjson.Value {
	var vars expr.Vars
	var selfErr, parentErr error
	if self.Kind() > rawjson.Null {
		vars.Self, selfErr = plan.Decode(self)
	}
	if parent != nil {
		vars.Parent, parentErr = plan.Decode(parent)
	}
	value, err := e.EvalJSON(vars, e.target.Node)
	if selfErr != nil || parentErr != nil || err != nil || value == nil {
		return nil
	}
	return w.Encode(value)
}

func (e *expression) recode(w *plan.Work, v *rawjson.Value) *rawjson.Value { return e.run(w, v, nil) }

func (e *expression) group() *plan.Group {
	return &plan.Group{Fields: e.self.fields, Reads: e.reads, Holder: e.self.fields[0].Parent, Compute: e.compute}
}

func (e *expression) compute(w *plan.Work, scope *rawjson.Value, out []*rawjson.Value) {
	self, parent := scope.At(e.self.Path), (*rawjson.Value)(nil)
	if !e.self.isOne() {
		self = pick(w, e.self.fields, scope)
	}
	if !e.optional && (self.Kind() <= rawjson.Null || !e.self.isOne() && self.Len() == 0) {
		return
	}
	if e.reads != nil {
		parent = pick(w, e.reads, scope)
	}
	result := e.run(w, self, parent)
	out[0] = result
	for i := 0; !e.target.isOne() && i < len(e.target.fields); i++ {
		out[i] = result.Get(e.target.fields[i].Name())
	}
}

// pick returns an object of some fields of a scope.
func pick(w *plan.Work, fields []*plan.Field, scope *rawjson.Value) *rawjson.Value {
	object := w.Arena.Container(rawjson.Object, len(fields))
	for _, f := range fields {
		if v := scope.At(f.Path); v.Kind() > rawjson.Null {
			object.Append(f.Name(), v)
		}
	}
	return object
}
