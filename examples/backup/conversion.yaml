apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: backups.example.com
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - from: spec.image
      to: spec.runner.image
    - from: spec.targets[*].dir
      to: spec.targets[*].path
    - from: spec.mode
      to: spec.strategy
      values:
      - {from: full, to: Full}
      - {from: incr, to: Incremental}
    - from: spec.timeout
      to: spec.timeoutSeconds
      duration: seconds
    - from: spec.schedule
      to: spec.schedule
      split: {separator: " ", fields: [minute, hour, dayOfMonth, month, dayOfWeek], absent: "*"}
    - from: spec.hooks
      to: spec.hooks
      keyBy: name
    - from: spec.sizeMiB
      to: spec.sizeBytes
      cel: {up: "self * 1048576", down: "self / 1048576"}
    - from: spec.notify
      to: spec.alerts.receivers
      wrap: name
      alias: true
    - from: spec.legacyFlags
    - to: spec.encryption
    - from: status.queueDepth
      keep: false
