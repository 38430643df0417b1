apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: relics.frozen.example.com}
spec:
  group: frozen.example.com
  scope: Namespaced
  names: {kind: Relic, plural: relics}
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
              mode: &string {type: string}
              wait: *string
              window: *string
              tier: *string
              config: *string
              zone: *string
              host: *string
              note: *string
              cached: &bool {type: boolean}
              size: &int {type: integer}
              scratch: *int
              readers: &strings {type: array, items: *string}
              delays: *strings
              steps: &named {type: array, items: {type: object, properties: {name: *string, old: *string}}}
              plain: *named
              known: *named
              keyed: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: *string, old: *string}}}
              tree: {type: object, properties: {label: *string, children: &children {type: array, items: &free {type: object, x-kubernetes-preserve-unknown-fields: true}}}}
              groups: &groups {type: array, items: {type: object, properties: {name: *string}}}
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
              strategy: {type: string, enum: [Fast, Slow], default: Slow}
              waitSeconds: *int
              window: {type: object, properties: {start: *string, end: *string}}
              config: *free
              zones: *strings
              url: *string
              cached: *bool
              bytes: *int
              delays: {type: array, items: *int}
              steps: {type: object, additionalProperties: {type: object, properties: {old: *string}}}
              plain: {type: array, items: &new {type: object, properties: {name: *string, new: *string}}}
              known: {type: array, items: *new}
              keyed: {type: array, items: *new}
              tree: {type: object, properties: {title: *string, children: *children}}
              groups: *groups
  - name: v3
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {owner: *string}}
