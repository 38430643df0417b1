package learn

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/schemas"
)

// writing is a label or an annotation that the webhook has added in a trial.
type writing struct {
	*probe.Trial
	text string
}

// findAnnotations tells the webhook's copies of what a version lacks from the labels and annotations that are fields.
func (l *learner) findAnnotations() {
	for _, s := range l.sides {
		for _, kind := range []string{"annotations", "labels"} {
			written := writings(s, kind)
			for _, name := range slices.Sorted(maps.Keys(written)) {
				if slices.ContainsFunc(written[name], isDocument) {
					l.addLegacy(s, name, written[name])
				} else {
					s.Back.AddMetadata(kind, name)
				}
			}
		}
	}
	for _, s := range l.sides {
		s.AddReadMetadata()
	}
}

// addLegacy takes an annotation that holds JSON.
func (l *learner) addLegacy(s *probe.Survey, name string, written []writing) {
	s.Back.Ignored = append(s.Back.Ignored, name)
	copied := copiedField(s, written)
	if copied == nil {
		l.remark("the annotation "+name+" is no copy of a field; describe it in legacies, with cel", &probe.Mismatch{
			Trial: written[slices.IndexFunc(written, isDocument)].Trial, Target: s.Back.Root,
			Place: []string{"metadata", "annotations", name},
		})
		return
	}
	legacy := v1alpha1.Legacy{Annotation: name, Version: s.From.Name, Path: copied.String()}
	switch {
	case l.step.Legacy != nil:
		l.step.Legacy, l.step.Legacies = nil, []v1alpha1.Legacy{*l.step.Legacy, legacy}
	case l.step.Legacies != nil:
		l.step.Legacies = append(l.step.Legacies, legacy)
	default:
		l.step.Legacy = &legacy
	}
}

func writings(s *probe.Survey, kind string) map[string][]writing {
	written := map[string][]writing{}
	for _, t := range s.Trials {
		added, _, _ := unstructured.NestedStringMap(t.Out, "metadata", kind) // the API server refuses any other
		for name, text := range added {
			if t.Field != nil && !t.Field.InMetadata() && !s.Back.Ignores(name) {
				written[name] = append(written[name], writing{t, text})
			}
		}
	}
	return written
}

func isDocument(w writing) bool { return w.text != "" && (w.text[0] == '{' || w.text[0] == '[') }

// copiedField returns the field, perhaps the root, of which an annotation is a copy, or nil.
func copiedField(s *probe.Survey, written []writing) (best *field) {
	const enough = 200
	votes, step := map[*field]int{}, len(written)/enough+1
	for i := 0; i < len(written); i += step {
		w := written[i]
		copied, candidates := probe.Parse(w.text), s.Root.Children
		if w.Field != nil {
			candidates = outward(w.Field)
		}
		for _, f := range append(slices.Clip(candidates), s.Root) {
			if !f.Path.HasEach() && isCopyOf(f, w.In, copied) {
				if votes[f]++; votes[f] > votes[best] {
					best = f
				}
			}
		}
	}
	if 2*step*votes[best] <= len(written) {
		return nil
	}
	return best
}

func isCopyOf(f *field, o object, copied any) bool {
	members, isObject := copied.(object)
	if f.Parent == nil {
		isCopy := func(top *field) bool { return members[top.Name()] != nil && isCopyOf(top, o, members[top.Name()]) }
		return slices.ContainsFunc(f.Children, isCopy)
	}
	for name := range members {
		if f.Is(schemas.Object) && f.Child(name) == nil && !f.Node.KeepsUnknown() {
			return false
		}
	}
	return isContainer(copied) && isObject != f.Is(schemas.List) && probe.Same(f.In(o), copied)
}
