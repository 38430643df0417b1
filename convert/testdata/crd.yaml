# Three versions whose rules use every codec.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.test.example.com}
spec:
  group: test.example.com
  scope: Namespaced
  names: {kind: Job, plural: jobs}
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
              paused: &bool {type: boolean}
              image: &string {type: string}
              retries: &int {type: integer}
              ratio: {type: number}
              extra: &free {type: object, x-kubernetes-preserve-unknown-fields: true}
              tags: &strings {type: array, items: *string}
              comment: {type: string, nullable: true}
              mode: {type: string, enum: [full, incr, fast, legacy]}
              timeout: *string
              waits: *strings
              schedule: *string
              sizeMiB: *int
              notify: *strings
              alerts:
                type: object
                properties:
                  muted: *bool
                  receivers: {type: array, items: {type: object, properties: {name: *string}}}
              targets:
                type: array
                items:
                  type: object
                  properties:
                    dir: *string
                    readOnly: *bool
                    weight: *int
                    mounts: {type: array, items: {type: object, properties: {dir: *string, flags: *int}}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: *string, port: *int, note: *string}}
              hooks:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: *string, command: *string, delay: *string, shell: *string}}
              env: {type: array, items: {type: object, properties: {name: *string, value: *string}}}
              tuning: {type: object, nullable: true, properties: {level: *int, turbo: *bool}}
              legacyFlags: &stringMap {type: object, additionalProperties: *string}
              sidecars:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: *string, args: *strings}}
          status:
            type: object
            properties: {phase: *string, queueDepth: *int, lastError: *string}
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
              paused: *bool
              runner: {type: object, properties: {image: *string, gpus: *int}}
              retries: *int
              ratio: {type: number}
              extra: *free
              tags: *strings
              comment: *string
              strategy: {type: string, enum: [Full, Incremental, Snapshot], default: Full}
              timeoutSeconds: *int
              waits: &ints {type: array, items: *int}
              schedule: &schedule
                type: object
                properties: {minute: *string, hour: *string, dayOfMonth: *string, month: *string, dayOfWeek: *string, zone: *string}
              sizeBytes: *int
              alerts: &alerts
                type: object
                properties:
                  muted: *bool
                  receivers:
                    type: array
                    items: {type: object, properties: {name: *string, level: {type: integer, default: 77}}}
              targets: &targets
                type: array
                items:
                  type: object
                  properties:
                    path: *string
                    readOnly: *bool
                    depth: {type: integer, default: 77}
                    mounts: {type: array, items: {type: object, properties: {path: *string}}}
              ports: &ports
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: *string, number: *int, secure: *bool}}
              hooks:
                type: object
                additionalProperties: {type: object, properties: {command: *string, delaySeconds: *int, async: *bool}}
              env: *stringMap
              tuning: &tuning {type: object, properties: {level: *int}}
              encryption: {type: object, properties: {bits: {type: integer, default: 77}, keyRef: *string}}
          status: &status
            type: object
            properties: {phase: *string}
  - name: v3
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
              paused: *bool
              container: {type: object, properties: {image: *string, gpus: *int}}
              retries: *int
              ratio: {type: number}
              extra: *free
              tags: {type: array, items: {type: object, properties: {name: *string, pinned: *bool}}}
              comment: *string
              plan: {type: object, properties: {strategy: {type: string, enum: [Full, Incremental, Mirror]}, level: *int}}
              timeoutSeconds: {type: integer, default: 77}
              waits: *ints
              schedule: *schedule
              sizeKB: *int
              alerts: *alerts
              targets: *targets
              ports: *ports
              hooks:
                type: array
                items: {type: object, properties: {name: *string, command: *string, delaySeconds: *int}}
              env: *stringMap
              tuning: {type: object, properties: {quiet: *bool}}
              encryption: {type: object, properties: {bits: *int}}
          status: *status
