package jsondiff

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestChangesAndDifferences(t *testing.T) {
	for reason, c := range map[string]struct{ before, after, changes, differences string }{
		"none": {`{"a":[1]}`, `{"a":[1]}`, "[]", "[]"},
		"fields, in order": {
			`{"c":1,"b":1}`, `{"a":1,"c":2}`,
			"[{remove [b] <nil>} {replace [c] 2} {add [a] 1}]", "[{[a] <nil> 1} {[b] 1 <nil>} {[c] 1 2}]",
		},
		"within an item":                  {`[{"a":1}]`, `[{"a":2}]`, "[{replace [0 a] 2}]", "[{[0 a] 1 2}]"},
		"a removed item":                  {`[1,2,3]`, `[1,3]`, "[{remove [1] <nil>}]", "[{[] [1 2 3] [1 3]}]"},
		"an added item":                   {`[1]`, `[1,2]`, "[{add [1] 2}]", "[{[] [1] [1 2]}]"},
		"a new parent":                    {`{}`, `{"a":{"b":1}}`, "[{add [a] map[b:1]}]", "[{[a b] <nil> 1}]"},
		"null is absence only for people": {`{"a":null}`, `{}`, "[{remove [a] <nil>}]", "[]"},
	} {
		var pair [2]any
		if err := json.Unmarshal([]byte("["+c.before+","+c.after+"]"), &pair); err != nil {
			t.Fatal(err)
		}
		changes, differences := fmt.Sprint(Changes(pair[0], pair[1])), fmt.Sprint(Differences(pair[0], pair[1]))
		if changes != c.changes || differences != c.differences {
			t.Errorf("%s: got %s and %s, want %s and %s", reason, changes, differences, c.changes, c.differences)
		}
		if Equal(pair[0], pair[1]) != (c.changes == "[]") {
			t.Errorf("%s: Equal disagrees", reason)
		}
	}
}
