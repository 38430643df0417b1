package rewrite

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestDocument(t *testing.T) {
	for name, c := range map[string]struct{ text, value, want string }{
		"a scalar keeps its comment and its quotes": {
			"# top\nb: 'x'  # why\n\na:   1\n# end\n", "{a: 1, b: z}", "# top\nb: 'z' # why\n\na:   1\n# end\n",
		},
		"a field that goes leaves its comments": {
			"a: 1\n# on b\nb: # here\n  c: 2 # there\nd: 3\n", "{a: 1, d: 3}", "a: 1\n# on b\n# here\n# there\nd: 3\n",
		},
		"new fields take the file's indentation": {
			"a:\n    l:\n        - 1\n", "{a: {l: [1]}, b: {m: [{c: 'yes', d: 2}]}}",
			"a:\n    l:\n        - 1\nb:\n    m:\n        - c: \"yes\"\n          d: 2\n",
		},
		"an item loses its first field": {
			"l:\n# first\n- a: 1 # one\n  b: 2\n-\n  a: 3\n", "{l: [{b: 2}, {a: 4}]}",
			"l:\n# first\n# one\n- b: 2\n-\n  a: 4\n",
		},
		"a comment that YAML drops": {"l: [ # why\n  1]\n", "{l: [2]}", "l: [2]\n# why\n"},
		"text ends up last":         {"s: |\n  x\nb: 1", "{s: \"x\\n\"}", "s: |\n  x\n"},
		"a comment lands behind text": {
			"s: |\n  x\nb: 1\n    # far\nc: 1\n", "{s: \"x\\n\", c: 1}", "s: |\n  x\n# far\nc: 1\n",
		},
		"flow stays flow": {"a: {z: 1, b: [x]} # note\n", "{a: {z: 2, b: [x]}}", "a: {z: 2, b: [x]} # note\n"},
		"text that looks like a comment": {
			"s: |\n  run\n  # text\nb: 1\n", "{s: \"run\\n# text\\n\", c: 1}", "s: |\n  run\n  # text\nc: 1\n",
		},
		"new text of several lines": {
			"a:\n  b: 1\n", "{a: {b: \"x\\ny\\n\", c: \" z\\n\\n\"}}", "a:\n  b: |\n    x\n    y\n  c: \" z\\n\\n\"\n",
		},
		"an alias that still holds": {
			"a: &x {k: 1}\nb: *x\nc: 1\n", "{a: {k: 1}, b: {k: 1}, c: 2}", "a: &x {k: 1}\nb: *x\nc: 2\n",
		},
		"an alias whose anchor changes": {
			"a: &x\n  k: 1\nb: *x\nc:\n  <<: *x\n", "{a: {k: 2}, b: {k: 1}, c: {k: 1}}",
			"a: &x\n  k: 2\nb:\n  k: 1\nc:\n  k: 1\n",
		},
		"CRLF and markers": {
			"--- # doc\r\na: 1\r\n...\r\n", "{a: 1, b: 9007199254740993}",
			"--- # doc\r\na: 1\r\nb: 9007199254740993\r\n...\r\n",
		},
		"JSON": {"{\n\t\"z\": 1,\n\t\"a\": 1\n}\n", "{a: [2], z: 1}", "{\n\t\"z\": 1,\n\t\"a\": [\n\t\t2\n\t]\n}\n"},
		"a list becomes a map": {
			"h:\n# pre\n- name: p\n  run: x # it\n", "{h: {p: {run: x}}}", "h:\n  # pre\n  p:\n    run: x # it\n",
		},
		"a lost comment that a string and another comment repeat": {
			"s: 'x # why'\nl: [ # why\n  1]\nb: 1 # why not\n", "{s: 'x # why', l: [2], b: 1}",
			"s: 'x # why'\nl: [2]\nb: 1 # why not\n# why\n",
		},
		"items keep their comments when they change places": {
			"l:\n- a # 1\n- b # 2\n- a # 3\n- c # 4\n", "{l: [b, d, a, a]}", "l:\n- b # 2\n- d # 4\n- a # 1\n- a # 3\n",
		},
		"a map becomes a list": {
			"h:\n  # on p\n  p:\n    a: 1\n  # on q\n  q:\n    a: 2\n", "{h: [{a: 2, k: q}, {a: 1, k: p}]}",
			"h:\n# on q\n- a: 2\n  k: q\n# on p\n- a: 1\n  k: p\n",
		},
		"two merge keys": {
			"s:\n  <<: {a: 1}\n  <<: {b: 2}\nc: 1\n", "{s: {a: 1, b: 3}, c: 1}", "s:\n  a: 1\n  b: 3\nc: 1\n",
		},
		"a document in flow style": {"# top\n{b: 1, a: 2}\n", "{a: 3, b: 1}", "# top\n{b: 1, a: 3}\n"},
	} {
		value, err := yaml.YAMLToJSON([]byte(c.value))
		if err != nil {
			t.Fatal(err)
		}
		got, err := Document([]byte(c.text), value, Options{})
		if diff := cmp.Diff(strings.Split(c.want, "\n"), strings.Split(string(got), "\n")); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestOtherLineBreaksAreRefused(t *testing.T) {
	for _, end := range []string{"\r", "\u0085", "\u2028"} {
		_, err := Document([]byte("a: 1"+end+"b: 2"+end), []byte(`{"a":1}`), Options{})
		if err == nil || !strings.Contains(err.Error(), "line breaks") {
			t.Errorf("%q: %v", end, err)
		}
	}
}
