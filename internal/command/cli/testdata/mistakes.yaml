apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: backups.example.com
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - from: spec.imag
      to: spec.runner.image
    - {from: "spec.targets[*].dir", to: "spec.targets[*].path"}
    - {from: spec.timeout, to: spec.timeoutSeconds, duration: seconds}
    - {from: spec.legacyFlags, keep: "no"}
    - from: spec.schedule
      to: spec.schedule
      duration: seconds
    - {from: spec.hooks, to: spec.hooks, keyBy: name, ordered: true}
    - from: spec.sizeMiB
      to: spec.sizeBytes
      cel:
        up: self * 1048576
        down: self /
    - {from: spec.notify, to: spec.alerts.receivers, wrap: name}
    - {from: spec.alerts.receivers, to: spec.alerts.receivers}
    - to: spec.encryption
      to: spec.strategy
    - from: spec.mode
  - {from: v2, to: v1}
---
apiVersion: v1
kind: List
items:
- apiVersion: crdferry.io/v1alpha1
  kind: Policy
  metadata: {name: backups}
  spec:
    match: {group: example.com, version: v2, resource: backups}
    action: Block
    mutations:
    - {path: spec.retentionDays, default: seven}
    validations:
    - {path: spec.retention, rule: self > 0}
    - {path: spec.retentionDays, rule: self + 1}
- apiVersion: crdferry.io/v1alpha1
  kind: Protection
  metadata: {name: example}
  spec:
    crds: [Backups]
    timeoutSeconds: 60
