apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: lamps.example.com
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.colour, to: spec.rgb, func: hex}
---
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: lamps
spec:
  match: {group: example.com, version: v2, resource: lamps}
  validations:
  - path: spec.rgb
    rule: self.red + self.green + self.blue > 0
    message: a lamp can't shine black
