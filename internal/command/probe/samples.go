package probe

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// mostSamples is the number of real values that are tried in one field.
const mostSamples = 6

// takeSamples returns a trial for each real object of From, and notes the values of those that the webhook converts.
func (s *Survey) takeSamples(samples []object) (trials []*Trial) {
	for _, sample := range samples {
		meta := unstructured.Unstructured{Object: sample}
		if meta.GetAPIVersion() != s.CRD.Group+"/"+s.From.Name || meta.GetKind() != s.CRD.Kind {
			continue
		}
		// Their annotations may hold what a webhook has kept, which no rule explains.
		fields := maps.Clone(sample)
		delete(fields, "metadata")
		s.noteMetadata("labels", meta.GetLabels())
		s.noteMetadata("annotations", meta.GetAnnotations())
		trials = append(trials, &Trial{In: s.resource(fields, ObjectName, Namespace)})
	}
	s.Real = s.Ask(trials...)
	for _, t := range s.Real {
		s.Root.addSample(t.In)
	}
	return trials
}

// mostKeys is the number of real labels and annotations that are tried.
const mostKeys = 64

func (s *Survey) noteMetadata(kind string, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if key := [2]string{kind, name}; len(s.metadata) < mostKeys && s.metadata[key] == "" {
			s.metadata[key] = values[name]
		}
	}
}

// AddReadMetadata makes fields of the samples' labels and annotations that the webhook doesn't just pass on.
func (s *Survey) AddReadMetadata() {
	keys := slices.SortedFunc(maps.Keys(s.metadata), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	keys = slices.DeleteFunc(keys, func(key [2]string) bool {
		return s.Ignores(key[1]) || s.Back.Ignores(key[1]) ||
			s.Root.Child("metadata").Child(key[0]).Child(key[1]) != nil
	})
	var trials []*Trial
	for _, key := range keys {
		fields := s.Root.emptyValue().(object)
		fields["metadata"] = object{key[0]: object{key[1]: s.metadata[key]}}
		trials = append(trials, &Trial{In: s.resource(fields, ObjectName, Namespace)})
	}
	s.Ask(trials...)
	for i, key := range keys {
		out := trials[i].Out
		if out == nil || s.Root.Empty == nil {
			continue
		}
		passed := s.Back.Root.at(out, []string{"metadata", key[0], key[1]}) == s.metadata[key]
		if !passed || len(s.Back.Root.compare(nil, nil, out, s.Root.Empty.Out)) > 0 {
			s.AddMetadata(key[0], key[1])
		}
	}
}

func (f *Field) addSample(value any) {
	value = f.read(value)
	members, isObject := value.(object)
	items, _ := value.([]any)
	fits := f.IsLeaf() && !IsEmpty(value) && typeOf(value).Overlaps(f.Node.Type) || f.Is(schemas.Object) && isObject
	if fits && len(f.samples) < mostSamples {
		f.samples = appendNew(f.samples, value)
	}
	if alike := f.Survey.alike[f.shape()]; f.Is(schemas.Object) && len(members) > 0 && len(alike) < mostSamples {
		f.Survey.alike[f.shape()] = appendNew(alike, value)
	}
	for _, name := range jsondiff.Names(members, nil) {
		if f.Items != nil {
			items = append(items, members[name])
		} else if child := f.Child(name); child != nil {
			child.addSample(members[name])
		}
	}
	for i := 0; f.Items != nil && i < len(items); i++ {
		f.Items.addSample(items[i])
	}
}

// shape is the same for the objects of one Go type.
func (f *Field) shape() string { return strings.Join(slices.Sorted(maps.Keys(f.byName)), " ") }

func typeOf(value any) schemas.Type {
	switch value.(type) {
	case string:
		return schemas.String
	case bool:
		return schemas.Boolean
	case int64:
		return schemas.Integer
	case float64:
		return schemas.Number
	case []any:
		return schemas.List
	}
	return schemas.FreeObject
}

// Infer widens the schema of some values, which may be nil, to one more.
func Infer(node *schemas.Node, value any) *schemas.Node {
	members, isObject := value.(object)
	items, _ := value.([]any)
	t := typeOf(value)
	switch names := jsondiff.Names(members, nil); {
	case value == nil:
		return node
	case slices.ContainsFunc(names, IsMadeUpKey):
		t, items = schemas.Map, slices.Collect(maps.Values(members))
	case isObject && members[OpaqueKey] == nil:
		t = schemas.Object
	}
	bothObjects := node != nil && isObject && (node.Type == schemas.Object || node.Type == schemas.Map)
	switch {
	case node == nil || node.Type == schemas.Integer && t == schemas.Number || bothObjects && t == schemas.FreeObject,
		bothObjects && len(node.Fields) == 0 && node.Items == nil:
		node = NodeOf(t)
	case node.Type != t:
		return node
	}
	for _, item := range items {
		node.Items = Infer(node.Items, item)
	}
	if node.Items == nil && (t == schemas.List || t == schemas.Map) {
		return nil // it shows nothing
	}
	for name, member := range members {
		if child := Infer(node.Fields[name], member); t == schemas.Object && child != nil {
			node.Fields = maps.Collect(maps.All(node.Fields))
			node.Fields[name] = child
		}
	}
	return node
}
