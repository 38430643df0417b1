cases:
- name: the old forms become the new
  object: {apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue, spec: {cohort: all, admissionChecks: [quota], flavorFungibility: {whenCanBorrow: Borrow}}}
  expect:
    converted:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: ClusterQueue
      spec: {cohortName: all, admissionChecksStrategy: {admissionChecks: [{name: quota}]}, flavorFungibility: {whenCanBorrow: MayStopSearch}}
    kept: [spec.admissionChecks, spec.flavorFungibility.whenCanBorrow]
