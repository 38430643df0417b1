apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: service-links
spec:
  match: {version: v1, resource: services}
  validations:
  - path: metadata.annotations["net.example.com/load-balancers"]
    writers: {serviceAccounts: [net/provider]}
  - path: metadata.annotations["net.example.com/load-balancers"]
    reference: {group: net.example.com, version: v1, resource: loadbalancers, separator: ",", onDelete: Restrict}
  # Without the annotation, a Service of the provider's class uses the LoadBalancer of its own name.
  - path: metadata.name
    when: >
      object.spec.?loadBalancerClass.orValue("") == "net.example.com/provider" &&
      !object.metadata.?annotations[?"net.example.com/load-balancers"].hasValue()
    reference: {group: net.example.com, version: v1, resource: loadbalancers, onDelete: Restrict}
---
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: load-balancers
spec:
  match: {group: net.example.com, version: v1, resource: loadbalancers}
  mutations:
  - path: metadata.finalizers
    append: net.example.com/release-address
