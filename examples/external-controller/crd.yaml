apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.apps.example.com
spec:
  group: apps.example.com
  scope: Namespaced
  names: {kind: Workload, plural: workloads, singular: workload}
  versions:
  - name: v1beta1
    served: true
    storage: false
    subresources: &subresources
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              image: {type: string}
              replicas: {type: integer}
              strategy:
                type: object
                properties:
                  type: {type: string, enum: [RollingUpdate, Recreate]}
                  rollingUpdate: &rollingUpdate
                    type: object
                    properties:
                      maxSurge: {x-kubernetes-int-or-string: true}
                      maxUnavailable: {x-kubernetes-int-or-string: true}
          status: &status
            type: object
            properties:
              replicas: {type: integer}
              rollout:
                type: object
                properties:
                  phase: {type: string}
                  updatedReplicas: {type: integer}
  - name: v1
    served: true
    storage: true
    subresources: *subresources
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              image: {type: string}
              replicas: {type: integer}
              managedBy: {type: string}
              strategy:
                type: object
                properties:
                  type: {type: string, enum: [RollingUpdate, Recreate, External]}
                  rollingUpdate: *rollingUpdate
          status: *status
