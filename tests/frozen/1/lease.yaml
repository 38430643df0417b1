apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: ferry-3f0c9a52-7d1e-4b68-9c35-0e8a4d27b1f6
  annotations: {crdferry.io/registration: r1}
spec:
  holderIdentity: sealed-UOHR4C2XWQ7NBT5ZJ3KDMY6EVA
  renewTime: "2026-01-02T03:04:05.000006Z"
