package convert_test

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/crdferry/ferry/convert"
)

func ExampleConverter_Convert() {
	crd, rules := jobs().crd, jobs().doc // from schemas.New, and a decoded Conversion
	converter, problems := convert.Compile(crd, rules)
	if err := problems.Err(); err != nil {
		panic(err)
	}
	out, _, err := converter.Convert(
		[]byte(`{"apiVersion":"test.example.com/v1","kind":"Job","metadata":{},"spec":{"timeout":"90s"}}`), "v2")
	fmt.Println(string(out), err)
	// Output: {"apiVersion":"test.example.com/v2","kind":"Job","metadata":{},"spec":{"timeoutSeconds":90}} <nil>
}

func ExampleNewFunc() {
	percent := convert.NewFunc("percent", // for a rule with func: percent
		func(text string) (int, error) { return strconv.Atoi(strings.TrimSuffix(text, "%")) },
		func(n int) (string, error) { return fmt.Sprint(n, "%"), nil })
	out, err := percent.Up([]byte(`"75%"`))
	fmt.Println(string(out), err)
	// Output: 75 <nil>
}
