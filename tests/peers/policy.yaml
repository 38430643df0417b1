# typed.go does the same by hand.
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: queues
spec:
  match: {group: kueue.x-k8s.io, version: v1beta2, resource: clusterqueues}
  mutations:
  - path: metadata.labels["example.com/tier"]
    default: standard
  - path: metadata.annotations["example.com/cohort"]
    when: has(object.spec.cohortName)
    value: object.spec.cohortName
  - path: metadata.finalizers
    append: example.com/accounting
  validations:
  - path: metadata.labels["example.com/tier"]
    rule: self in ["standard", "gold"]
  - path: spec.cohortName
    rule: self.startsWith("division-")
  - path: spec.queueingStrategy
    immutable: true
  - path: spec.stopPolicy
    writers: {groups: [operators]}
  - path: spec.namespaceSelector
    rule: has(self.matchLabels)
  - path: spec.preemption
    rule: self.reclaimWithinCohort != "Never" || !has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == "Never"
  - path: spec.admissionChecksStrategy.admissionChecks
    rule: size(self) <= 4
  - path: spec.resourceGroups[*].coveredResources
    rule: '"cpu" in self'
  - path: spec.resourceGroups[*].flavors[*].name
    rule: self.matches("^[a-z][-a-z0-9]*$")
  - path: spec.resourceGroups[*].flavors[*].resources[*].nominalQuota
    rule: sign(quantity(string(self))) >= 0
