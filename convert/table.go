package convert

import (
	"maps"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// table holds the results of a group whose inputs are all enums and booleans, worked out when it loads.
type table struct {
	// choices are the JSON texts that each of the group's guards can have.
	choices [][]string
	results [][]*rawjson.Value
}

const largestTable = 256

func (g *group) tabulate() {
	t, size := table{}, 1
	for _, f := range g.guards {
		choices := []string{"true", "false"}
		if !f.is(schemas.Boolean) {
			choices = slices.Sorted(maps.Keys(f.enum))
		}
		if t.choices, size = append(t.choices, choices), size*(len(choices)+1); len(choices) == 0 || size > largestTable {
			return
		}
	}
	for index := range size {
		r := new(run)
		scope := r.arena.Set(nil, g.holder.path, r.arena.Container(rawjson.Object, 0))
		for i, f := range slices.Backward(g.guards) {
			if choice := index % (len(t.choices[i]) + 1); choice > 0 {
				scope = r.arena.Set(scope, f.path, parseConstant([]byte(t.choices[i][choice-1])))
			}
			index /= len(t.choices[i]) + 1
		}
		results := r.apply(g, scope, []*rawjson.Value{})
		for i, v := range results {
			if v != nil {
				results[i] = parseConstant(v.AppendJSON(nil))
			}
		}
		t.results = append(t.results, results)
	}
	g.table = t
}

// find returns nil for inputs that the schema doesn't allow, or that are spelt in another way.
func (t table) find(g *group, scope *rawjson.Value) []*rawjson.Value {
	if t.results == nil {
		return nil
	}
	index := 0
	for i, f := range g.guards {
		choice := 0
		if v := scope.At(f.path); v != nil {
			if choice = slices.Index(t.choices[i], v.Literal()) + 1; choice == 0 {
				return nil
			}
		}
		index = index*(len(t.choices[i])+1) + choice
	}
	return t.results[index]
}
