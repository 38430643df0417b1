package oracles

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

var tektonHints = []hint{
	{at: "**.{timeout,timeouts.*}", fits: ofType(schemas.String), draw: durations},
	{at: "**.{value,default}", fits: ofType(schemas.Any), draw: oneOf(
		`[text, "", $(params.a), [a, b], [], {key: a}, {}, "[1]", 7, true, [1, two], {key: 1}]`)},
	{at: "**.{tasks,finally}[*].taskSpec", draw: pipelineTaskSpec},
	{at: "**.taskSpec", fits: ofType(schemas.Any), draw: specOf("Task")},
	{at: "**.pipelineSpec", draw: specOf("Pipeline")},
	{at: "**.runs[*].status.retriesStatus", draw: oneOf(`[[], [{observedGeneration: 1}]]`)},
	{at: "**.retriesStatus", draw: func(m *maker, s site) any {
		return []any{m.embedded(s.path+"[*]", m.schemaOf("TaskRun", "status"))}
	}},
	{at: "**.volumes", draw: oneOf(`[[], [{name: a, emptyDir: {}}], [{name: a, emptyDir: {sizeLimit: 1024Mi}}],
  [{name: a, secret: {secretName: b, optional: false}}, {name: c, configMap: {name: d}, undeclared: 1}]]`)},
	{at: "**.affinity", draw: oneOf(`[{}, {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}]`)},
	{at: "**.securityContext", fits: ofType(schemas.Any), draw: oneOf(`[{}, {runAsUser: 0}, {runAsNonRoot: true}]`)},
	{at: "**.volumeClaimTemplate", draw: oneOf(`[{}, {metadata: {name: a}},
  {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)},
	// Upstream finds a task by its name, and its admission webhook refuses a missing or repeated one.
	{at: "**.{tasks,finally}[*]", always: true, draw: func(m *maker, s site) any {
		s.value.(object)["name"] = uniqueNames("").draw(m, s)
		return s.value
	}},
	{at: "", draw: statusLikeSpec},
}

func specOf(kind string) func(*maker, site) any {
	return func(m *maker, s site) any { return m.embedded(s.path, m.schemaOf(kind, "spec")) }
}

var customTaskFields = oneOf(`[{}, {}, {metadata: {labels: {a: b}, annotations: {c: d}}},
  {apiVersion: example.com/v1, kind: Wait, spec: {resources: 1}}]`)

// pipelineTaskSpec may have fields beside those of a Task's spec.
func pipelineTaskSpec(m *maker, s site) any {
	spec := m.embedded(s.path, m.schemaOf("Task", "spec"))
	maps.Copy(spec, customTaskFields(m, s).(object))
	return spec
}

// statusLikeSpec gives half of the runs the spec that they embed in their status too, as Tekton's controller does.
// The two then share their entries in upstream's annotation.
func statusLikeSpec(m *maker, s site) any {
	spec, _ := s.value.(object)["spec"].(object)
	status, _ := s.value.(object)["status"].(object)
	for _, name := range []string{"taskSpec", "pipelineSpec"} {
		if spec[name] != nil && status[name] != nil && m.oneIn(2) {
			status[name] = runtime.DeepCopyJSONValue(spec[name])
		}
	}
	return s.value
}

var tektonExcuses = []*excuse{
	{at: "spec.managedBy", when: dropped, reason: "Upstream drops a run's `managedBy`."},
	{at: "status{,.**}.spanContext", when: dropped, reason: "Upstream drops the `spanContext` of a status."},
	{
		at: "**.{tasks,finally}[*].{pipelineRef,pipelineSpec}", when: upstreamLacks,
		reason: "Upstream drops the `pipelineRef` and the `pipelineSpec` of a pipeline's task.",
	},
	{
		direction: down, at: "spec.taskRunSpecs[*].metadata.annotations", when: labelsForAnnotations,
		reason: "Going down, upstream replaces the annotations in `taskRunSpecs` with the labels.",
	},
	{
		at: "**.{value,default}", when: jsonAsText,
		reason: "Upstream turns a value into JSON text unless it is a string, or a list or an object of strings.",
	},
	{at: "status.**.buildOutput", when: dropped, reason: "Upstream drops the `buildOutput` of a step's artifact."},
	{
		direction: up, at: "spec.timeouts.{tasks,finally}",
		when:   func(d difference) bool { return dropped(d) && valueAt(d.input, []string{"spec", "timeout"}) != nil },
		reason: "Where a run has `timeout`, upstream drops its `timeouts.tasks` and `timeouts.finally`.",
	},
	{at: "**.workspaces[*].mountpath", when: dropped, reason: undeclaredFields().reason}, // in one of its examples
	sharedDeprecations(takeOver),
	sharedDeprecations(rollback),
	{
		check: takeOver, direction: up, at: "status.taskSpec.{steps,stepTemplate}", when: embedsTwoSpecs,
		reason: "If the spec in a run's status isn't the run's own, Ferry gives that entry to both.",
	},
	respeltDurations("**.{timeout,timeouts}"),
	respeltQuantities("**.{limits,requests,divisor,sizeLimit}"),
	zeroDivisors(),
	respeltTimes(),
	undeclaredFields(),
	unreadableValues(),
}

func labelsForAnnotations(d difference) bool {
	metadata, _ := valueAt(d.wantedObject, d.place[:4]).(object)
	return len(differences(metadata["labels"], metadata["annotations"])) == 0
}

func embedsTwoSpecs(d difference) bool {
	return !jsondiff.Equal(valueAt(d.input, []string{"spec", "taskSpec"}), valueAt(d.input, d.place[:2]))
}

func jsonAsText(d difference) bool { return d.want == string(encode(d.got)) }

func sharedDeprecations(of check) *excuse {
	return &excuse{
		check: of, direction: up, at: "status.retriesStatus[*]{,.**}.taskSpec.{steps,stepTemplate}",
		when:   func(d difference) bool { return d.got == nil },
		reason: "Upstream has one entry for all the task specs of a run, and gives it to a retry in place of the run.",
	}
}
