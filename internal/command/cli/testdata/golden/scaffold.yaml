apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: backups.example.com
spec:
  steps:
  - from: v1
    to: v2
    rules:
    # the names match; the list's key is name
    - from: spec.hooks
      to: spec.hooks
      keyBy: name
    # the names match; both are of type string
    - from: spec.image
      to: spec.runner.image
    # the names match; timeoutSeconds counts seconds
    - from: spec.timeout
      to: spec.timeoutSeconds
      duration: seconds
    # nothing in v2 is clearly the same
    - from: spec.legacyFlags
      todo: add `to` if it moved; if not, it is kept
    # both are of type string; the values are spelt alike
    - from: spec.mode
      to: spec.strategy
      values:
      - {from: full, to: Full}
      - {from: incr, to: Incremental}
      todo: is incr short for Incremental?
    # nothing in v2 is clearly the same
    - from: spec.notify
      todo: add `to` if it moved; if not, it is kept
    # the names match
    - from: spec.schedule
      to: spec.schedule
      todo: 'one is an object: add wrap if the value is one of its fields, or split if it is made of several'
    # the names match; both are of type integer
    - from: spec.sizeMiB
      to: spec.sizeBytes
      todo: the units may differ; if so, add cel
    # both are of type string; nothing else in their parent has changed
    - from: spec.targets[*].dir
      to: spec.targets[*].path
      todo: are these one field? If not, give each a rule of its own
    # nothing in v2 is clearly the same
    - from: status.queueDepth
      todo: add `to` if it moved; if not, it is kept
    # nothing in v1 is clearly the same
    - to: spec.encryption
      todo: add `from` if it moved; if not, it is kept
