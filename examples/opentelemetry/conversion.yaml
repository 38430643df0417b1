apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: opentelemetrycollectors.opentelemetry.io}
spec:
  accept:
  - {warning: stricter-schema, reason: "v1beta1 adds bounds, and CEL rules that need a mode. Values are copied as is."}
  steps:
  - from: v1alpha1
    to: v1beta1
    rules:
    # v1beta1 requires a configuration with these parts, whatever the text has.
    - from: spec.config
      to: spec.config
      text: yaml
      otherwise: {to: {receivers: {}, exporters: {}, service: {pipelines: {}}}}
    - {from: spec.config.receivers, to: spec.config.receivers, absent: &empty {to: {}}, otherwise: *empty}
    - {from: spec.config.exporters, to: spec.config.exporters, absent: *empty, otherwise: *empty}
    - {from: spec.config.service, to: spec.config.service, absent: &idle {to: {pipelines: {}}}, otherwise: *idle}
    - {from: spec.config.service.pipelines, to: spec.config.service.pipelines, absent: *empty, otherwise: *empty}
    - {from: spec.minReplicas, to: spec.autoscaler.minReplicas, alias: true, fallback: true}
    - {from: spec.maxReplicas, to: spec.autoscaler.maxReplicas, alias: true, fallback: true}
    - {from: spec.updateStrategy, to: spec.daemonSetUpdateStrategy}
    - {from: spec.**.DisablePrometheusAnnotations, to: spec.**.disablePrometheusAnnotations}
    - {from: spec.targetAllocator.filterStrategy, to: spec.targetAllocator.filterStrategy}
    # No labels select everything, and no selector selects nothing.
    - {from: spec.**.podMonitorSelector, to: spec.**.podMonitorSelector, wrap: matchLabels, absent: {to: {}}}
    - {from: spec.**.serviceMonitorSelector, to: spec.**.serviceMonitorSelector, wrap: matchLabels, absent: {to: {}}}
    - {to: spec.command}
    - {to: spec.configVersions}
    - {to: spec.dnsPolicy}
    - {to: spec.enableServiceLinks}
    - {to: spec.hostAliases}
    - {to: spec.hostPID}
    - {to: spec.hostUsers}
    - {to: spec.httpRoute}
    - {to: spec.imagePullSecrets}
    - {to: spec.ipFamilies}
    - {to: spec.ipFamilyPolicy}
    - {to: spec.networkPolicy}
    - {to: spec.persistentVolumeClaimRetentionPolicy}
    - {to: spec.podDnsConfig}
    - {to: spec.podManagementPolicy}
    - {to: spec.readinessProbe}
    - {to: spec.resizePolicy}
    - {to: spec.revisionHistoryLimit}
    - {to: spec.sessionAffinity}
    - {to: spec.sessionAffinityConfig}
    - {to: spec.startupProbe}
    - {to: spec.**.extraLabels}
    - {to: spec.targetAllocator.allowInsecureAuthSecrets}
    - {to: spec.targetAllocator.collectorNotReadyGracePeriod}
    - {to: spec.targetAllocator.collectorTargetReloadInterval}
    - {to: spec.targetAllocator.mtls}
    - {to: spec.targetAllocator.revisionHistoryLimit}
    - {to: spec.targetAllocator.telemetry}
    - {to: spec.targetAllocator.prometheusCR.allowNamespaces}
    - {to: spec.targetAllocator.prometheusCR.denyNamespaces}
    - {to: spec.targetAllocator.prometheusCR.evaluationInterval}
    - {to: spec.targetAllocator.prometheusCR.podMonitorNamespaceSelector}
    - {to: spec.targetAllocator.prometheusCR.probeNamespaceSelector}
    - {to: spec.targetAllocator.prometheusCR.probeSelector}
    - {to: spec.targetAllocator.prometheusCR.scrapeConfigNamespaceSelector}
    - {to: spec.targetAllocator.prometheusCR.scrapeConfigSelector}
    - {to: spec.targetAllocator.prometheusCR.scrapeProtocols}
    - {to: spec.targetAllocator.prometheusCR.secretNamespaces}
    - {to: spec.targetAllocator.prometheusCR.serviceMonitorNamespaceSelector}
    - {to: spec.targetAllocator.prometheusCR.**.matchExpressions}
    - {from: status.messages}
    - {from: status.replicas}
    - {to: status.conditions}
    - {to: status.observedGeneration}
