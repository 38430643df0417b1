package lawtest

import "fmt"

// fieldNames are few, so that names recur, collide and swap.
var fieldNames = []string{"a", "b", "c", "d", "e", "f", "name"}

// ruledKey is the label, or the annotation, that rules name.
const ruledKey = "example.com/k"

// Generate returns the problem of a seed: two to four versions, each made from an earlier one by a few changes.
func Generate(seed uint64) *Loaded {
	for attempt := uint64(0); ; attempt++ {
		// Changes that get in each other's way are refused at load, and the laws say nothing of those.
		if loaded, err := draw(newDice(seed, attempt)).Load(); err == nil {
			return loaded
		}
	}
}

func draw(d dice) *Problem {
	first := objectOf(fields{"spec": objectOf(drawFields(d, 3, 2+d.IntN(4)))})
	if d.oneIn(5) {
		first.Properties["status"] = objectOf(drawFields(d, 1, 1+d.IntN(2)))
	}
	if spec := first.Properties["spec"]; d.oneIn(6) { // for a rule that reuses others
		spec.Properties["twin"] = recode[*Schema](spec.Properties[pick(d, spec.names()...)])
	}
	first.mend()
	p := &Problem{Versions: map[string]*Schema{"v1": first}}
	for n := range pick(d, 1, 1, 1, 2, 2, 3) {
		base, next := fmt.Sprint("v", n+1), fmt.Sprint("v", n+2)
		if d.oneIn(3) {
			base = pick(d, p.VersionNames()...)
		}
		root, step := derive(d, p.Versions[base], base, next)
		p.Versions[next], p.Steps = root, append(p.Steps, step)
	}
	p.Stored, p.TakeOver = pick(d, p.VersionNames()...), d.oneIn(10)
	return p
}

func drawFields(d dice, depth, count int) fields {
	drawn := fields{}
	for range count {
		drawn[pick(d, fieldNames...)] = drawSchema(d, depth-1)
	}
	return drawn
}

func drawSchema(d dice, depth int) *Schema {
	if depth <= 0 || d.IntN(5) < 2 {
		return decorate(d, drawLeaf(d))
	}
	switch d.IntN(12) {
	case 0, 1, 2:
		return decorate(d, drawList(d, depth))
	case 3, 4:
		return decorate(d, mapOf(drawSchema(d, depth-d.IntN(2))))
	case 5:
		tree := drawObject(d, depth) // one that can recur
		tree.Properties["f"] = pick(d, listOf, mapOf)(freeObject())
		if d.oneIn(2) {
			return pick(d, listOf, mapOf)(tree)
		}
		return tree
	}
	return decorate(d, drawObject(d, depth))
}

func drawObject(d dice, depth int) *Schema {
	return objectOf(drawFields(d, depth, pick(d, 0, 1, 1, 2, 2, 3, 3)))
}

func drawScalar(d dice) *Schema {
	return typed(pick(d, "string", "string", "string", "integer", "boolean"))
}

func drawLeaf(d dice) *Schema {
	switch d.IntN(24) {
	case 0, 1, 2:
		return enumOf("p", "q", "r")
	case 3:
		return typed("number")
	case 4:
		return &Schema{IntOrString: true}
	case 5, 6:
		return freeObject()
	case 7:
		return &Schema{KeepsUnknown: true}
	case 8:
		return &Schema{Type: "object", KeepsUnknown: true, Embedded: d.oneIn(2)}
	}
	return drawScalar(d)
}

func drawList(d dice, depth int) *Schema {
	if d.oneIn(3) {
		list := listOf(drawSchema(d, depth-1))
		list.ListType = pick(d, "", "set")
		return list
	}
	list := listOf(decorate(d, drawObject(d, depth)))
	if !d.oneIn(4) {
		list.Items.Properties["name"] = typed(pick(d, "string", "string", "string", "integer"))
	}
	if d.oneIn(2) {
		list.ListType, list.ListKeys = "map", []string{"name"}
	}
	return list
}

// decorate adds what needs no rule. mend takes away again what doesn't go together.
func decorate(d dice, s *Schema) *Schema {
	for d.oneIn(4) {
		toggle(d, s)
	}
	return s
}

func toggle(d dice, s *Schema) {
	switch choice := d.IntN(8); {
	case choice < 2:
		s.Nullable = !s.Nullable
	case choice < 5 && s.Default != nil:
		s.Default = nil
	case choice < 5 && !s.Embedded:
		maker := &valueMaker{dice: d, density: 0.2, prefix: "d", serial: d.IntN(2), depth: deepestValue}
		s.Default = maker.value(s)
	case s.Items != nil:
		toggleListType(s)
	case choice == 5 && len(s.Properties) > 0:
		s.Required = []string{pick(d, s.names()...)}
	case choice == 6 && len(s.Properties) > 0:
		s.KeepsUnknown = !s.KeepsUnknown
	case s.Type == "object" && d.oneIn(2):
		s.MapType = map[string]string{"": "atomic"}[s.MapType]
	}
}

func toggleListType(list *Schema) {
	switch {
	case !list.atomic():
		list.ListType, list.ListKeys = "", nil
	case list.Items.isScalar():
		list.ListType = "set"
	default:
		list.ListType, list.ListKeys = "map", []string{"name"}
	}
}
