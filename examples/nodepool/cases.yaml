cases:
- name: up, with the provider's node class
  object:
    apiVersion: karpenter.sh/v1beta1
    kind: NodePool
    spec:
      disruption: {consolidationPolicy: WhenUnderutilized, expireAfter: 24h}
      template: {spec: {nodeClassRef: {name: default}, kubelet: {maxPods: 20}}}
  expect:
    converted:
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        annotations: {compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":20}'}
      spec:
        disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}
        template: {spec: {expireAfter: 24h, nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}
- name: down, where the policy has no place for a delay
  object:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    spec:
      disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 5m}
      template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}
  expect:
    converted:
      apiVersion: karpenter.sh/v1beta1
      kind: NodePool
      spec:
        disruption: {consolidationPolicy: WhenUnderutilized}
        template: {spec: {nodeClassRef: {apiVersion: karpenter.k8s.aws/v1beta1, kind: EC2NodeClass, name: default}}}
    kept: [spec.disruption.consolidateAfter]
