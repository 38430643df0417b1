package rawjson

import (
	"errors"
	"fmt"
	"strings"
	"sync"
)

var decoders = sync.Pool{New: func() any { return new(Arena) }}

// Decode reads JSON as the API server holds it, with each whole number an int64.
func Decode(text string) (any, error) { return decodeWithout(text, nil) }

// DecodeResource is Decode for an object, less its managedFields, which are large and which no decision reads.
func DecodeResource(data []byte) (map[string]any, error) {
	decoded, err := decodeWithout(string(data), []string{"metadata", "managedFields"})
	object, isObject := decoded.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("the JSON is not an object")
	}
	return object, err
}

func decodeWithout(text string, without []string) (decoded any, err error) {
	a := decoders.Get().(*Arena)
	defer a.recycle(len(text))
	v, err := a.ParseString(text)
	if err != nil {
		return nil, err
	}
	if without != nil {
		v = a.Set(v, without, nil)
	}
	plain := strings.IndexByte(text, '\\') < 0
	return v.decode(plain, &err), err
}

// Peek gives a function some JSON, or nil if it is malformed. What the function takes from it, it must copy.
func Peek(data []byte, look func(*Value)) {
	a := decoders.Get().(*Arena)
	defer a.recycle(len(data))
	v, _ := a.Parse(data)
	look(v)
}

func (a *Arena) recycle(parsed int) {
	a.Reset()
	if parsed < 1<<20 { // a large one would pin its memory
		decoders.Put(a)
	}
}

// decode leaves strings pointing into the text. Unless that is plain, names may point into the arena, and are copied.
func (v *Value) decode(plain bool, failure *error) any {
	switch v.kind {
	case Object:
		object := make(map[string]any, v.Len())
		for _, m := range v.members {
			if !plain {
				m.Name = strings.Clone(m.Name)
			}
			object[m.Name] = m.Value.decode(plain, failure)
		}
		return object
	case Array:
		items := make([]any, v.Len())
		for i, m := range v.members {
			items[i] = m.Value.decode(plain, failure)
		}
		return items
	case String:
		return (*Arena)(nil).unquote(v.text)
	case Bool:
		return v.text == "true"
	case Number:
		if n, whole := v.Int(); whole {
			return n
		}
		if f, finite := v.Float(); finite {
			return f
		}
		*failure = fmt.Errorf("the number %.40s is out of range", v.text)
	}
	return nil
}
