package probe

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/schemas"
)

// The name and the namespace of each object that is made for one field, and the key of each of its maps. The key suits
// a webhook that makes an integer of it, too.
const (
	ObjectName = "probe-name"
	Namespace  = "probe-namespace"
	mapKey     = "7"
)

// surroundings says what an object has beside the value that it is made for.
type surroundings int

const (
	bare surroundings = iota
	// filled gives a value to each scalar beside it, and to those of the items around it. filledOtherwise takes others.
	filled
	filledOtherwise
)

// Holding returns a trial, yet to be asked, of the smallest object that has a value for f.
func (f *Field) Holding(value any) *Trial { return f.holding(value, bare) }

func (f *Field) holding(value any, with surroundings) *Trial {
	in := f.Survey.resource(f.within(f.Survey.Root, value, with).(object), ObjectName, Namespace)
	return &Trial{In: in, Field: f, Value: value, Filled: with != bare}
}

// within returns the smallest value of a field around f.
func (f *Field) within(outer *Field, value any, with surroundings) any {
	for inner := f; inner != outer; inner = inner.Parent {
		switch parent := inner.Parent; {
		case parent.Is(schemas.List):
			value = []any{inner.spell(value)}
		case parent.Is(schemas.Map):
			value = object{mapKey: inner.spell(value)}
		default:
			members := parent.emptyValue().(object)
			if with != bare && (inner == f || parent.IsItem()) {
				maps.Copy(members, parent.scalars(with))
			}
			members[inner.Name()] = inner.spell(value)
			value = members
		}
	}
	return value
}

// emptyValue is the least that the webhook takes for a container.
func (f *Field) emptyValue() any {
	if f.Is(schemas.List) {
		return []any{}
	}
	members := object{}
	maps.Copy(members, f.needs)
	return members
}

func (f *Field) scalars(with surroundings) object {
	members := object{}
	for _, child := range f.Children {
		if value := child.example(int(with - filled)); value != nil && !child.IsOpaque() {
			members[child.Name()] = child.spell(value)
		}
	}
	return members
}

// example returns the nth value but an empty one that the webhook has taken for a leaf, or the last, or nil.
func (f *Field) example(n int) (value any) {
	for _, t := range f.Trials {
		if n >= 0 && !IsEmpty(t.Value) {
			value, n = t.Value, n-1
		}
	}
	return value
}

// Twice returns a trial in which a list around f has two items, with a value each.
func (f *Field) Twice(list *Field, first, second any) *Trial {
	item := func(value any, with surroundings) any { return list.Items.spell(f.within(list.Items, value, with)) }
	return list.holding([]any{item(first, filled), item(second, filledOtherwise)}, filled)
}

// Beside returns a trial in which an object has some members, and the items around it have their keys.
func (f *Field) Beside(members object) *Trial {
	if f.Parent == nil {
		return f.Holding(members)
	}
	return f.holding(members, filled)
}

// resource completes an object's fields, as the API server would send them.
func (s *Survey) resource(fields object, name, namespace string) object {
	o := runtime.DeepCopyJSON(fields)
	metadata, _ := o["metadata"].(object)
	metadata = maps.Collect(maps.All(metadata))
	metadata["name"] = name
	if s.CRD.Namespaced {
		metadata["namespace"] = namespace
	}
	o["apiVersion"], o["kind"], o["metadata"] = s.CRD.Group+"/"+s.From.Name, s.CRD.Kind, metadata
	s.From.Prune(o)
	return o
}
