apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: jobs.test.example.com}
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.image, to: spec.runner.image}
    - {to: spec.runner.gpus}
    - from: spec.mode
      to: spec.strategy
      values: [{from: full, to: Full}, {from: incr, to: Incremental}, {from: fast, to: Incremental}]
    - {from: spec.timeout, to: spec.timeoutSeconds, duration: seconds}
    - {from: "spec.waits[*]", to: "spec.waits[*]", duration: seconds}
    - from: spec.schedule
      to: spec.schedule
      split: {separator: " ", fields: [minute, hour, dayOfMonth, month, dayOfWeek], absent: "*"}
    - {to: spec.schedule.zone}
    - {from: spec.sizeMiB, to: spec.sizeBytes, cel: {up: "self * 1048576", down: "self / 1048576"}}
    - {from: spec.notify, to: spec.alerts.receivers, wrap: name, alias: true}
    - {to: "spec.alerts.receivers[*].level"}
    - {from: "spec.targets[*].dir", to: "spec.targets[*].path"}
    - {from: "spec.targets[*].weight"}
    - {to: "spec.targets[*].depth"}
    - {from: "spec.targets[*].mounts[*].dir", to: "spec.targets[*].mounts[*].path"}
    - {from: "spec.targets[*].mounts[*].flags"}
    - {from: "spec.ports[*].port", to: "spec.ports[*].number"}
    - {from: "spec.ports[*].note"}
    - {to: "spec.ports[*].secure"}
    - {from: spec.hooks, to: spec.hooks, keyBy: name}
    - {from: "spec.hooks[*].delay", to: "spec.hooks[*].delaySeconds", duration: seconds}
    - {from: "spec.hooks[*].shell"}
    - {to: "spec.hooks[*].async"}
    - {from: spec.env, to: spec.env, keyBy: name}
    - {from: "spec.env[*].value", to: "spec.env[*]"}
    - {from: spec.tuning.turbo}
    - {from: spec.legacyFlags}
    - {from: spec.sidecars}
    - {to: spec.encryption}
    - {from: status.queueDepth, keep: false}
    - {from: status.lastError}
  - from: v2
    to: v3
    rules:
    - {from: spec.runner, to: spec.container}
    - {from: spec.tags, to: spec.tags, wrap: name}
    - {to: "spec.tags[*].pinned"}
    - {from: spec.strategy, to: spec.plan.strategy}
    - {from: spec.tuning.level, to: spec.plan.level}
    - {to: spec.tuning.quiet}
    - {from: spec.sizeBytes, to: spec.sizeKB, cel: {up: "self / 1000", down: "self * 1000"}}
    - {from: spec.hooks, to: spec.hooks, keyBy: name}
    - {from: "spec.hooks[*].async"}
    - {from: spec.encryption.keyRef}
