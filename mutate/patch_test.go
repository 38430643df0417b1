package mutate

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Each mutation, with the JSON pointers of what it may touch. Only a parent that was absent may be touched above those.
var samples = []struct{ mutation, touches string }{
	{`{path: spec.days, default: 7}`, "/spec/days"},
	{`{path: spec.days, value: "self < 0 ? 0 : self"}`, "/spec/days"},
	{`{path: spec.note, value: '"fixed"', when: 'object.?spec.?days.hasValue()'}`, "/spec/note"},
	{`{path: spec.limits.cpu, default: 1}`, "/spec/limits/cpu"},
	{`{path: spec.key.bits, default: 256}`, "/spec/key/bits"},
	{`{path: spec.key, remove: true, when: self.ref == ""}`, "/spec/key"},
	{`{path: 'spec.free["a/~1~"]', default: x}`, "/spec/free/a~1~01~0"},
	{`{path: "spec.free[*]", value: self.upperAscii()}`, "/spec/free/[^/]+"},
	{`{path: "spec.free[*]", remove: true, when: self == ""}`, "/spec/free/[^/]+"},
	{`{path: "spec.ports[*].tls.mode", default: strict}`, `/spec/ports/\d+/tls/mode`},
	{`{path: "spec.ports[*].port", remove: true, when: self < 0}`, `/spec/ports/\d+/port`},
	{`{path: "spec.ports[*]", remove: true, when: self.name == "b"}`, `/spec/ports/\d+`},
	{`{path: spec.ports, append: {name: a, port: 1}}`, `/spec/ports/\d+`},
	{`{path: metadata.finalizers, append: a.io/b}`, `/metadata/finalizers/\d+`},
	{`{path: 'metadata.annotations["a.io/name"]', value: object.metadata.name}`, "/metadata/annotations/a.io~1name"},
}

// permitted reports whether an operation stays within what the mutations name, or makes the parents
// of that and no more.
func permitted(touches *regexp.Regexp, op, pointer string, value any) bool {
	if touches.MatchString(pointer) {
		return true
	}
	members, _ := value.(map[string]any)
	if items, _ := value.([]any); len(items) == 1 {
		members = map[string]any{"0": items[0]}
	}
	for name, member := range members {
		if !permitted(touches, op, pointer+"/"+pointerEscapes.Replace(name), member) {
			return false
		}
	}
	return op == "add" && len(members) > 0
}

func TestEachPatchAppliesChangesNothingElseAndIsIdempotent(t *testing.T) {
	random, generator, patched := rand.New(rand.NewPCG(4, 0)), generate.New(4), 0
	for range 150 {
		var mutations, pointers []string
		for _, i := range random.Perm(len(samples))[:1+random.IntN(4)] {
			mutations, pointers = append(mutations, samples[i].mutation), append(pointers, samples[i].touches)
		}
		mutator, problems := compile(strings.Join(mutations, ", "))
		if problems != nil {
			t.Fatal(problems.Err())
		}
		touches := regexp.MustCompile("^(" + strings.Join(pointers, "|") + ")(/|$)")
		for range 30 {
			generated := generator.Object(&schemas.CRD{Group: "example.com", Kind: "K"}, version)
			generated["unknown"] = map[string]any{"null": nil, "large": int64(1<<53 + 1)}
			text, _ := json.Marshal(generated)
			object := decode(string(text))
			want, err := mutated(mutator, object)
			patch := Patch(object, want)
			fail := func(why string) { t.Helper(); t.Fatalf("%s\n%v\n%s\n%v", why, mutations, text, patch) }
			if err != nil {
				fail(err.Error())
			} else if !cmp.Equal(object, decode(string(text))) {
				fail("the input was changed")
			}
			operations, _ := json.Marshal(patch)
			decoded, _ := jsonpatch.DecodePatch(operations)
			applied, err := decoded.Apply(text)
			if err != nil || !cmp.Equal(want, decode(string(applied))) {
				fail("the patch doesn't give the mutated object")
			}
			for _, o := range patch {
				if !permitted(touches, o.Operation, o.Path, o.Value) {
					fail("the patch touches what no mutation names")
				}
			}
			if again, err := mutated(mutator, decode(string(applied))); err != nil || Patch(want, again) != nil {
				fail("the second patch isn't empty")
			}
			patched += min(len(patch), 1)
		}
	}
	if patched < 2000 {
		t.Errorf("only %d objects were patched", patched)
	}
}
