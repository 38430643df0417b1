apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: machines.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.apiGroup], reason: v1beta1 allows an apiVersion with no valid group.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    tables:
    - {name: versions, crdLabels: [cluster.x-k8s.io/v1beta2, cluster.x-k8s.io/v1beta1], versionSeparator: _}
    rules:
    # A reference names a group. The version is the one that the referent's CRD gives for the contract.
    - from: spec.infrastructureRef.apiVersion
      to: spec.infrastructureRef.apiGroup
      cel:
        up: 'self.indexOf("/") > 0 ? optional.of(self.substring(0, self.indexOf("/"))) : optional.none()'
        down: 'self + "/" + tables.versions[?(parent.?kind.orValue("") + "." + self)].orValue("v1beta1")'
    - {from: spec.infrastructureRef.namespace, cel: {down: object.metadata.namespace}, omitEmpty: from}
    - {from: spec.infrastructureRef.fieldPath}
    - {from: spec.infrastructureRef.resourceVersion}
    - {from: spec.infrastructureRef.uid}
    - {from: spec.bootstrap.configRef, to: spec.bootstrap.configRef, as: {path: spec.infrastructureRef}}
    - from: spec.**.nodeDrainTimeout
      to: spec.**.deletion.nodeDrainTimeoutSeconds
      <<: &seconds {duration: seconds, round: truncate, spelling: go}
    - {from: spec.**.nodeVolumeDetachTimeout, to: spec.**.deletion.nodeVolumeDetachTimeoutSeconds, <<: *seconds}
    - {from: spec.**.nodeDeletionTimeout, to: spec.**.deletion.nodeDeletionTimeoutSeconds, <<: *seconds}
    - {to: spec.minReadySeconds}
    - {from: status.conditions, to: status.deprecated.v1beta1.conditions}
    - {from: status.v1beta2, to: status}
    - {from: status.failureReason, to: status.deprecated.v1beta1.failureReason}
    - {from: status.failureMessage, to: status.deprecated.v1beta1.failureMessage}
    - {from: status.bootstrapReady, to: status.initialization.bootstrapDataSecretCreated, omitEmpty: from}
    - {from: status.infrastructureReady, to: status.initialization.infrastructureProvisioned, omitEmpty: from}
    - {from: status.phase, to: status.phase, values: [{from: Running, to: Running}, {from: Running, to: Updating}]}
    - {to: status.failureDomain}
    - {from: status.nodeRef.apiVersion, absent: {from: v1}}
    - {from: status.nodeRef.kind, absent: {from: Node}}
    - {from: status.nodeRef.namespace}
    - {from: status.nodeRef.fieldPath}
    - {from: status.nodeRef.resourceVersion}
    - {from: status.nodeRef.uid}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: machinesets.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.apiGroup], reason: v1beta1 allows an apiVersion with no valid group.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    rules:
    - {from: spec.template.spec, to: spec.template.spec, as: {crd: machines.cluster.x-k8s.io, path: spec}}
    - {from: spec.minReadySeconds, to: spec.template.spec.minReadySeconds, omitEmpty: from}
    - {from: spec.deletePolicy, to: spec.deletion.order}
    - {from: spec.machineNamingStrategy, to: spec.machineNaming}
    - {from: status.conditions, to: status.deprecated.v1beta1.conditions}
    - {from: status.v1beta2, to: status}
    - {from: status.failureReason, to: status.deprecated.v1beta1.failureReason}
    - {from: status.failureMessage, to: status.deprecated.v1beta1.failureMessage}
    - {from: status.availableReplicas, to: status.deprecated.v1beta1.availableReplicas}
    - {from: status.readyReplicas, to: status.deprecated.v1beta1.readyReplicas}
    - {from: status.fullyLabeledReplicas, to: status.deprecated.v1beta1.fullyLabeledReplicas}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: machinedeployments.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.apiGroup], reason: v1beta1 allows an apiVersion with no valid group.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    rules:
    - {from: spec.template.spec, to: spec.template.spec, as: {crd: machines.cluster.x-k8s.io, path: spec}}
    - {from: spec.minReadySeconds, to: spec.template.spec.minReadySeconds}
    - {from: spec.paused, to: spec.paused, omitEmpty: from}
    - {from: spec.machineNamingStrategy, to: spec.machineNaming}
    - {from: spec.rolloutAfter, to: spec.rollout.after}
    - {from: spec.strategy, to: spec.rollout.strategy}
    - {from: spec.strategy.rollingUpdate.deletePolicy, to: spec.deletion.order}
    - {from: spec.strategy.remediation, to: spec.remediation}
    - {from: spec.progressDeadlineSeconds}
    - {from: spec.revisionHistoryLimit}
    - {from: status, to: status, as: {crd: machinesets.cluster.x-k8s.io, path: status}}
    - {from: status.unavailableReplicas, to: status.deprecated.v1beta1.unavailableReplicas}
    - {from: status.updatedReplicas, to: status.deprecated.v1beta1.updatedReplicas}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: machinepools.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.apiGroup], reason: v1beta1 allows an apiVersion with no valid group.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    rules:
    - {from: spec.template.spec, to: spec.template.spec, as: {crd: machines.cluster.x-k8s.io, path: spec}}
    - {from: spec.minReadySeconds, to: spec.template.spec.minReadySeconds}
    - {from: status, to: status, as: {crd: machinesets.cluster.x-k8s.io, path: status}}
    - {from: status.unavailableReplicas, to: status.deprecated.v1beta1.unavailableReplicas}
    - {from: status.bootstrapReady, to: status.initialization.bootstrapDataSecretCreated, omitEmpty: from}
    - {from: status.infrastructureReady, to: status.initialization.infrastructureProvisioned, omitEmpty: from}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: machinehealthchecks.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.timeoutSeconds], reason: v1beta1 allows any text as a timeout.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    rules:
    - from: spec.nodeStartupTimeout
      to: spec.checks.nodeStartupTimeoutSeconds
      <<: &seconds {duration: seconds, round: truncate, spelling: go}
    - {from: spec.unhealthyConditions, to: spec.checks.unhealthyNodeConditions}
    - {from: spec.unhealthyMachineConditions, to: spec.checks.unhealthyMachineConditions}
    - {from: spec.**.timeout, to: spec.**.timeoutSeconds, <<: *seconds}
    - {from: spec.maxUnhealthy, to: spec.remediation.triggerIf.unhealthyLessThanOrEqualTo}
    - {from: spec.unhealthyRange, to: spec.remediation.triggerIf.unhealthyInRange}
    - {from: spec.remediationTemplate, to: spec.remediation.templateRef}
    - {from: spec.remediationTemplate.namespace, cel: {down: object.metadata.namespace}, omitEmpty: from}
    - {from: spec.remediationTemplate.fieldPath}
    - {from: spec.remediationTemplate.resourceVersion}
    - {from: spec.remediationTemplate.uid}
    - {from: status.conditions, to: status.deprecated.v1beta1.conditions}
    - {from: status.v1beta2, to: status}
    - {from: status.expectedMachines, to: status.expectedMachines, omitEmpty: from}
    - {from: status.currentHealthy, to: status.currentHealthy, omitEmpty: from}
    - {from: status.remediationsAllowed, to: status.remediationsAllowed, omitEmpty: from}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: clusters.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.apiGroup], reason: v1beta1 allows an apiVersion with no valid group.}
  - {warning: invalid-result, paths: [spec.**.timeoutSeconds], reason: v1beta1 allows any text as a timeout.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    rules:
    - from: spec.infrastructureRef
      to: spec.infrastructureRef
      as: &reference {crd: machines.cluster.x-k8s.io, path: spec.infrastructureRef}
    - {from: spec.controlPlaneRef, to: spec.controlPlaneRef, as: *reference}
    - {from: spec.paused, to: spec.paused, omitEmpty: from}
    - {from: spec.topology.class, to: spec.topology.classRef.name}
    - {from: spec.topology.classNamespace, to: spec.topology.classRef.namespace}
    - {from: spec.topology.rolloutAfter}
    - {from: spec.**.definitionFrom}
    - from: spec.topology.controlPlane.machineHealthCheck
      to: spec.topology.controlPlane.healthCheck
      as: &healthCheck {crd: machinehealthchecks.cluster.x-k8s.io, path: spec}
    - from: spec.topology.workers.machineDeployments[*].machineHealthCheck
      to: spec.topology.workers.machineDeployments[*].healthCheck
      as: *healthCheck
    - {from: spec.**.enable, to: spec.**.enabled}
    - {from: spec.**.strategy, to: spec.**.rollout.strategy}
    - {from: spec.**.strategy.rollingUpdate.deletePolicy, to: spec.**.deletion.order}
    - {from: spec.**.strategy.remediation.maxInFlight, to: spec.**.healthCheck.remediation.maxInFlight}
    - from: spec.**.nodeDrainTimeout
      to: spec.**.deletion.nodeDrainTimeoutSeconds
      <<: &seconds {duration: seconds, round: truncate, spelling: go}
    - {from: spec.**.nodeVolumeDetachTimeout, to: spec.**.deletion.nodeVolumeDetachTimeoutSeconds, <<: *seconds}
    - {from: spec.**.nodeDeletionTimeout, to: spec.**.deletion.nodeDeletionTimeoutSeconds, <<: *seconds}
    - {from: status.conditions, to: status.deprecated.v1beta1.conditions}
    - {from: status.v1beta2, to: status}
    - {from: status.failureReason, to: status.deprecated.v1beta1.failureReason}
    - {from: status.failureMessage, to: status.deprecated.v1beta1.failureMessage}
    - {from: status.infrastructureReady, to: status.initialization.infrastructureProvisioned, omitEmpty: from}
    - {from: status.controlPlaneReady, to: status.initialization.controlPlaneInitialized, omitEmpty: from}
    - {from: status.failureDomains, to: status.failureDomains, keyBy: name}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: clusterclasses.cluster.x-k8s.io}
spec:
  accept:
  - {warning: required-field, reason: v1beta2 requires fields that v1beta1 lets a client omit or leave empty.}
  - {warning: stricter-schema, reason: v1beta2 adds patterns and bounds. Upstream copies such values too.}
  - {warning: invalid-result, paths: [spec.**.timeoutSeconds], reason: v1beta1 allows any text as a timeout.}
  steps:
  - from: v1beta1
    to: v1beta2
    omitEmpty: from
    legacy: {annotation: cluster.x-k8s.io/conversion-data, version: v1beta2}
    rules:
    - {from: spec.**.ref, to: spec.**.templateRef}
    - {from: spec.**.ref.namespace, cel: {down: object.metadata.namespace}, omitEmpty: from}
    - {from: spec.**.ref.fieldPath}
    - {from: spec.**.ref.resourceVersion}
    - {from: spec.**.ref.uid}
    - {from: spec.infrastructureNamingStrategy, to: spec.infrastructure.naming}
    - {from: spec.**.namingStrategy, to: spec.**.naming}
    - {from: "spec.workers.machineDeployments[*].template", to: "spec.workers.machineDeployments[*]"}
    - {from: "spec.workers.machinePools[*].template", to: "spec.workers.machinePools[*]"}
    - from: spec.controlPlane.machineHealthCheck
      to: spec.controlPlane.healthCheck
      as: &healthCheck {crd: machinehealthchecks.cluster.x-k8s.io, path: spec}
    - from: spec.workers.machineDeployments[*].machineHealthCheck
      to: spec.workers.machineDeployments[*].healthCheck
      as: *healthCheck
    - {from: spec.**.strategy, to: spec.**.rollout.strategy}
    - {from: spec.**.strategy.rollingUpdate.deletePolicy, to: spec.**.deletion.order}
    - {from: spec.**.strategy.remediation.maxInFlight, to: spec.**.healthCheck.remediation.maxInFlight}
    - from: spec.**.nodeDrainTimeout
      to: spec.**.deletion.nodeDrainTimeoutSeconds
      <<: &seconds {duration: seconds, round: truncate, spelling: go}
    - {from: spec.**.nodeVolumeDetachTimeout, to: spec.**.deletion.nodeVolumeDetachTimeoutSeconds, <<: *seconds}
    - {from: spec.**.nodeDeletionTimeout, to: spec.**.deletion.nodeDeletionTimeoutSeconds, <<: *seconds}
    - {from: spec.**.generateExtension, to: spec.**.generatePatchesExtension}
    - {from: spec.**.validateExtension, to: spec.**.validateTopologyExtension}
    - {from: "spec.variables[*].metadata", to: "spec.variables[*].deprecatedV1Beta1Metadata"}
    - {from: status.**.metadata, to: status.**.deprecatedV1Beta1Metadata}
    - {from: spec.**.matchResources.controlPlane, to: spec.**.matchResources.controlPlane, omitEmpty: from}
    - {from: spec.**.infrastructureCluster, to: spec.**.infrastructureCluster, omitEmpty: from}
    - {from: "**.uniqueItems", to: "**.uniqueItems", omitEmpty: from}
    - {from: "**.exclusiveMinimum", to: "**.exclusiveMinimum", omitEmpty: from}
    - {from: "**.exclusiveMaximum", to: "**.exclusiveMaximum", omitEmpty: from}
    - {from: "**.x-kubernetes-int-or-string", to: "**.x-kubernetes-int-or-string", omitEmpty: from}
    - {from: "**.x-kubernetes-preserve-unknown-fields", to: "**.x-kubernetes-preserve-unknown-fields", omitEmpty: from}
    - {from: status.**.definitionsConflict, to: status.**.definitionsConflict, omitEmpty: from}
    - {from: status.conditions, to: status.deprecated.v1beta1.conditions}
    - {from: status.v1beta2, to: status}
