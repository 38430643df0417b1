apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: relics.frozen.example.com}
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.wait, to: spec.waitSeconds, duration: seconds, round: truncate, spelling: go}
    - {from: spec.level, to: spec.level, values: [{from: low, to: Low}], otherwise: {from: unknown, to: Other}}
    - {from: spec.user, to: spec.account, alias: true, fallback: true}
    - {from: spec.config, to: spec.config, text: yaml-1.1}
