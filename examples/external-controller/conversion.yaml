apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: workloads.apps.example.com
spec:
  steps:
  - from: v1beta1
    to: v1
    rules:
    - to: spec.managedBy
    - from: spec.strategy.type   # v1beta1 has no External, so it shows no type, and the value is kept
      to: spec.strategy.type
