apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: tasks.tekton.dev}
spec:
  steps:
  - from: v1beta1
    to: v1
    tables:
    - name: deprecated
      values: {ports: true, livenessProbe: true, readinessProbe: true, startupProbe: true, lifecycle: true, tty: true,
        terminationMessagePath: true, terminationMessagePolicy: true, stdin: true, stdinOnce: true}
    legacies:
    - {annotation: tekton.dev/v1beta1Resources, version: v1beta1, path: spec.resources}
    - annotation: tekton.dev/v1beta1.task-deprecations
      version: v1beta1
      cel:
        paths: [spec.steps, spec.stepTemplate]
        write: |
          [object.spec].transformMapEntry(i, task, {object.metadata.name: {
            "deprecatedSteps": dyn(task.?steps.orValue([]).map(step,
              step.transformMap(name, value, name in tables.deprecated, value))),
            ?"deprecatedStepTemplate": task.?stepTemplate}})
        read: |
          {"spec": self[?object.metadata.name].orValue({})
            .transformMapEntry(key, value, {key == "deprecatedSteps" ? "steps" : "stepTemplate": value})}
    rules:
    - {from: spec.resources}
    - from: spec.params[*].type
      to: spec.params[*].type
      cel: {optional: true, up: &type 'self.orValue("") == "" ? "string" : self.value()', down: *type}
    - {from: "spec.steps[*].resources", to: "spec.steps[*].computeResources"}
    - {from: "spec.steps[*].ports"}
    - {from: "spec.steps[*].livenessProbe"}
    - {from: "spec.steps[*].readinessProbe"}
    - {from: "spec.steps[*].startupProbe"}
    - {from: "spec.steps[*].lifecycle"}
    - {from: "spec.steps[*].terminationMessagePath"}
    - {from: "spec.steps[*].terminationMessagePolicy"}
    - {from: "spec.steps[*].stdin"}
    - {from: "spec.steps[*].stdinOnce"}
    - {from: "spec.steps[*].tty"}
    - {from: spec.stepTemplate, to: spec.stepTemplate, as: {path: "spec.steps[*]"}}
    - {from: spec.stepTemplate.name, omitEmpty: from}
    - {from: "spec.sidecars[*].resources", to: "spec.sidecars[*].computeResources"}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: pipelines.tekton.dev}
spec:
  accept:
  - warning: legacy-loses
    reason: The annotation needs tasks with distinct names and well-formed specs, which the schema doesn't demand.
  steps:
  - from: v1beta1
    to: v1
    tables:
    - name: deprecated
      values: {ports: true, livenessProbe: true, readinessProbe: true, startupProbe: true, lifecycle: true, tty: true,
        terminationMessagePath: true, terminationMessagePolicy: true, stdin: true, stdinOnce: true}
    legacies:
    - {annotation: tekton.dev/v1beta1Resources, version: v1beta1, path: spec.resources}
    - annotation: tekton.dev/v1beta1.task-deprecations
      version: v1beta1
      cel:
        paths: ["spec.tasks[*].taskSpec.steps", "spec.tasks[*].taskSpec.stepTemplate",
          "spec.finally[*].taskSpec.steps", "spec.finally[*].taskSpec.stepTemplate"]
        write: |
          (object.spec.?tasks.orValue([]) + object.spec.?finally.orValue([])).transformMapEntry(i, task,
            task.?taskSpec.?stepTemplate.?name.orValue("") != "" ||
            (task.?taskSpec.?steps.orValue([]) + [?task.?taskSpec.?stepTemplate])
              .exists(step, step.exists(name, name in tables.deprecated)),
            {task.?name.orValue(""): {
            "deprecatedSteps": dyn(task.taskSpec.?steps.orValue([]).map(step,
              step.transformMap(name, value, name in tables.deprecated, value))),
            ?"deprecatedStepTemplate": task.taskSpec.?stepTemplate}})
        read: |
          {"spec": object.?spec.orValue({}).transformMap(list, tasks, list in ["tasks", "finally"], tasks.map(task,
            {"taskSpec": self[?task.?name.orValue("")].orValue({})
              .transformMapEntry(key, value, {key == "deprecatedSteps" ? "steps" : "stepTemplate": value})}))}
    rules:
    - {from: spec.resources}
    - {from: spec.params, to: spec.params, as: {crd: tasks.tekton.dev, path: spec.params}}
    - {from: "spec.tasks[*].resources"}
    - {from: "spec.tasks[*].taskRef.bundle"}
    - {from: "spec.tasks[*].pipelineRef.bundle"}
    - {from: "spec.tasks[*].taskSpec", to: "spec.tasks[*].taskSpec", as: {crd: tasks.tekton.dev, path: spec}}
    - {from: spec.finally, to: spec.finally, as: {path: spec.tasks}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: taskruns.tekton.dev}
spec:
  accept:
  - warning: legacy-loses
    reason: Upstream's annotation has one entry for both task specs of a run, and needs both to be well-formed.
  steps:
  - from: v1beta1
    to: v1
    tables:
    - name: deprecated
      values: {ports: true, livenessProbe: true, readinessProbe: true, startupProbe: true, lifecycle: true, tty: true,
        terminationMessagePath: true, terminationMessagePolicy: true, stdin: true, stdinOnce: true}
    legacies:
    - {annotation: tekton.dev/v1beta1Resources, version: v1beta1, path: spec.resources}
    - {annotation: tekton.dev/v1beta1CloudEvents, version: v1beta1, path: status.cloudEvents}
    - {annotation: tekton.dev/v1beta1ResourcesResult, version: v1beta1, path: status.resourcesResult}
    - {annotation: tekton.dev/v1beta1ResourcesStatus, version: v1beta1, path: status.taskSpec.resources}
    - annotation: tekton.dev/v1beta1.task-deprecations
      version: v1beta1
      cel:
        paths: [spec.taskSpec.steps, spec.taskSpec.stepTemplate, status.taskSpec.steps, status.taskSpec.stepTemplate]
        write: |
          [?object.?spec.?taskSpec, ?object.?status.?taskSpec].filter(task,
            task.?stepTemplate.?name.orValue("") != "" || (task.?steps.orValue([]) + [?task.?stepTemplate])
              .exists(step, step.exists(name, name in tables.deprecated))
          ).slice(0, 1).transformMapEntry(i, task, {object.metadata.name: {
            "deprecatedSteps": dyn(task.?steps.orValue([]).map(step,
              step.transformMap(name, value, name in tables.deprecated, value))),
            ?"deprecatedStepTemplate": task.?stepTemplate}})
        read: |
          ["spec", "status"].transformMapEntry(i, part, {part: {"taskSpec": self[?object.metadata.name].orValue({})
            .transformMapEntry(key, value, {key == "deprecatedSteps" ? "steps" : "stepTemplate": value})}})
    rules:
    - {from: spec.resources}
    - {from: spec.taskRef.bundle}
    - {from: spec.taskSpec, to: spec.taskSpec, as: &task {crd: tasks.tekton.dev, path: spec}}
    - {from: spec.stepOverrides, to: spec.stepSpecs}
    - {from: "spec.stepOverrides[*].resources", to: "spec.stepSpecs[*].computeResources"}
    - {from: spec.sidecarOverrides, to: spec.sidecarSpecs, as: {path: spec.stepOverrides}}
    - {from: status.taskSpec, to: status.taskSpec, as: *task}
    - {from: status.taskResults, to: status.results}
    - {from: "status.steps[*].terminated.reason", to: "status.steps[*].terminationReason", copy: up}
    - {from: status.retriesStatus, to: status.retriesStatus, recur: status}
    - {from: status.cloudEvents}
    - {from: status.resourcesResult}
    - {from: status.**.configSource}
    - {to: status.artifacts}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: pipelineruns.tekton.dev}
spec:
  accept:
  - warning: legacy-loses
    reason: Upstream's annotation holds only the fields of steps, and has one entry for all the tasks of a name.
  steps:
  - from: v1beta1
    to: v1
    tables:
    - name: deprecated
      values: {ports: true, livenessProbe: true, readinessProbe: true, startupProbe: true, lifecycle: true, tty: true,
        terminationMessagePath: true, terminationMessagePolicy: true, stdin: true, stdinOnce: true}
    legacies:
    - {annotation: tekton.dev/v1beta1Resources, version: v1beta1, path: spec.resources}
    - annotation: tekton.dev/v1beta1.task-deprecations
      version: v1beta1
      cel:
        paths: [spec.pipelineSpec.tasks, spec.pipelineSpec.finally, status.pipelineSpec.tasks,
          status.pipelineSpec.finally]
        write: |
          [[?object.?spec.?pipelineSpec, ?object.?status.?pipelineSpec]
            .map(spec, spec.?tasks.orValue([]) + spec.?finally.orValue([])).flatten().filter(task,
              task.?taskSpec.?stepTemplate.?name.orValue("") != "" ||
              (task.?taskSpec.?steps.orValue([]) + [?task.?taskSpec.?stepTemplate])
                .exists(step, step.exists(name, name in tables.deprecated))
          )].map(tasks, tasks.transformMapEntry(i, task, !tasks.slice(0, i).exists(other, other.?name == task.?name),
            {task.?name.orValue(""): {
              "deprecatedSteps": dyn(task.taskSpec.?steps.orValue([]).map(step,
                step.transformMap(name, value, name in tables.deprecated, value))),
              ?"deprecatedStepTemplate": task.taskSpec.?stepTemplate}}))[0]
        read: |
          ["spec", "status"].transformMapEntry(i, part, {part: {"pipelineSpec": object[?part].?pipelineSpec.orValue({})
            .transformMap(list, tasks, list in ["tasks", "finally"], tasks.map(task,
              {"taskSpec": self[?task.?name.orValue("")].orValue({})
                .transformMapEntry(key, value, {key == "deprecatedSteps" ? "steps" : "stepTemplate": value})}))}})
    rules:
    - {from: spec.resources}
    - {from: spec.pipelineRef.bundle}
    - {from: spec.pipelineSpec, to: spec.pipelineSpec, as: &pipeline {crd: pipelines.tekton.dev, path: spec}}
    - {from: spec.timeout, to: spec.timeouts.pipeline, alias: true}
    - {from: spec.podTemplate, to: spec.taskRunTemplate.podTemplate}
    - {from: spec.serviceAccountName, to: spec.taskRunTemplate.serviceAccountName}
    - {from: "spec.taskRunSpecs[*]", to: "spec.taskRunSpecs[*]", as: {crd: taskruns.tekton.dev, path: spec}}
    - {from: "spec.taskRunSpecs[*].taskPodTemplate", to: "spec.taskRunSpecs[*].podTemplate"}
    - {from: "spec.taskRunSpecs[*].taskServiceAccountName", to: "spec.taskRunSpecs[*].serviceAccountName"}
    - {from: status.pipelineSpec, to: status.pipelineSpec, as: *pipeline}
    - {from: status.pipelineResults, to: status.results}
    - {from: status.provenance.configSource}
    - {from: status.runs}
    - {from: status.taskRuns}
