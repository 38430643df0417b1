apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata:
  name: buckets
spec:
  match: {group: storage.example.com, version: v1, resource: buckets}
  mutations:
  - path: spec.region
    when: "!has(parent.region)"
    reference: {group: storage.example.com, version: v1, resource: projects, name: parent.project}
    value: referent.spec.regions[0]
  validations:
  - path: spec.region
    immutable: true
  - path: spec.project
    reference:
      group: storage.example.com
      version: v1
      resource: projects
      onDelete: Restrict
      rule: parent.region in referent.spec.regions
      message: the project isn't in the bucket's region
