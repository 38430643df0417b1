apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: relics.frozen.example.com}
spec:
  steps:
  - from: v1
    to: v2
    omitEmpty: from
    tables:
    - name: versions
      crdLabels: [frozen.example.com/contract]
      versionSeparator: _
      values: {Shard.frozen.example.com: v0}
    legacies:
    - annotation: frozen.example.com/tty
      version: v1
      cel: {paths: [spec.tty], write: '[object.spec.tty]', read: '{"spec": {"tty": self[0]}}'}
    rules:
    - {from: spec.address, to: spec.address, split: {separator: ":", fields: [host, port], absent: "*"}, markParts: true}
    - {from: spec.disks, to: spec.disk, list: first}
    - {from: "spec.disks[*].sizeGb", to: spec.disk.size}
    - {from: "spec.disks[*].old"}
    - {from: spec.config, to: spec.config, text: json}
    - {from: spec.config.wait, to: spec.config.waitSeconds, duration: seconds}
    - {from: spec.cache, to: spec.cache, absent: {from: {mode: none}}}
    - {from: spec.cache.mode, to: spec.cache.policy}
    - {from: spec.cache.old}
    - {from: spec.owner, cel: {down: object.metadata.name}}
    - {from: spec.version, cel: {down: 'tables.versions["Shard.frozen.example.com"]'}}
    - {from: spec.reason, to: spec.cause, copy: up}
    - {from: spec.paused, to: spec.paused, omitEmpty: from}
    - {from: spec.tty}
    - {from: spec.shard, to: spec.shard, as: {crd: shards.frozen.example.com, path: spec, to: spec}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: shards.frozen.example.com}
spec:
  steps:
  - from: v1
    to: v2
    tables: [{name: codes, values: {a: alpha, b: beta}}]
    rules:
    - {from: spec.wait, to: spec.waitSeconds, duration: seconds}
    - {from: "spec.ports[*].port", to: "spec.ports[*].number"}
    - {from: spec.code, cel: {down: 'tables.codes[parent.mode]'}}
