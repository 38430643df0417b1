package convert_test

import (
	"fmt"

	"github.com/crdferry/ferry/convert"
)

func ExampleConverter_Convert() {
	crd, rules := jobs().crd, jobs().doc // from schemas.New, and a decoded Conversion
	converter, problems := convert.Compile(crd, rules)
	if err := problems.Err(); err != nil {
		panic(err)
	}
	out, _, err := converter.Convert([]byte(`{"apiVersion":"test.example.com/v1","kind":"Job","metadata":{},"spec":{"timeout":"90s"}}`), "v2")
	fmt.Println(string(out), err)
	// Output: {"apiVersion":"test.example.com/v2","kind":"Job","metadata":{},"spec":{"timeoutSeconds":90}} <nil>
}
