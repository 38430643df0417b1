# Each field that a policy for v2 names is called otherwise in v1.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    storage: false
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              owner: {type: string}
              timeout: {type: string}
              conf: {type: string}
              opts: &free {type: object, x-kubernetes-preserve-unknown-fields: true}
              store: {type: string}
              peer: &peer {type: object, properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}}
              listeners: &ports
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}
              legacy: {type: string, maxLength: 8}
          status:
            type: object
            properties: {size: {type: integer}, state: {type: string}, note: {type: string}}
  - name: v2
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              replicas: {type: integer}
              managedBy: {type: string}
              timeoutSeconds: {type: integer}
              config: {type: string}
              options: *free
              storeName: {type: string}
              peerRef: *peer
              ports: *ports
              tier: {type: string, enum: [gold, plain]}
          status:
            type: object
            properties: {replicas: {type: integer}, phase: {type: string}}
---
apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata: {name: apps.example.org}
spec:
  steps:
  - from: v1
    to: v2
    rules:
    - {from: spec.size, to: spec.replicas}
    - {from: spec.owner, to: spec.managedBy}
    - {from: spec.timeout, to: spec.timeoutSeconds, duration: seconds}
    - {from: spec.conf, to: spec.config}
    - {from: spec.opts, to: spec.options}
    - {from: spec.store, to: spec.storeName}
    - {from: spec.peer, to: spec.peerRef}
    - {from: spec.listeners, to: spec.ports}
    - {from: spec.legacy}
    - {to: spec.tier}
    - {from: status.size, to: status.replicas}
    - {from: status.state, to: status.phase}
    - {from: status.note}
