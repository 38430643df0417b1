# Each version has fields that the other lacks, in spec and in status. spec.weight is another field in each.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crates.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Crate, plural: crates}
  versions:
  - name: v1
    served: true
    storage: V1
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              label: {type: string}
              weight: {type: integer}
              city: {type: string}
              ttl: {type: string}
              sealed: {type: boolean}
              stamps: &texts {type: object, additionalProperties: {type: string}}
              slots:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, width: {type: integer}, paint: {type: string}}
          status:
            type: object
            properties:
              phase: {type: string}
              stops:
                type: array
                items: {type: object, properties: {name: {type: string}}}
  - name: v2
    served: true
    storage: V2
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              label: {type: string}
              grams: {type: integer}
              weight: {type: string}
              address: {type: object, properties: {city: {type: string}, street: {type: string}}}
              ttlSeconds: {type: integer}
              sealed: {type: boolean}
              notes: *texts
              slots:
                type: object
                additionalProperties: {type: object, properties: {size: {type: integer}}}
          status:
            type: object
            properties:
              phase: {type: string}
              carrier: {type: string, maxLength: 8}
              stops:
                type: array
                items: {type: object, properties: {name: {type: string}, dock: {type: integer}}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: crates.example.org}
spec:
  steps:
  - from: v1
    to: v2
    # LEGACY
    rules:
    - {from: spec.weight, to: spec.grams}
    - {to: spec.weight}
    - {from: spec.city, to: spec.address.city}
    - {to: spec.address.street}
    - {from: spec.ttl, to: spec.ttlSeconds, duration: seconds}
    - {from: spec.stamps}
    - {to: spec.notes}
    - {from: spec.slots, to: spec.slots, keyBy: name}
    - {from: "spec.slots[*].width", to: "spec.slots[*].size"}
    - {from: "spec.slots[*].paint"}
    - {to: status.carrier}
    - {to: "status.stops[*].dock"}
