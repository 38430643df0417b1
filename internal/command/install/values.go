package install

import (
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Values are the chart's, as JSON.
type Values = map[string]any

// Overlay merges maps by key, and replaces all else.
func Overlay(values, layer Values) {
	for name, value := range layer {
		below, hasMap := values[name].(Values)
		if above, isMap := value.(Values); isMap && hasMap {
			Overlay(below, above)
		} else {
			values[name] = value
		}
	}
}

// dropNulls makes null remove a default, as Helm does.
func dropNulls(values Values) {
	for name, value := range values {
		if below, isMap := value.(Values); isMap {
			dropNulls(below)
		} else if value == nil {
			delete(values, name)
		}
	}
}

func checkValues(values Values) error {
	text, _ := files{}.Get("values.schema.json") // it is embedded
	schema := jsonschema.MustCompileString("values.schema.json", text)
	invalid, found := errors.AsType[*jsonschema.ValidationError](schema.Validate(values))
	if !found {
		return nil
	}
	for len(invalid.Causes) > 0 {
		invalid = invalid.Causes[0]
	}
	return fmt.Errorf("values%s: %s", strings.ReplaceAll(invalid.InstanceLocation, "/", "."), invalid.Message)
}
