package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// DecodeStrict reads one of Ferry's documents. A decoder stops at the first wrong
// type; this reports each, and each unknown key, and decodes what is left.
func DecodeStrict[T any](doc *manifest.Document) (*T, schemas.Problems) {
	problems, typed := doc.RepeatedKeys(), new(T)
	decoder := json.NewDecoder(bytes.NewReader(doc.JSON))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	if err == nil {
		var text []byte
		text, err = json.Marshal(conform(tree, reflect.TypeFor[T](), nil, &problems))
		if err == nil {
			err = json.Unmarshal(text, typed)
		}
	}
	if err != nil {
		problems.Add(nil, err.Error(), "correct the value")
	}
	return typed, problems
}

// conform returns value without what doesn't belong in a t.
func conform(value any, t reflect.Type, at *field.Path, problems *schemas.Problems) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value == nil || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return value
	}
	if want, got := describeType(t), describeType(reflect.TypeOf(value)); want != got {
		fix := "give " + want
		if want == "a string" && (got == "a number" || got == "true or false") {
			fix = "put it in quotes"
		}
		problems.Add(at, fmt.Sprintf("this must be %s, and is %s", want, got), fix)
		return nil
	}
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = conform(v[i], t.Elem(), at.Index(i), problems)
		}
	case map[string]any:
		if t.Kind() == reflect.Struct {
			conformFields(v, jsonFields(t), at, problems)
		}
	}
	return value
}

func conformFields(object map[string]any, fields map[string]reflect.Type, at *field.Path, problems *schemas.Problems) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if t, known := fields[key]; known {
			object[key] = conform(object[key], t, at.Child(key), problems)
			continue
		}
		names := slices.Sorted(maps.Keys(fields))
		fix := "remove it; the keys here are " + strings.Join(names, ", ")
		if nearest := spelling.Nearest(key, names); spelling.Alike(key, nearest) {
			fix = fmt.Sprintf("did you mean %s?", nearest)
		}
		problems.Add(at.Child(key), fmt.Sprintf("unknown key %q", key), fix)
		delete(object, key)
	}
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Type
		} else if f.Anonymous {
			maps.Copy(fields, jsonFields(f.Type))
		}
	}
	return fields
}

func describeType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Struct || kind == reflect.Map:
		return "a mapping"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.String && t != reflect.TypeFor[json.Number]():
		return "a string"
	}
	return "a number"
}
