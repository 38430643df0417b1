package compile

import (
	"fmt"
	"slices"
	"strings"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

func (c *compiler) compileLegacies(step v1alpha1.Step, up, down *plan.Hop, at *validation.Path) {
	add := func(doc v1alpha1.Legacy, at *validation.Path) {
		if l := c.compileLegacy(doc, step, up, down, at); l != nil {
			up.Legacies, down.Legacies = append(up.Legacies, l), append(down.Legacies, l)
		}
	}
	if step.Legacy != nil {
		add(*step.Legacy, at.Child("legacy"))
	}
	for i, doc := range step.Legacies {
		add(doc, at.Child("legacies").Index(i))
	}
}

// compileLegacy returns nil for one that has a problem.
func (c *compiler) compileLegacy(
	doc v1alpha1.Legacy, step v1alpha1.Step, up, down *plan.Hop, at *validation.Path,
) *plan.Legacy {
	c.limits.Add(at, "until an object is written through "+doc.Version+
		", its hidden values are one unit to apply, and admission doesn't check them", "")
	l := &plan.Legacy{
		Writer:     up,
		Annotation: append(slices.Clip(plan.AnnotationsPath), doc.Annotation),
		Seal:       append(slices.Clip(plan.AnnotationsPath), kept.SealName(doc.Annotation)),
	}
	if doc.Version == step.To {
		l.Writer = down
	}
	isNamesake := func(other *plan.Legacy) bool { return slices.Equal(other.Annotation, l.Annotation) }
	before := len(c.problems)
	prefix, isFamily := strings.CutSuffix(doc.Annotation, "*")
	if isFamily {
		l.Prefix = prefix
	}
	switch {
	case isFamily && doc.CEL == nil:
		c.problems.Add(at.Child("annotation"), "a name that ends with * needs cel", "add cel, or name one annotation")
	case isFamily && (!strings.Contains(prefix, "/") || !isUsersName(prefix+"x")),
		!isFamily && !isUsersName(doc.Annotation):
		c.problems.Add(at.Child("annotation"),
			fmt.Sprintf("%q can't be the name of a webhook's annotation", doc.Annotation),
			"write it like example.com/conversion-data")
	case slices.ContainsFunc(up.Legacies, isNamesake):
		c.problems.Add(at.Child("annotation"), "the step has "+doc.Annotation+" twice", "remove one")
	case doc.Version != step.From && doc.Version != step.To:
		c.problems.Add(at.Child("version"), "the copy must be of one of the step's versions",
			fmt.Sprintf("use %s or %s", step.From, step.To))
	case doc.CEL != nil && (doc.Path != "" || len(doc.CEL.Paths) == 0):
		c.problems.Add(at.Child("cel"), "cel needs paths of its own, in place of path",
			"list in cel.paths the parts whose hidden fields the annotation holds")
	case doc.CEL != nil:
		c.compileLegacyCEL(l, doc.CEL, reuse.Of(step).Tables(step.Tables), at.Child("cel"))
	case doc.Path != "":
		path := c.legacyPath(l, doc.Path, at.Child("path"))
		if path.HasEach() {
			c.problems.Add(at.Child("path"), "the copy is of one value outside metadata", "name a field such as spec")
		}
		l.Path, l.Covers = plan.NamesOf(path), []schemas.Path{path}
	}
	if len(c.problems) > before {
		return nil
	}
	return l
}

func (c *compiler) legacyPath(l *plan.Legacy, text string, at *validation.Path) schemas.Path {
	version := *l.Writer.From.Version
	version.Root = l.Writer.From.Root.Node
	path, node := version.Resolve(text, at, &c.problems)
	if node == nil {
		return nil
	}
	if plan.IsResourceField(path[0].Name) {
		c.problems.Add(at, "the copy is of one value outside metadata", "name a field such as spec")
	}
	return path
}

// compileLegacyCEL gives the expressions no types, as the annotation has no schema. Only a run's limit bounds them.
func (c *compiler) compileLegacyCEL(
	l *plan.Legacy, doc *v1alpha1.LegacyCEL, tables map[string]any, at *validation.Path,
) {
	for i, text := range doc.Paths {
		path := c.legacyPath(l, text, at.Child("paths").Index(i))
		isWhole := func(f *plan.Field) bool { return f.Role == plan.Leaf && !f.Verbatim }
		if f := l.Writer.From.Find(path); f != nil && liesIn(f, isWhole) {
			c.problems.Add(at.Child("paths").Index(i), text+" lies in a value that its rule converts as a whole",
				"name that value, or remove the codec or the absent from its rule")
		}
		l.Covers = append(l.Covers, path)
	}
	scope := new(expr.Scope).With(expr.Object, expr.Untyped).WithTables(tables, doc.Write+doc.Read)
	write := scope.Compile(doc.Write, at.Child("write"), &c.problems)
	held := expr.Untyped
	if l.Prefix != "" {
		held = l.Writer.To.MetadataMap("annotations").Node
	}
	read := scope.With(expr.Self, held).Compile(doc.Read, at.Child("read"), &c.problems)
	run := func(p *expr.Program, w *plan.Work, self, object *rawjson.Value) *rawjson.Value {
		value, _ := plan.Decode(self) // what can't be decoded fails the expression
		whole, _ := plan.Decode(object)
		result, err := p.EvalJSON(expr.Vars{Self: value}.With(expr.Object, whole).With(expr.Tables, tables), nil)
		if err != nil {
			return nil
		}
		return w.Encode(result)
	}
	l.Write = func(w *plan.Work, object *rawjson.Value) *rawjson.Value { return run(write, w, plan.Null, object) }
	if l.Prefix != "" {
		l.Write = func(w *plan.Work, object *rawjson.Value) *rawjson.Value {
			return validMembers(w, l.Prefix, run(write, w, plan.Null, object))
		}
	}
	l.Read = func(w *plan.Work, value, object *rawjson.Value) *rawjson.Value { return run(read, w, value, object) }
}

// validMembers leaves out those of a family with which the API server would fail the conversion.
func validMembers(w *plan.Work, prefix string, family *rawjson.Value) (valid *rawjson.Value) {
	for _, m := range family.Members() {
		if family.Kind() == rawjson.Object && m.Value.Kind() == rawjson.String && isUsersName(prefix+m.Name) {
			valid = w.Arena.Add(valid, []string{m.Name}, m.Value)
		}
	}
	return valid
}
