package generate

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Shrink returns an object for which fails still holds, and from which no field or item can be taken.
// It keeps apiVersion and kind.
func Shrink(object map[string]any, fails func(map[string]any) bool) map[string]any {
	object = runtime.DeepCopyJSON(object)
	s := shrinker{fails: func() bool { return fails(object) }, progress: true}
	for s.progress {
		s.progress = false
		s.fields(object, "apiVersion", "kind")
	}
	return object
}

// shrinker changes the object in place, and undoes each change after which it no longer fails.
type shrinker struct {
	fails    func() bool
	progress bool
}

func (s *shrinker) holds(undo func()) bool {
	held := s.fails()
	s.progress = s.progress || held
	if !held {
		undo()
	}
	return held
}

func (s *shrinker) fields(object map[string]any, except ...string) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if value := object[name]; !slices.Contains(except, name) {
			delete(object, name)
			if !s.holds(func() { object[name] = value }) {
				s.value(value, func(next any) { object[name] = next })
			}
		}
	}
}

func (s *shrinker) value(value any, set func(any)) {
	var simpler []any
	switch v := value.(type) {
	case map[string]any:
		s.fields(v)
	case []any:
		for i := len(v) - 1; i >= 0; i-- {
			shorter := slices.Delete(slices.Clone(v), i, i+1)
			set(shorter)
			if s.holds(func() { set(v) }) {
				v = shorter
			} else {
				s.value(v[i], func(next any) { v[i] = next })
			}
		}
	case int64:
		simpler = slices.DeleteFunc([]any{int64(1), v / 1000, v / 2}, func(n any) bool {
			return -1 <= v && v <= 1 || n == int64(0)
		})
	case string:
		if runes := []rune(v); len(runes) > 12 {
			simpler = []any{"a", string(runes[:len(runes)/2])}
		}
	}
	for _, next := range simpler {
		set(next)
		if s.holds(func() { set(value) }) {
			return
		}
	}
}
