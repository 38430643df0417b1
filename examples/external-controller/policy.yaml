apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: workloads
spec:
  match: {group: apps.example.com, version: v1, resource: workloads}
  mutations:
  - path: spec.managedBy
    default: apps.example.com/built-in
  validations:
  - path: spec.managedBy
    immutable: true
  - path: spec
    rule: (self.?strategy.?type.orValue("") == "External") == (self.managedBy != "apps.example.com/built-in")
    message: the External strategy goes with a managedBy that names an outside controller, and only with that
  - path: spec.strategy.rollingUpdate
    rule: parent.?type.orValue("") != "External"
    message: is a setting of the built-in strategy, and means nothing with External
  - path: status.rollout
    when: object.spec.?managedBy.orValue("") == "rollouts.example.com/canary"
    writers: {serviceAccounts: [rollouts/canary]}
