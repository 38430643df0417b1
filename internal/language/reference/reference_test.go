package reference

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

var root = schematest.Version(`name: {type: string}, count: {type: integer},
refs: {type: array, items: {type: object, properties: {
  apiVersion: {type: string}, kind: {type: string}, name: {type: string}, namespace: {type: string}}}}`).Root

func compile(field, target string) (*Target, schemas.Problems) {
	var problems schemas.Problems
	scope := expr.PolicyScope(root).At(schemas.Path{{Name: "spec"}, {Name: field}})
	return Compile(schematest.Decode[v1alpha1.Target]("{"+target+"}"), scope, nil, nil, &problems), problems
}

// namespaced takes each type for a namespaced one with a regular plural.
type namespaced struct{}

func (namespaced) Complete(_ context.Context, partial admit.Type) (admit.Type, error) {
	if partial.Kind != "" {
		partial.Resource.Resource = strings.ToLower(partial.Kind) + "s"
	}
	partial.Namespaced = true
	return partial, nil
}

const secrets = "version: v1, resource: secrets, "

func TestNames(t *testing.T) {
	for _, c := range []struct {
		field, target, value, want string
		local                      bool
	}{
		{"name", secrets, "a", "secrets here/a;", true},
		{"name", secrets, `""`, "", true},
		{"name", secrets + `separator: ","`, `"a, b,a"`, "secrets here/a;secrets here/b;", true},
		{"name", secrets + `name: 'self + "-tls"'`, "a", "secrets here/a-tls;", true},
		{"name", secrets + `name: '{"name": self, "namespace": "there"}'`, "a", "secrets there/a;", false},
		{"name", secrets + `namespace: '"there"'`, "a", "secrets there/a;", false},
		{"refs", "", "[{apiVersion: apps/v1, kind: Deployment, name: a}]", "deployments.apps here/a;", false},
		{"refs", "", "[{kind: Secret, name: a}]", `the reference to "a" needs an apiVersion and a kind;`, false},
		{
			"refs", "resources: [secrets]", "[{apiVersion: v1, kind: Pod, name: a}]",
			`"a" is a Pod, and may only be one of [secrets];`, false,
		},
	} {
		target, problems := compile(c.field, c.target)
		got := ""
		vars := expr.Vars{Self: schematest.Decode[any](c.value)}
		for _, name := range target.Names(t.Context(), namespaced{}, vars, "here") {
			if name.Err != nil {
				got += name.Err.Error() + ";"
			} else {
				got += name.String() + ";"
			}
		}
		if got != c.want || target.Local != c.local || problems != nil {
			t.Errorf("%+v: got %q, local %t and %v", c, got, target.Local, problems)
		}
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct{ field, target, want string }{
		{"name", "resource: secrets", "the version is missing"},
		{"name", "version: v1", "the resource is missing"},
		{"count", secrets, "of type integer, names no object"},
		{"count", secrets + "name: self", "the CEL gives int, which names no object"},
	} {
		_, problems := compile(c.field, c.target)
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%+v: got %v", c, problems)
		}
	}
}

func TestANameThatIsNoPathSegmentIsNeverLookedUp(t *testing.T) {
	for _, ref := range []admit.Ref{{Name: ".."}, {Name: "a/b"}, {Name: "a", Namespace: "b/c"}} {
		object, err := Name{Ref: ref}.Get(t.Context(), nil) // a lookup would panic
		if object != nil || err != nil {
			t.Errorf("%s: got %v and %v", ref, object, err)
		}
	}
}
