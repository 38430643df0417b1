apiVersion: core.oam.dev/v1alpha2
kind: WorkloadDefinition
metadata:
  name: containerizedworkloads.core.oam.dev
spec:
  definitionRef: {name: containerizedworkloads.core.oam.dev}
---
apiVersion: core.oam.dev/v1alpha2
kind: TraitDefinition
metadata:
  name: manualscalertraits.core.oam.dev
spec:
  definitionRef: {name: manualscalertraits.core.oam.dev}
  appliesToWorkloads: [containerizedworkloads.core.oam.dev]
  extension:
    conflictsWith: ["*.autoscaling.example.com"]
---
apiVersion: core.oam.dev/v1alpha2
kind: Component
metadata:
  name: web
spec:
  workload:
    apiVersion: core.oam.dev/v1alpha2
    kind: ContainerizedWorkload
    spec:
      containers: [{name: web, image: "web:1"}]
---
apiVersion: core.oam.dev/v1alpha2
kind: ApplicationConfiguration
metadata:
  name: shop
spec:
  components:
  - componentName: web
    traits:
    - trait: {apiVersion: core.oam.dev/v1alpha2, kind: ManualScalerTrait, spec: {replicaCount: 3}}
