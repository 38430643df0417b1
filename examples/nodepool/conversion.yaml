apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: nodepools.karpenter.sh
spec:
  steps:
  - from: v1beta1
    to: v1
    rules:
    - from: spec.disruption.expireAfter
      to: spec.template.spec.expireAfter
    - from: spec.disruption.consolidationPolicy
      to: spec.disruption.consolidationPolicy
      values:
      - {from: WhenUnderutilized, to: WhenEmptyOrUnderutilized}
    - from: spec.disruption.consolidateAfter
      to: spec.disruption.consolidateAfter
      cel:
        optional: true
        up: 'parent.?consolidationPolicy.orValue("") == "WhenUnderutilized" ? optional.of("0s") : self'
        down: 'parent.?consolidationPolicy.orValue("") == "WhenEmptyOrUnderutilized" ? optional.none() : self'
    # The next two name the provider's node class. This is that of AWS.
    - from: spec.template.spec.nodeClassRef.apiVersion
      to: spec.template.spec.nodeClassRef.group
      cel:
        optional: true
        up: 'self.orValue("") == "" ? "karpenter.k8s.aws" : self.value().split("/")[0]'
        down: 'self == optional.of("karpenter.k8s.aws") ? optional.of("karpenter.k8s.aws/v1beta1") : optional.none()'
    - from: spec.template.spec.nodeClassRef.kind
      to: spec.template.spec.nodeClassRef.kind
      cel: {optional: true, up: 'self.orValue("EC2NodeClass")', down: self}
    - from: spec.template.spec.kubelet
      to: metadata.annotations["compatibility.karpenter.sh/v1beta1-kubelet-conversion"]
      text: json
    - from: spec.template.spec.resources
    - to: spec.disruption.budgets[*].reasons
    - to: spec.template.spec.terminationGracePeriod
