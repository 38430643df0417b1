apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: cronjobs.batch.tutorial.kubebuilder.io
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - from: spec.schedule
      to: spec.schedule
      split: {separator: " ", fields: [minute, hour, dayOfMonth, month, dayOfWeek], absent: "*"}
