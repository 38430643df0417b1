package validate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSchemaMessagesHaveFieldPaths(t *testing.T) {
	const schema = `{path: spec.free, schema: {$defs: {port: {maximum: 9}}, dependentRequired: {user: [password]},
  properties: {pair: {prefixItems: [{type: string}, {$ref: "#/$defs/port"}]}, "a.io/b~ c": {const: 1},
    either: {oneOf: [{type: string}, {type: object, required: [x]}]}}}}`
	expect(t, "valid", schema, "spec: {free: {pair: [a, 9], either: b}}", "")
	expect(t, "each failure at its own field", schema,
		`spec: {free: {user: a, pair: [a, 10], "a.io/b~ c": 2, either: {}}}`, "",
		"spec.free: Invalid value: property 'password' is required, if 'user' property exists",
		`spec.free[a.io/b~ c]: Invalid value: 2: value must be "1"`,
		"spec.free.either: Invalid value: fits no alternative of oneOf "+
			"(expected string, but got object; missing properties: 'x')",
		"spec.free.pair[1]: Invalid value: 10: must be <= 9 but found 10")
	expect(t, "an old failure may stay beside a new one", schema, "spec: {free: {user: a, pair: [a, 10]}}",
		"spec: {free: {pair: [b, 10]}}",
		"spec.free: Invalid value: property 'password' is required, if 'user' property exists")
	expect(t, "but not another value with the same failure", schema, "spec: {free: {either: {y: 1}}}",
		"spec: {free: {either: {}}}",
		"spec.free.either: Invalid value: fits no alternative of oneOf "+
			"(expected string, but got object; missing properties: 'x')")
	expect(t, "a missing member stays missing", schema, "spec: {free: {user: b}}", "spec: {free: {user: a}}")
	expect(t, "labels are no part of a failure at the root", `{schema: {not: {required: [spec]}}}`,
		"{metadata: {labels: {a: b}}, spec: {}}", "{metadata: {}, spec: {}}")
	expect(t, "an earlier draft",
		`{path: spec.days, schema: {$schema: "http://json-schema.org/draft-04/schema#", `+
			`maximum: 1, exclusiveMaximum: true}}`,
		"spec: {days: 1}", "",
		"spec.days: Invalid value: 1: must be < 1 but found 1")
}

func TestSchemaOfText(t *testing.T) {
	of := func(kind string) string {
		return `{path: spec.size, text: ` + kind +
			`, schema: {type: object, properties: {list: {items: {type: integer}}}}}`
	}
	const wrongItem = `spec.size: Invalid value: "x": at list[1] in the text: expected integer, but got string`
	expect(t, "JSON", of("json"), `spec: {size: '{"list": [9007199254740993]}'}`, "")
	expect(t, "a place in JSON", of("json"), `spec: {size: '{"list": [1, "x"]}'}`, "", wrongItem)
	expect(t, "each document of YAML", of("yaml"), `spec: {size: "list: []\r\n---\r\nlist: [1, x]\r\n"}`, "", wrongItem)
	expect(t, "however it begins", of("yaml"), `spec: {size: "list: []\r...\r--- {list: [1, x]}"}`, "", wrongItem)
	expect(t, "what follows a document", of("yaml"), `spec: {size: "{} ]"}`, "",
		"spec.size: Invalid value: not valid YAML: did not find expected <document start>")
	expect(t, "no YAML is null", of("yaml"), `spec: {size: "# nothing"}`, "",
		"spec.size: Invalid value: expected object, but got null")
	expect(t, "a repeated key", of("yaml"), `spec: {size: "a: 1\na: 2"}`, "",
		`spec.size: Invalid value: not valid YAML: unmarshal errors: line 2: key "a" already set in map`)
	validator, _ := compile(of("json"))
	for _, text := range []string{"list: []", "{} {}", ""} {
		if _, err := validator.entries[0].check.(schemaCheck).read(text); err == nil {
			t.Errorf("%q was taken for JSON", text)
		}
	}
}

func TestARefReadsNoFileAndNoNetwork(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the server was asked")
	}))
	defer server.Close()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "other.json"), []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, address := range []string{server.URL, "file://" + dir + "/other.json", dir + "/other.json", "other.json"} {
		for _, form := range []string{
			`$ref: %q`, `$dynamicRef: %q`, `properties: {a: {$ref: %q}}`, `$id: "file://` + dir + `/", $ref: %q`,
			`$schema: %q`,
		} {
			schema := fmt.Sprintf(form, address)
			_, problems := compile("{path: spec.free, schema: {" + schema + "}}")
			says := func(text string) bool { return len(problems) == 1 && strings.Contains(problems[0].Message, text) }
			if !says("only point into the schema itself") && !says("$schema") {
				t.Errorf("%s: got %v", schema, problems)
			}
		}
	}
}
