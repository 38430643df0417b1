apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: clusterqueues.kueue.x-k8s.io
spec:
  steps:
  - from: v1beta1
    to: v1beta2
    rules:
    - from: spec.cohort
      to: spec.cohortName
    - from: spec.admissionChecks
      to: spec.admissionChecksStrategy.admissionChecks
      wrap: name
      alias: true
    - from: spec.flavorFungibility.whenCanBorrow
      to: spec.flavorFungibility.whenCanBorrow
      values:
      - {from: MayStopSearch, to: MayStopSearch} # first, so that it wins going down
      - {from: Borrow, to: MayStopSearch}
    - from: spec.flavorFungibility.whenCanPreempt
      to: spec.flavorFungibility.whenCanPreempt
      values:
      - {from: MayStopSearch, to: MayStopSearch}
      - {from: Preempt, to: MayStopSearch}
    - from: spec.admissionScope.admissionMode # free text, then an enum
      to: spec.admissionScope.admissionMode
    - from: status.pendingWorkloadsStatus
    - from: status.fairSharing.admissionFairSharingStatus
