apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: relics.frozen.example.com}
spec:
  takeOver: true
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.mode, to: spec.strategy, values: [{from: fast, to: Fast}, {from: quick, to: Fast}, {from: slow, to: Slow}]}
    - {from: spec.wait, to: spec.waitSeconds, duration: seconds}
    - {from: "spec.delays[*]", to: "spec.delays[*]", duration: seconds}
    - {from: spec.window, to: spec.window, split: {separator: "-", fields: [start, end], absent: any}}
    - {from: spec.tier, to: 'metadata.labels["tier"]'}
    - {from: spec.config, to: spec.config, text: json}
    - {from: spec.zone, to: spec.zones, list: first}
    - {from: spec, to: spec.url, fields: [host], cel: {up: '"tcp://" + self.host', down: '{"host": self.substring(6)}'}}
    - {from: spec.cached, to: spec.cached, absent: {from: false, to: true}}
    - {from: spec.size, to: spec.bytes, cel: {optional: true, up: 'self.optMap(n, n * 1024)', down: 'self.optMap(n, n / 1024)'}}
    - {from: spec.readers, to: spec.groups, wrap: name, alias: true}
    - {from: spec.steps, to: spec.steps, keyBy: name}
    - {from: spec.known, to: spec.known, identity: [name]}
    - {from: spec.tree.label, to: spec.tree.title}
    - {from: spec.tree.children, to: spec.tree.children, recur: spec.tree}
    - {from: spec.note}
    - {from: spec.scratch, keep: false}
    - {from: spec.**.old}
    - {to: spec.**.new}
  - from: v2
    to: v3
    legacy: {annotation: example.com/copy, version: v3, path: spec}
    rules:
    - {from: spec.strategy}
    - {from: spec.waitSeconds}
    - {from: spec.window}
    - {from: spec.config}
    - {from: spec.zones}
    - {from: spec.url}
    - {from: spec.cached}
    - {from: spec.bytes}
    - {from: spec.delays}
    - {from: spec.steps}
    - {from: spec.plain}
    - {from: spec.known}
    - {from: spec.keyed}
    - {from: spec.tree}
    - {from: spec.groups}
    - {to: spec.owner}
---
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata: {name: relics}
spec:
  match:
    group: frozen.example.com
    version: v1
    resource: relics
    operations: [CREATE, UPDATE]
    namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
    objectSelector: {matchLabels: {checked: "true"}}
  action: Deny
  failurePolicy: Ignore
  timeoutSeconds: 5
  mutations:
  - {path: spec.mode, default: slow}
  - {path: spec.note, value: request.userInfo.username, when: request.operation == "CREATE"}
  - {path: spec.scratch, remove: true}
  - {path: spec.plain, append: {name: last}, keys: [name]}
  - path: spec.readers
    reference: {group: frozen.example.com, version: v1, resource: relics, name: '"parent"', namespace: '"default"'}
    appendExpression: referent.metadata.name
  validations:
  - {path: spec.size, rule: self < 10, when: has(parent.mode), action: Warn, message: it is large}
  - {path: spec.size, rule: self < 100, messageExpression: 'string(self) + " is too large"'}
  - {path: spec.config, text: json, schema: {required: [a]}}
  - {path: spec.zone, immutable: true}
  - {path: spec.host, setOnce: true}
  - {path: spec.cached, writers: {users: [admin], groups: [operators], serviceAccounts: [relics/*]}}
  - path: spec.tier
    reference:
      group: frozen.example.com
      version: v1
      resource: relics
      separator: ","
      as: tier
      rule: has(referent.spec)
      message: the tier is empty
      onDelete: Restrict
      then:
      - {version: v1, resource: configmaps, name: tier.metadata.name, optional: true, rule: has(referent.data), messageExpression: '"no data"'}
  - path: metadata.ownerReferences
    reference: {resources: [deployments.apps]}
---
apiVersion: crdferry.io/v1alpha1
kind: Protection
metadata: {name: relics}
spec:
  crds: ["*.frozen.example.com"]
  selector: {matchLabels: {frozen: "true"}}
  exclude: [scratch.frozen.example.com]
  strict: true
  action: Deny
  failurePolicy: Fail
  timeoutSeconds: 5
