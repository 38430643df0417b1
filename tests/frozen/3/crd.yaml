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
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              address: {type: string}
              disks:
                type: array
                items: {type: object, properties: {sizeGb: {type: integer}, old: {type: string}}}
              config: {type: string}
              cache: {type: object, properties: {mode: {type: string}, old: {type: string}}}
              owner: {type: string}
              version: {type: string}
              reason: {type: string}
              paused: {type: boolean}
              tty: {type: boolean}
              shard: &anything {type: object, x-kubernetes-preserve-unknown-fields: true}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              address: {type: object, properties: {host: {type: string}, port: {type: integer}}}
              disk: {type: object, properties: {size: {type: integer}}}
              config: {type: object, properties: {waitSeconds: {type: integer}}}
              cache: {type: object, properties: {policy: {type: string}}}
              reason: {type: string}
              cause: {type: string}
              paused: {type: boolean}
              shard: *anything
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shards.frozen.example.com
  labels: {frozen.example.com/contract: v1_v2}
spec:
  group: frozen.example.com
  scope: Namespaced
  names: {kind: Shard, plural: shards}
  versions:
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [mode]
            properties:
              wait: {type: string, maxLength: 20}
              mode: {type: string, enum: [a, b]}
              share: {x-kubernetes-int-or-string: true}
              labels: {type: object, maxProperties: 9, additionalProperties: {type: string}}
              ports:
                type: array
                maxItems: 9
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}
              code: {type: string}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [mode]
            properties:
              waitSeconds: {type: integer, format: int32}
              mode: {type: string, enum: [a, b]}
              share: {x-kubernetes-int-or-string: true}
              labels: {type: object, maxProperties: 9, additionalProperties: {type: string}}
              ports:
                type: array
                maxItems: 9
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, number: {type: integer}}}
