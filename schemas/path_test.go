package schemas

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParsePath(t *testing.T) {
	for text, want := range map[string]Path{
		"spec.ports[*].name":                  {{Name: "spec"}, {Name: "ports"}, {Each: true}, {Name: "name"}},
		".spec[*][*]":                         {{Name: "spec"}, {Each: true}, {Each: true}},
		`metadata.labels["example.com/tier"]`: {{Name: "metadata"}, {Name: "labels"}, {Name: "example.com/tier"}},
		`a['b.c']["*"]["\"]"]`:                {{Name: "a"}, {Name: "b.c"}, {Name: "*"}, {Name: `"]`}},
		"":                                    nil,
		"spec.":                               nil,
		"spec..a":                             nil,
		"spec[0]":                             nil,
		"spec.*":                              nil,
		"spec[*]a":                            nil,
		`spec["a`:                             nil,
		`spec["\q"]`:                          nil,
		"spec a":                              nil,
	} {
		got, err := ParsePath(text)
		if diff := cmp.Diff(want, got); diff != "" || (err != nil) != (want == nil) {
			t.Errorf("%s: error %v (-want +got):\n%s", text, err, diff)
		}
		if again, _ := ParsePath(got.String()); !cmp.Equal(got, again) {
			t.Errorf("%s is written as %s, which reads as %v", text, got, again)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"spec.ports[*].name", `a['b.c']["*"]["\"]"]`, `[""]`, "a.\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := ParsePath(text); err == nil {
			if again, err := ParsePath(path.String()); err != nil || !cmp.Equal(path, again) {
				t.Fatalf("%q is written as %q, which reads as %v: %v", text, path, again, err)
			}
		}
	})
}
