cases:
- name: through all four versions
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    spec: {organization: [Example], keyAlgorithm: ecdsa, keyEncoding: pkcs8, keySize: 256, emailSANs: [a@example.com], uriSANs: ["spiffe://a"]}
  expect:
    converted:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      spec:
        subject: {organizations: [Example]}
        privateKey: {algorithm: ECDSA, encoding: PKCS8, size: 256}
        emailAddresses: [a@example.com]
        uris: ["spiffe://a"]
    kept: []
