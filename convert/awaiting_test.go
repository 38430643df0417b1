package convert_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

const lampCRD = `{metadata: {name: lamps.example.com}, spec: {group: example.com, names: {kind: Lamp, plural: lamps},
versions: [
{name: v1, served: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
  status: {type: object, default: {phase: New}, properties: {phase: {type: string}}}}}}},
{name: v2, served: true, storage: true, subresources: {status: {}},
  schema: {openAPIV3Schema: {type: object, properties: {
  status: {type: object, properties: {phase: {type: string}, watts: {type: integer}}}}}}}]}}`

// convertLamp converts an object of a version, with some annotations and the YAML of its other fields, to the other.
func convertLamp(version string, annotations object, fields string) (status any, left object) {
	converter, _ := convert.Compile(schematest.Parse(lampCRD), schematest.Decode[*v1alpha1.Conversion](
		`spec: {steps: [{from: v1, to: v2, `+
			`legacy: {annotation: a.io/copy, version: v2}, rules: [{to: status.watts}]}]}`))
	in := schematest.Decode[object]("{apiVersion: example.com/" + version + ", kind: Lamp, " + fields + "}")
	in["metadata"] = object{"annotations": annotations}
	text, _, err := converter.Convert(must(json.Marshal(in)), map[string]string{"v1": "v2", "v2": "v1"}[version])
	out := decode(must(text, err))
	left, _ = out["metadata"].(object)["annotations"].(object)
	return out["status"], left
}

const keptWatts = `{"format":1,"group":"example.com","kind":"Lamp","from":"v2","to":"v1",` +
	`"values":[{"in":["status"],"path":["watts"],"value":40}]}`

func TestAnAnnotationAwaitsTheFirstStatus(t *testing.T) {
	awaiting := object{v1alpha1.AwaitingStatusPrefix + "a": keptWatts}
	for _, c := range [][2]string{{"v1", ""}, {"v2", ""}, {"v1", "status: {phase: New}"}} {
		_, left := convertLamp(c[0], awaiting, c[1])
		equal(t, "the annotations of "+strings.Join(c[:], " "), awaiting, left)
	}
	status, left := convertLamp("v1", awaiting, "status: {phase: Lit}")
	equal(t, "the status", any(object{"phase": "Lit", "watts": int64(40)}), status)
	equal(t, "the annotations", 0, len(left))

	_, left = convertLamp("v2", awaiting, "status: {phase: Lit}")
	equal(t, "the annotations after a write of status through v2", 0, len(left))
}

func TestAParentsMarkerAndLegacyCopyAreNotTheChilds(t *testing.T) {
	_, left := convertLamp("v2", object{v1alpha1.KeptPrefix + "overflow": "v2"}, "")
	equal(t, "the annotations", 0, len(left))

	copied := object{v1alpha1.KeptPrefix + "a": keptWatts, "a.io/copy": `{"kind":"Room","status":{"watts":900}}`}
	status, _ := convertLamp("v1", copied, "status: {phase: Lit}")
	equal(t, "the status", any(object{"phase": "Lit", "watts": int64(40)}), status)
}
