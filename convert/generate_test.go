package convert_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/crdferry/ferry/schemas"
)

// generator draws objects from a schema, rich in values that the codecs can't express.
type generator struct {
	t *rapid.T
	// distinct gives each list item an identity of its own. Without it, items repeat and lack their keys.
	distinct bool
	// junk mixes in nulls, wrong types and unknown fields.
	junk bool
	// editing avoids defaults: that an edit to one looks like no edit is a limit, with a test of its own.
	editing bool
	serial  int
}

var (
	texts     = []string{"", "a", "b", "*", "1 2", `<"\>`, "é\n\u2028😀"}
	durations = []string{"90s", "1m30s", "0s", "0", "1500ms", "-2h", "soon", "", "9999999999h"}
	schedules = []string{"* * * * *", "0 3 * * *", "*/5 * 1 2 MON", "@hourly", "", "1 2 3 4 5 6", "    "}
	integers  = []int64{0, 1, -1, 90, 1000, 1048576, 1048577, 1<<53 + 1, math.MaxInt64, math.MinInt64}
)

func pick[T any](g *generator, values ...T) T { return rapid.SampledFrom(values).Draw(g.t, "pick") }

func (g *generator) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(g.t, "chance") == n }

func (g *generator) object(version *schemas.Version) object {
	o := object{"apiVersion": "test.example.com/" + version.Name, "kind": "Job", "metadata": object{"name": "j"}}
	if g.oneIn(3) {
		o["metadata"].(object)["annotations"] = object{"note": "mine"}
	}
	for _, name := range []string{"spec", "status"} {
		if node := version.Root.Fields[name]; node != nil && !g.oneIn(12) {
			o[name] = g.value(name, node)
		}
	}
	return o
}

func (g *generator) value(name string, node *schemas.Node) any {
	if g.junk && g.oneIn(12) || node.Type == schemas.Any {
		return g.anything(2)
	}
	if node.Structural.Nullable && g.oneIn(4) {
		return nil
	}
	if enum := node.Enum(); enum != nil {
		return pick(g, slices.DeleteFunc(enum, func(member any) bool {
			return g.editing && (member == "Full" || member == "full")
		})...)
	}
	switch node.Type {
	case schemas.Object:
		return g.fields(node)
	case schemas.FreeObject:
		return object{"free": g.anything(2)}
	case schemas.Map:
		values := object{}
		for range pick(g, 0, 1, 2, 3) {
			values[g.key()] = g.value(name, node.Items)
		}
		return values
	case schemas.List:
		items := []any{}
		for range pick(g, 0, 1, 2, 3) {
			items = append(items, g.item(name, node.Items))
		}
		return items
	case schemas.Boolean:
		return g.oneIn(2)
	case schemas.Integer:
		return pick(g, integers...)
	case schemas.Number:
		return pick[any](g, int64(2), 1.5, 1e-9, 1e300)
	}
	switch name {
	case "timeout", "delay", "waits":
		return pick(g, durations...)
	case "schedule":
		return pick(g, schedules...)
	}
	return pick(g, texts...)
}

func isIdentity(name string) bool { return name == "name" || name == "dir" || name == "path" }

func (g *generator) fields(node *schemas.Node) object {
	fields := object{}
	for _, name := range node.FieldNames() {
		if g.distinct && isIdentity(name) {
			fields[name] = g.key()
		} else if g.oneIn(2) {
			fields[name] = g.value(name, node.Fields[name])
		}
	}
	if g.junk && g.oneIn(8) {
		fields["unknown"] = g.anything(2)
	}
	return fields
}

func (g *generator) key() string {
	if !g.distinct {
		return pick(g, texts...)
	}
	g.serial++
	return fmt.Sprint(pick(g, "a", "m", "z"), g.serial)
}

func (g *generator) item(name string, node *schemas.Node) any {
	if !g.distinct || node.Type == schemas.Object {
		return g.value(name, node)
	}
	g.serial++
	switch {
	case node.Type == schemas.Integer:
		return pick(g, int64(g.serial), math.MaxInt64-int64(g.serial))
	case name == "waits":
		return fmt.Sprint(g.serial, pick(g, "s", "s0ms", " days"))
	}
	return g.key()
}

func (g *generator) anything(depth int) any {
	switch kind := pick(g, 0, 1, 2, 3); {
	case depth > 0 && kind == 2:
		return []any{g.anything(depth - 1)}
	case depth > 0 && kind == 3:
		return object{pick(g, texts...): g.anything(depth - 1)}
	}
	return pick[any](g, nil, false, int64(0), "", []any{}, object{}, "x", 2.5, int64(math.MaxInt64))
}

// edit changes one thing below an object, as a user would.
func (g *generator) edit(name string, node *schemas.Node, value any) any {
	g.editing = true
	switch v := value.(type) {
	case object:
		if node.Type == schemas.FreeObject {
			break
		}
		names := slices.DeleteFunc(node.FieldNames(), isIdentity)
		if node.Type == schemas.Map {
			names = append(slices.Sorted(maps.Keys(v)), g.key())
		}
		if len(names) == 0 {
			return v
		}
		child := pick(g, names...)
		if g.oneIn(5) {
			delete(v, child)
		} else {
			v[child] = g.edit(child, node.Find(schemas.Path{{Name: child}}), v[child])
		}
		return v
	case []any:
		if len(v) == 0 {
			break
		}
		i := rapid.IntRange(0, len(v)-1).Draw(g.t, "index")
		switch pick(g, "change", "change", "replace", "insert", "delete", "reverse") {
		case "change":
			if node.Items.Type == schemas.Object {
				v[i] = g.edit(name, node.Items, v[i])
			}
		case "replace":
			v[i] = g.item(name, node.Items)
		case "insert":
			return slices.Insert(v, i, g.item(name, node.Items))
		case "delete":
			return slices.Delete(v, i, i+1)
		default:
			slices.Reverse(v)
		}
		return v
	}
	return g.value(name, node)
}
