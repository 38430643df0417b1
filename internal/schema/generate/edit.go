package generate

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// Edit returns an object with one field set, changed or removed, as a user would. The two share the rest.
func (g *Generator) Edit(version *schemas.Version, object map[string]any) map[string]any {
	g.density, g.room, g.focus = 0.5, 10, nil
	names := slices.DeleteFunc(version.Root.FieldNames(), func(name string) bool {
		return slices.Contains(resourceFields, name)
	})
	if len(names) == 0 {
		return object
	}
	name, edited := pick(g, names...), maps.Clone(object)
	if version.Root.Fields["spec"] != nil && g.random.IntN(4) > 0 {
		name = "spec"
	}
	edited[name] = g.edit(version.Root.Fields[name], object[name])
	return edited
}

func (g *Generator) edit(node *schemas.Node, value any) any {
	switch v := value.(type) {
	case map[string]any:
		names := slices.Sorted(maps.Keys(v))
		if len(names) == 0 || g.random.IntN(4) == 0 {
			names = append(names, node.FieldNames()...)
		}
		if len(names) == 0 || node.Structural.XEmbeddedResource {
			break
		}
		name, edited := pick(g, names...), maps.Clone(v)
		if child := node.Find(schemas.Path{{Name: name}}); child == nil || g.random.IntN(5) == 0 {
			delete(edited, name)
		} else {
			edited[name] = g.edit(child, v[name])
		}
		return edited
	case []any:
		if len(v) == 0 || node.Items == nil {
			break
		}
		i, edited := g.random.IntN(len(v)), slices.Clone(v)
		switch g.random.IntN(5) {
		case 0:
			return slices.Delete(edited, i, i+1)
		case 1:
			slices.Reverse(edited)
		default:
			edited[i] = g.edit(node.Items, v[i])
		}
		return edited
	}
	return g.value(node)
}
