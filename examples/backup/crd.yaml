apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups, singular: backup}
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
              image: {type: string}
              targets:
                type: array
                items: {type: object, properties: {dir: {type: string}}}
              mode: {type: string, enum: [full, incr]}
              timeout: {type: string}
              schedule: {type: string}
              hooks:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, command: {type: string}}
              sizeMiB: {type: integer}
              notify: {type: array, items: {type: string}}
              alerts: &alerts
                type: object
                properties:
                  receivers:
                    type: array
                    items: {type: object, properties: {name: {type: string}}}
              legacyFlags: {type: array, items: {type: string}}
              retentionDays: {type: integer}
          status:
            type: object
            properties:
              phase: {type: string}
              queueDepth: {type: integer}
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
              runner: {type: object, properties: {image: {type: string}}}
              targets:
                type: array
                items: {type: object, properties: {path: {type: string}}}
              strategy: {type: string, enum: [Full, Incremental, Snapshot]}
              timeoutSeconds: {type: integer}
              schedule:
                type: object
                properties:
                  minute: {type: string}
                  hour: {type: string}
                  dayOfMonth: {type: string}
                  month: {type: string}
                  dayOfWeek: {type: string}
              hooks:
                type: object
                additionalProperties: {type: object, properties: {command: {type: string}}}
              sizeBytes: {type: integer}
              alerts: *alerts
              encryption: {type: object, properties: {keyName: {type: string}}}
              retentionDays: {type: integer}
          status:
            type: object
            properties:
              phase: {type: string}
