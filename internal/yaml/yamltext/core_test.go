package yamltext_test

import (
	"testing"

	"github.com/crdferry/ferry/internal/yaml/yamltext"
)

func TestCoreReadsYAML12(t *testing.T) {
	for text, want := range map[string]string{
		`{country: NO, axis: y, on: push}`:        `{"axis":"y","country":"NO","on":"push"}`,
		`[true, False, "true", !!bool yes]`:       `[true,false,"true",true]`,
		`[010, 0o10, 0x10, 1_000, 0b1, 1:30]`:     `[10,8,16,"1_000","0b1","1:30"]`,
		`[+1, 1., .5, 1e3, 9007199254740993]`:     `[1,1,0.5,1000,9007199254740993]`,
		`[~, null, Null, "", nil]`:                `[null,null,null,"","nil"]`,
		`[2001-12-14, !!str 1, !!binary aGk=]`:    `["2001-12-14","1","aGk="]`,
		`{a: .inf, 1: e}`:                         "{\"1\":\"e\",\"a\":\"\uffff.inf\"}",
		`{[c]: d}`:                                ``,
		`{a: &x {p: 1, q: 1}, b: {q: 2, <<: *x}}`: `{"a":{"p":1,"q":1},"b":{"p":1,"q":2}}`,
		"\ufeffa: b\r\nc: |\r\n  d\r\n":           `{"a":"b","c":"d\n"}`,
		`&x [*x]`:                                 ``,
		`{<<: 1}`:                                 ``,
		"a: 1\n---\nb: 2":                         ``,
		`{a: [`:                                   ``,
	} {
		if got := string(yamltext.Core([]byte(text), nil)); got != want {
			t.Errorf("%q gives %s, and should give %s", text, got, want)
		}
	}
}
