package schemas_test

import (
	"fmt"

	"github.com/crdferry/ferry/schemas"
)

func ExamplePath_Select() {
	path, _ := schemas.ParsePath("ports[*].name")
	for at, value := range path.Select(map[string]any{"ports": []any{map[string]any{"name": "http"}}}) {
		fmt.Println(at, value)
	}
	// Output: ports[0].name http
}
