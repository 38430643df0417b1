# Two versions, each with fields that the other lacks. v2 is stored.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: false
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: &int {type: integer}
              timeout: &string {type: string}
              parent: *string
              limits: &limits {type: object, properties: {cpu: *int}}
              note: {type: string, maxLength: 10}
              blob: *string
          status: {type: object, properties: {phase: *string, lastError: *string}}
  - name: v2
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              count: *int
              timeoutSeconds: *int
              parent: *string
              limits: *limits
              tier: *string
          status: {type: object, properties: {phase: *string}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: widgets.example.com}
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.size, to: spec.count}
    - {from: spec.timeout, to: spec.timeoutSeconds, duration: seconds}
    - {from: spec.note}
    - {from: spec.blob}
    - {to: spec.tier}
    - {from: status.lastError}
