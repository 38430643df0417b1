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
              wait: {type: string}
              level: {type: string}
              user: {type: string}
              account: {type: string}
              config: {type: string}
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
              waitSeconds: {type: integer}
              level: {type: string, enum: [Low, Other]}
              account: {type: string}
              config: {type: object, properties: {mode: {type: integer}}}
