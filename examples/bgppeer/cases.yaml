cases:
- name: what v1beta1 lacks is kept
  object: {apiVersion: metallb.io/v1beta2, kind: BGPPeer, spec: {myASN: 64500, vrf: red, passwordSecret: {name: bgp}}}
  expect:
    converted: {apiVersion: metallb.io/v1beta1, kind: BGPPeer, spec: {myASN: 64500}}
    kept: [spec.passwordSecret, spec.vrf]
