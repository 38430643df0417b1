apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: applications
spec:
  match: {group: core.oam.dev, version: v1alpha2, resource: applicationconfigurations}
  validations:
  # From the Component to the definition of its workload, and on to that of each trait.
  - path: spec.components[*]
    when: has(self.componentName)
    reference:
      group: core.oam.dev
      version: v1alpha2
      resource: components
      name: self.componentName
      as: component
      then:
      - group: core.oam.dev
        version: v1alpha2
        resource: workloaddefinitions
        name: >
          [component.spec.workload].map(w, w.?metadata.?labels[?"workload.oam.dev/type"]
            .orValue(w.kind.lowerAscii() + "s." + w.apiVersion.split("/")[0]))
        as: workload
      - group: core.oam.dev
        version: v1alpha2
        resource: traitdefinitions
        name: &traitDefinitions >
          self.?traits.orValue([]).map(t, t.trait.?metadata.?labels[?"trait.oam.dev/type"]
            .orValue(t.trait.kind.lowerAscii() + "s." + t.trait.apiVersion.split("/")[0]))
        optional: true   # the next validation reports those that are missing
        rule: >
          referent.spec.?appliesToWorkloads.orValue([]).size() == 0 ||
          referent.spec.appliesToWorkloads.exists(name, name in [
            "*", workload.metadata.name, workload.spec.definitionRef.name,
            "*." + component.spec.workload.apiVersion.split("/")[0],
            component.spec.workload.kind.lowerAscii() + "." + component.spec.workload.apiVersion])
        message: the trait doesn't apply to the component's type of workload
  - path: spec.components[*]
    reference:
      group: core.oam.dev
      version: v1alpha2
      resource: traitdefinitions
      name: *traitDefinitions
      onDelete: Restrict
      rule: >
        !referent.spec.?extension.?conflictsWith.orValue([]).exists(name, referents.exists(other,
          other.metadata.name != referent.metadata.name && (
            name in ["*", other.metadata.name, other.spec.definitionRef.name] ||
            name.startsWith("*.") && other.spec.definitionRef.name.split(".", 2)[?1].orValue("") == name.substring(2))))
      message: the trait conflicts with another of the component's
---
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: components
spec:
  match: {group: core.oam.dev, version: v1alpha2, resource: components}
  validations:
  - path: spec.workload
    reference:
      group: core.oam.dev
      version: v1alpha2
      resource: workloaddefinitions
      name: >
        self.?metadata.?labels[?"workload.oam.dev/type"]
          .orValue(self.kind.lowerAscii() + "s." + self.apiVersion.split("/")[0])
      onDelete: Restrict
---
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: manual-scalers
spec:
  match: {group: core.oam.dev, version: v1alpha2, resource: manualscalertraits}
  validations:
  - path: spec.workloadRef
    reference: {}   # the value has its own apiVersion, kind and name
