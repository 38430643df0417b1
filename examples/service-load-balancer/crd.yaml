apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: loadbalancers.net.example.com
spec:
  group: net.example.com
  scope: Namespaced
  names: {kind: LoadBalancer, plural: loadbalancers, singular: loadbalancer}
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
              zone: {type: string}
