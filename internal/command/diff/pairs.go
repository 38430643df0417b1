package diff

import (
	"cmp"
	"reflect"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

func (c *comparer) comparePair(change Change, m convert.Mapping, target schemas.Path) {
	if before, after := mustBeGiven(c.before, m.Field), mustBeGiven(c.after, target); after && !before {
		c.add(change, Breaking, "required", "is now required")
	} else if before && !after {
		c.add(change, Safe, "required", "is no longer required")
	}
	first, before, after := len(c.Changes), c.before.Root.Find(m.Field), c.after.Root.Find(target)
	if m.Codec != "" && (m.Codec != "wrap" || before.Type != after.Type) {
		c.compareConverted(change, m.Field, target)
		return
	}
	c.compareNodes(change, before, after)
	for i := first; i < len(c.Changes) && c.converts; i++ {
		switch found := &c.Changes[i]; {
		case m.Unmentioned && (found.Kind == "type" || found.Kind == "enum"):
			found.Class, found.Message = Breaking, found.Message+", and no rule mentions it"
		case m.Keep && (found.Class == LosesData || found.Kind == "type" || found.Kind == "enum"):
			found.Class, found.Message = Safe, found.Message+"; what a version can't express is kept"
		}
	}
}

// compareHolder takes a new object that old fields move into.
func (c *comparer) compareHolder(path schemas.Path) {
	change, node := Change{After: path.String()}, c.after.Root.Find(path)
	if mustBeGiven(c.after, path) {
		c.add(change, Breaking, "required", "is new and required, so one of its fields must be set")
	}
	plain := &schemas.Node{Type: node.Type, Structural: &schema.Structural{Extensions: node.Structural.Extensions}}
	c.compareNodes(change, plain, node)
}

// compareConverted takes two fields that a codec joins.
// Whether their limits agree takes objects to tell, which check has.
func (c *comparer) compareConverted(change Change, from, to schemas.Path) {
	before, after := c.before.Root.Find(from), c.after.Root.Find(to)
	if before.Items != nil || before.Fields != nil || after.Items != nil || after.Fields != nil {
		return
	}
	if limited(after) && !limited(before) && before.Enum() == nil {
		c.add(change, Breaking, "bounds", "now has limits on its value; webhook check shows what they refuse")
	}
	was := before.Structural.Default.Object
	if was != nil {
		object := c.before.Root.Holding(from, was).(map[string]any)
		object["apiVersion"], object["kind"] = c.converter.CRD().Group+"/"+c.before.Name, c.converter.CRD().Kind
		converted, _, _ := c.converter.Convert([]byte(text(object)), c.after.Name) // content never fails a conversion
		decoded, _ := rawjson.Decode(string(converted))
		for _, value := range to.Select(decoded) {
			was = value
		}
	}
	if x, y := text(was), text(after.Structural.Default.Object); x != y {
		c.add(change, Breaking, "default", "its default changes from %s to %s", x, y)
	}
}

func limited(n *schemas.Node) bool {
	v := *cmp.Or(n.Structural.ValueValidation, &schema.ValueValidation{})
	v.Format, v.Enum = "", nil
	return !reflect.ValueOf(v).IsZero() || len(n.Structural.XValidations) > 0
}

func mustBeGiven(v *schemas.Version, path schemas.Path) bool {
	last := len(path) - 1
	return last >= 0 && v.Root.Find(path[:last]).Requires(path[last].Name) &&
		v.Root.Find(path).Structural.Default.Object == nil
}
