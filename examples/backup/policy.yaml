apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: backups
spec:
  match: {group: example.com, version: v2, resource: backups}
  mutations:
  - path: spec.retentionDays
    default: 7
  validations:
  - path: spec.retentionDays
    rule: self <= 365
    message: keep backups for a year at most
  - path: spec.targets[*].path
    rule: self.startsWith("/")
    message: must be an absolute path
