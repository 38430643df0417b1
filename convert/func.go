package convert

import "encoding/json"

// Func is a codec in Go, which a rule names with func. Its two functions must depend on their input alone, and be safe
// for concurrent use. They needn't be inverses. After an error or a panic the value is left out, and kept.
type Func struct {
	Name     string
	Up, Down func(json.RawMessage) (json.RawMessage, error)
}

// NewFunc returns the Func of two typed functions. What their types don't hold of a value is kept.
func NewFunc[From, To any](name string, up func(From) (To, error), down func(To) (From, error)) Func {
	return Func{name, overJSON(up), overJSON(down)}
}

func overJSON[In, Out any](convert func(In) (Out, error)) func(json.RawMessage) (json.RawMessage, error) {
	return func(text json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := json.Unmarshal(text, &in); err != nil {
			return nil, err
		}
		out, err := convert(in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
}
