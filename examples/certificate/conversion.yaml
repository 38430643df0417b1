apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: certificates.cert-manager.io
spec:
  steps:
  - from: v1alpha2
    to: v1alpha3
    rules:
    - from: spec.organization
      to: spec.subject.organizations
  - from: v1alpha3
    to: v1beta1
    rules:
    - from: spec.keyAlgorithm
      to: spec.privateKey.algorithm
      values:
      - {from: rsa, to: RSA}
      - {from: ecdsa, to: ECDSA}
    - from: spec.keyEncoding
      to: spec.privateKey.encoding
      values:
      - {from: pkcs1, to: PKCS1}
      - {from: pkcs8, to: PKCS8}
    - from: spec.keySize
      to: spec.privateKey.size
  - from: v1beta1
    to: v1
    rules:
    - from: spec.emailSANs
      to: spec.emailAddresses
    - from: spec.uriSANs
      to: spec.uris
    - from: spec.privateKey.algorithm # v1 adds Ed25519
      to: spec.privateKey.algorithm
