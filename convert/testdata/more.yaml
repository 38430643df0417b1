# The codecs that crd.yaml and conversion.yaml don't have.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: others.more.example.com}
spec:
  group: more.example.com
  scope: Namespaced
  names: {kind: Other, plural: others}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              config: &string {type: string}
              tier: *string
              port: *string
              zone: *string
              cached: &bool {type: boolean}
              kind: &kind {type: string, enum: [exact, pattern]}
              regex: *bool
              children: &children {type: array, items: &free {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - name: v2
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              config: *free
              port: {type: integer}
              zones: {type: array, items: *string}
              cached: *bool
              kind: *kind
              secret: *string
              children: *children
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: others.more.example.com}
spec:
  steps:
  - from: v1
    to: v2
    legacy: {annotation: example.com/copy, version: v2, path: spec}
    rules:
    - {from: spec.config, to: spec.config, text: yaml}
    - {from: spec.tier, to: 'metadata.labels["tier"]'}
    - {from: spec.port, to: spec.port, text: number}
    - {from: spec.zone, to: spec.zones, list: first}
    - {from: spec.cached, to: spec.cached, absent: {to: true}}
    - from: spec.kind
      to: spec.kind
      cel: {optional: true, up: 'self.orValue(parent.?regex.orValue(false) ? "pattern" : "exact")', down: self}
    - {from: spec.children, to: spec.children, recur: spec}
    - {to: spec.**.secret}
    - {from: spec.**.tier}
