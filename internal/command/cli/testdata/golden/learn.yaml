apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: ks.example.com
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - from: spec.image
      to: spec.source
    - from: spec.mode
      to: spec.access
      values:
      - {from: ro, to: Reader}
      - {from: rw, to: Writer}
    - from: spec.note
    - from: spec.sizeKiB
      to: spec.sizeBytes
      cel:
        up: self * 1024
        down: self / 1024
