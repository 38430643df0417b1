package owned

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

// applier is the entry of a manager that has applied some fields of the spec, at a second of one minute.
func applier(name, version string, second int, fields ...string) string {
	return fmt.Sprintf(`{manager: %s, operation: Apply, apiVersion: example.com/%s, time: "2020-01-02T03:04:%02dZ", `+
		`fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:%s": {}}}},`,
		name, version, second, strings.Join(fields, `": {}, "f:`))
}

func TestMend(t *testing.T) {
	crd := schematest.Parse(schematest.CRD(
		"size: {type: integer}, timeout: {type: string}", "size: {type: integer}, seconds: {type: integer}"))
	doc := schematest.Decode[*v1alpha1.Conversion](
		"spec: {steps: [{from: v1, to: v2, rules: [{from: spec.timeout, to: spec.seconds, duration: seconds}]}]}")
	converter, _ := convert.Compile(crd, doc)
	read := func(spec, managers string) *views.Object {
		text, _ := yaml.YAMLToJSON([]byte(
			"{apiVersion: example.com/v2, kind: K, metadata: {managedFields: [" + managers + "]}, spec: " + spec + "}"))
		object, err := views.Read(text, crd.Version("v2"), converter, doc)
		if err != nil {
			t.Fatal(err)
		}
		return object
	}
	other := applier("other", "v1", 0, "timeout")
	old := read("{size: 1, seconds: 5}", applier("me", "v2", 0, "size", "seconds")+other)
	for reason, c := range map[string]struct {
		spec, managers string
		want           string
		owners         int
		failure        string
	}{
		"another manager's value returns, with its owner": {
			spec: "{size: 1}", managers: applier("me", "v2", 1, "size"), want: "{size: 1, seconds: 5}", owners: 2,
		},
		"an update may remove it": {spec: "{size: 1}", managers: applier("me", "v2", 0, "size"), want: "{size: 1}"},
		"the applier may replace it": {
			spec: "{seconds: 7}", managers: applier("me", "v2", 1, "seconds"), want: "{seconds: 7}",
		},
		"an applied value that is lost is a failure": {
			spec: "{size: 1}", managers: applier("me", "v2", 1, "size", "seconds") + other, want: "{size: 1}",
			failure: "would lose spec.seconds",
		},
	} {
		written := read(c.spec, c.managers)
		result, err := Mend(Write{Converter: converter, Object: written, Old: old, Manager: "me"}, written)
		diff := cmp.Diff(schematest.Decode[map[string]any](c.want), result.Object.Whole()["spec"])
		if diff != "" || len(result.Managers) != c.owners {
			t.Errorf("%s: got %d managers (-want +got):\n%s", reason, len(result.Managers), diff)
		}
		if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%s: got %v, want %q", reason, err, c.failure)
		}
	}
}
