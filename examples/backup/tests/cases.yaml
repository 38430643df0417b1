cases:
- name: fields move and change their form
  object:
    apiVersion: example.com/v1
    kind: Backup
    spec: {image: restic, timeout: 1m30s, legacyFlags: [--verbose]}
  expect:
    converted:
      apiVersion: example.com/v2
      kind: Backup
      spec:
        runner: {image: restic}
        timeoutSeconds: 90
    kept: [spec.legacyFlags, spec.timeout]

- name: a week is the default
  object: {apiVersion: example.com/v1, kind: Backup, metadata: {name: b}, spec: {}}
  expect:
    mutated: {apiVersion: example.com/v1, kind: Backup, metadata: {name: b}, spec: {retentionDays: 7}}

- name: two years are too long
  object: {apiVersion: example.com/v2, kind: Backup, metadata: {name: b}, spec: {retentionDays: 730}}
  expect:
    allowed: false
    messages: [a year at most]
