apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: bgppeers.metallb.io
spec:
  steps:
  - from: v1beta1
    to: v1beta2
    rules:
    - to: spec.connectTime
    - to: spec.disableMP
    - to: spec.dualStackAddressFamily
    - to: spec.dynamicASN
    - to: spec.enableGracefulRestart
    - to: spec.interface
    - to: spec.localASN
    - to: spec.passwordSecret
    - to: spec.vrf
