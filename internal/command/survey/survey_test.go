package survey

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

// twoVersions stores v2, which lacks the field of v1.
var twoVersions = schematest.CRD("a: {type: string}", "")

func TestObjectsAreReadInAServedVersion(t *testing.T) {
	for _, c := range []struct{ unserved, want string }{
		{"none", "v2"},
		{"served: true, storage: true", "v1"},
		{"served: true", ""},
	} {
		text := strings.ReplaceAll(twoVersions, c.unserved, strings.Replace(c.unserved, "true", "false", 1))
		got, err := Resource(schematest.Parse(text))
		if got.Version != c.want || (err != nil) != (c.want == "") {
			t.Errorf("without %q: got %q and %v, want %q", c.unserved, got.Version, err, c.want)
		}
	}
}

func TestUsesNameTheFirstObjectAndStayBounded(t *testing.T) {
	uses := Uses{}
	for i := range 2 * mostNames {
		name := fmt.Sprint("n", i)
		uses.Add(&metav1.ObjectMeta{Namespace: "shop", Name: name}, map[string][]string{"v1": {name}, name: {"a"}})
	}
	if got := uses["v1"].String(); got != "100 objects (such as shop/n0)" {
		t.Errorf("the tally is %s", got)
	}
	if len(uses) != mostNames || len(uses["v1"].Names) != mostNames {
		t.Errorf("%d versions and %d names, want %d of each", len(uses), len(uses["v1"].Names), mostNames)
	}
}

func TestWhichObjectsAreCrowded(t *testing.T) {
	crd := schematest.Parse(twoVersions)
	for reason, c := range map[string]struct {
		name, value string
		want        int
	}{
		"just below three quarters":      {"a", strings.Repeat("x", crowded-2), 0},
		"three quarters":                 {"a", strings.Repeat("x", crowded-1), 1},
		"values of v1 didn't fit":        {kept.OverflowMarker, "v1", 1},
		"a marker of the version read":   {kept.OverflowMarker, "v2", 0},
		"a marker of an unknown version": {kept.OverflowMarker, "v7", 0},
	} {
		s := &Survey{Managers: Uses{}, Kept: Uses{}}
		s.add(crd, "v2", &metav1.ObjectMeta{Annotations: map[string]string{c.name: c.value}})
		if s.Crowded.Objects != c.want {
			t.Errorf("%s: %d are crowded, want %d", reason, s.Crowded.Objects, c.want)
		}
	}
}

func TestKeptValuesCountOnlyOnTheirOwnKind(t *testing.T) {
	crd := schematest.Parse(twoVersions)
	rules := schematest.Decode[*v1alpha1.Conversion]("spec: {steps: [{from: v1, to: v2, rules: [{from: spec.a}]}]}")
	converter, _ := convert.Compile(crd, rules)
	text, _, err := converter.Convert([]byte(`{"apiVersion":"example.com/v1","kind":"K","spec":{"a":"x"}}`), "v2")
	if err != nil {
		t.Fatal(err)
	}
	object := schematest.Decode[*metav1.PartialObjectMetadata](string(text))
	if diff := cmp.Diff(map[string][]string{"v1": {"spec.a"}}, KeptFields(crd, object)); diff != "" {
		t.Error(diff)
	}
	child := schematest.Parse(strings.Replace(twoVersions, "kind: K,", "kind: Child,", 1))
	if got := KeptFields(child, object); len(got) > 0 {
		t.Errorf("a copy on a child counts as %v", got)
	}
}
